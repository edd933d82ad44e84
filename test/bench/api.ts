import { sql } from "drizzle-orm";
import { median } from "simple-statistics";
import type { Lease } from "../../shared/protocol/leases.ts";
import { experiment, measured } from "../api/samples.ts";
import { inProcess, newTeam, onPostgres, servedBy, simulatedWorker } from "../api/servers.ts";
import { freshDatabase } from "../support/stores.ts";
import { inTurns, timed } from "./measure.ts";
import type { Row } from "./row.ts";

const TRIALS = 10_000;

/** The API is a process of its own. It shares the cores with Postgres, S3 and the simulated workers. */
export async function* throughput(): AsyncIterable<Row> {
  const server = await servedBy("node", await freshDatabase());
  for (const [batch, daily_usd] of [[16], [8], [16, 1e6], [1]]) {
    const { experiments, workerClient } = await newTeam(server, { daily_usd });
    const workers = await Promise.all(Array.from({ length: 64 }, () => simulatedWorker(workerClient)));
    const trials = batch === 1 ? TRIALS / 2 : TRIALS;
    const { id } = await experiments.submit(experiment(trials / 5, { repetitions: 5 }));
    const ms = await timed(() => Promise.all(workers.map((worker) => worker.drain(undefined, batch))));
    const { counts } = await experiments.progress(id);
    if (counts.passed !== trials) throw new Error(`Only ${counts.passed} of ${trials} trials passed.`);
    yield {
      work: `Claim and report with evidence, 64 workers, ${batch} a batch${daily_usd ? ", daily cap" : ""}`,
      value: trials / (ms / 1000),
      unit: "trials/s",
      target: batch > 1 ? { atLeast: 1000 } : undefined,
    };
  }
}

const BEATS = 40;

/** Every heartbeat has spend to add. The trigger stands in for a commit that waits on a network disk or a replica. */
export async function* heartbeats(): AsyncIterable<Row> {
  const url = await freshDatabase();
  const { experiments, workerClient } = await newTeam(await servedBy("node", url));
  const { id } = await experiments.submit(experiment(64 * 8));
  const workers = await Promise.all(Array.from({ length: 64 }, () => simulatedWorker(workerClient)));
  const held = await Promise.all(workers.map((worker) => worker.claim(8)));
  const db = await onPostgres(url);
  await db.execute(
    sql`create function linger() returns trigger language plpgsql as 'begin perform pg_sleep(0.002); return null; end'`,
  );
  await db.execute(
    sql`create trigger linger after update on experiments for each row execute function linger()`,
  );
  const ms = await timed(() =>
    Promise.all(
      workers.map(async (worker, at) => {
        for (let beat = 1; beat <= BEATS; beat++) {
          const leases = held[at].map(({ id, token }) => ({ id, token, spent_usd: beat, wants_more: false }));
          await worker.leases.heartbeat({ worker: worker.id, leases });
        }
      }),
    ),
  );
  const { spent_usd } = await experiments.progress(id);
  if (spent_usd !== 64 * 8 * BEATS)
    throw new Error(`${spent_usd} of ${64 * 8 * BEATS} dollars were counted.`);
  yield {
    work: "Heartbeats of 8 leases on one experiment, its row held 2 ms longer",
    value: (64 * BEATS) / (ms / 1000),
    unit: "a second",
    target: { atLeast: 500 },
  };
}

/** Gives a function that times a claim of 16 and their report. */
async function queueOf(queued: number, ended: number): Promise<() => Promise<number[]>> {
  const server = inProcess(await onPostgres());
  const { experiments, worker } = await newTeam(server);
  // The statistics are taken when the tables hold one finished experiment, and never again.
  await experiments.submit(experiment(200));
  await worker.drain();
  for (const table of ["trials", "attempts", "cases", "experiments"]) {
    await server.db.execute(sql.raw(`alter table ${table} set (autovacuum_enabled = false)`));
  }
  await server.db.execute(sql`analyze`);
  if (ended > 0) {
    const { id } = await experiments.submit(experiment(1000, { repetitions: ended / 1000 }));
    await experiments.cancel(id);
    await server.db.execute(sql`insert into attempts
      (experiment, trial, number, project, worker, worker_name, token, started_at, expires_at, ended_at)
      select experiment, number, 1, 'old', 'old', 'old', 'old', now(), now(), now() from trials where experiment = ${id}`);
  }
  await experiments.submit(experiment(1000, { repetitions: queued / 1000 }));
  return async () => {
    const leases: Lease[] = [];
    const claiming = await timed(async () => leases.push(...(await worker.claim(16))));
    if (leases.length !== 16) throw new Error(`A claim of 16 gave ${leases.length}.`);
    return [claiming, await timed(() => worker.report(...leases.map((lease) => measured(lease))))];
  };
}

export async function* claims(): AsyncIterable<Row> {
  const sizes = await inTurns(200, await queueOf(10_000, 0), await queueOf(100_000, 1_000_000));
  for (const [step, name] of ["claim", "report"].entries()) {
    const [small, large] = sizes.map((times) => median(times.map((steps) => steps[step])));
    yield {
      work: `A ${name} of 16: 100,000 queued, 1,000,000 ended, stale statistics`,
      value: large,
      unit: "ms",
      baseline: { name: "with 10,000 queued", value: small },
      target: { atMost: 1.5 },
    };
  }
}
