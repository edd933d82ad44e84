import { readFileSync } from "node:fs";
import { sql } from "drizzle-orm";
import { LIMITS } from "../../shared/protocol/limits.ts";
import { experiment, measured, TWO_ARMS } from "../api/samples.ts";
import { clientOf, onPostgres, simulatedWorker } from "../api/servers.ts";
import { startServer } from "../support/fairtrial.ts";
import { freePort } from "../support/services.ts";
import { freshBucket, freshDatabase } from "../support/stores.ts";
import { growth, type Step } from "./growth.ts";
import { timed } from "./measure.ts";
import type { Row } from "./row.ts";
import { count } from "./steps.ts";

/** The largest experiment that the API takes. One trial is reported, and the rest are copies of it. */
export function mostTrials(): AsyncIterable<Row> {
  return growth(LIMITS.trials, async function* (trials) {
    const DATABASE_URL = await freshDatabase();
    const options = { port: await freePort(), env: { DATABASE_URL, ...(await freshBucket()).env } };
    let server = await startServer(options);
    const client = clientOf({ url: server.url, fetch }, server.adminToken);
    /** The memory is the server's peak since it started. */
    async function step(work: string, job: () => Promise<unknown>): Promise<Step> {
      const seconds = (await timed(job)) / 1000;
      const peak = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${server.child.pid}/status`, "utf8"));
      return [`${work}, ${count(trials)} trials`, { seconds, megabytes: (Number(peak?.[1]) * 1024) / 1e6 }];
    }

    let id = "";
    const submission = experiment(trials / 20, { ...TWO_ARMS, repetitions: 10, early_stop: false });
    yield await step("Submitting", async () => ({ id } = await client.experiments.submit(submission)));
    const worker = await simulatedWorker(client);
    await worker.report(measured(await worker.claimOne()));
    const db = await onPostgres(DATABASE_URL);
    await db.execute(sql`update trials t set status = one.status, score = one.score, measurement = one.measurement
      from (select * from trials where status = 'passed' limit 1) one where t.status = 'queued'`);
    await db.execute(sql`update experiments set queued = 0`);
    yield await step("The verdict", async () => {
      const { verdict } = await client.experiments.wait(id);
      if (verdict !== "pass") throw new Error(`The verdict is ${verdict}.`);
    });
    await server.stop();
    server = await startServer(options);
    yield await step("The JSON report", async () => {
      let end = "";
      for await (const piece of await client.experiments.streamReport(id, "json"))
        end = (end + Buffer.from(piece.slice(-4))).slice(-4);
      if (end !== "}]}\n") throw new Error("The report was cut short.");
    });
    await server.stop();
  });
}
