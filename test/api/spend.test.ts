import fc from "fast-check";
import { expect, test } from "vitest";
import type { Lease } from "../../shared/protocol/leases.ts";
import { onEachDatabase } from "./each-database.ts";
import { experiment, measured } from "./samples.ts";
import { newTeam, simulatedWorker } from "./servers.ts";

const capped = (cases: number, cost_usd: number) =>
  experiment(cases, { limits: { trial: {}, experiment: { cost_usd } } });

type Worker = Awaited<ReturnType<typeof newTeam>>["worker"];

/** Trials that each make calls of these prices, and never make one that their allowance does not cover. */
async function spendCarefully(worker: Worker, prices: number[], slots: number): Promise<number> {
  let total = 0;
  let active: { lease: Lease; allowance: number; spent: number; calls: number }[] = [];
  for (let step = 0; step < 2000; step++) {
    const claimed = active.length < slots ? await worker.claim(slots - active.length) : [];
    active.push(
      ...claimed.map((lease) => ({ lease, allowance: lease.allowance_usd ?? 0, spent: 0, calls: 0 })),
    );
    if (active.length === 0) return total;
    for (const trial of active) {
      const { lease, spent } = trial;
      const price = prices[trial.calls];
      if (price !== undefined && spent + price <= trial.allowance) {
        Object.assign(trial, { spent: spent + price, calls: trial.calls + 1 });
        total += price;
        continue;
      }
      const renewal = price === undefined ? undefined : await worker.beat(lease, spent, true);
      trial.allowance = renewal?.allowance_usd ?? 0;
      if (renewal?.order === "live") continue;
      await worker.report(
        renewal ? { ...lease, outcome: "released", spent_usd: spent } : measured(lease, {}, spent),
      );
      active = active.filter((other) => other !== trial);
    }
  }
  throw new Error("The trials never finished.");
}

onEachDatabase((server) => {
  test("whatever trials cost, a cap is never passed, every dollar is counted, and nothing deadlocks", async () => {
    const prices = fc.array(fc.constantFrom(0.004, 0.03, 0.11, 0.4), { minLength: 1, maxLength: 3 });
    const property = fc.asyncProperty(
      prices,
      fc.constantFrom(1, 4, 12),
      fc.boolean(),
      async (prices, slots, daily) => {
        const { experiments, worker } = await newTeam(server, daily ? { daily_usd: 1 } : {});
        const { id } = await experiments.submit(daily ? experiment(12) : capped(12, 1));
        const total = await spendCarefully(worker, prices, slots);
        const { spent_usd, counts, state, waiting } = await experiments.progress(id);
        expect(total).toBeLessThanOrEqual(1 + 1e-9);
        expect(spent_usd).toBeCloseTo(total);
        expect(counts).toMatchObject({ failed: 0, lost: 0, running: 0 });
        if (counts.passed === 12) return;
        // It stopped only because the rest would not pay for a call.
        expect(1 - total).toBeLessThan(Math.max(...prices) + 1e-9);
        expect(daily ? waiting : state).toMatch(daily ? /daily cap/ : "done");
      },
    );
    await fc.assert(property, { seed: 6, numRuns: 4 });
  });

  test("a spent quota pauses work and fails nothing, until the next day or a higher cap", async () => {
    const { experiments, worker, admin, project } = await newTeam(server, { daily_usd: 1 });
    const { id } = await experiments.submit(experiment(3));
    await worker.report(measured(await worker.claimOne(), {}, 1));
    expect(await worker.claim()).toEqual([]);
    expect(await experiments.progress(id)).toMatchObject({
      state: "running",
      waiting: expect.stringContaining("$1.00"),
    });
    await admin.projects.set(project, { daily_usd: 2 });
    await worker.report(measured(await worker.claimOne(), {}, 1));
    expect(await worker.claim()).toEqual([]);
    server.skip(24 * 3600_000);
    await worker.drain();
    expect((await experiments.get(id)).verdict).toBe("pass");
  });

  test("an experiment that reaches its cap skips the rest, does not pass, and cannot be resumed", async () => {
    const { experiments, worker } = await newTeam(server);
    const { id } = await experiments.submit(capped(3, 1));
    await worker.report(measured(await worker.claimOne(), {}, 1));
    expect(await experiments.get(id)).toMatchObject({
      verdict: "inconclusive",
      arms: [{ passed: 1, skipped: 2 }],
      reasons: expect.not.arrayContaining([expect.stringContaining("resume")]),
    });
    await expect(experiments.resume(id)).rejects.toThrow(/cost limit of \$1.00/);
  });

  test("few trials start under a small cap, until one has shown what they cost", async () => {
    const { experiments, worker } = await newTeam(server);
    await experiments.submit(capped(100, 0.5));
    const first = await worker.claim();
    expect([first.length, (await worker.claim()).length]).toEqual([4, 0]);
    await worker.report(measured(first[0], {}, 0.001));
    expect((await worker.claim()).length).toBeGreaterThan(50);
  });

  test("under a cap of nothing, trials that cost nothing run", async () => {
    const { experiments, worker } = await newTeam(server);
    const { id } = await experiments.submit(capped(3, 0));
    await worker.report(...(await worker.claim()).map((lease) => measured(lease, {}, 0)));
    expect((await experiments.get(id)).verdict).toBe("pass");
  });

  test("a lost attempt is charged its allowance, until a late report says what it spent", async () => {
    const { experiments, worker, client } = await newTeam(server);
    const { id } = await experiments.submit(capped(1, 64));
    const lease = await worker.claimOne();
    server.skip(30_000);
    expect((await experiments.progress(id)).spent_usd).toBe(lease.allowance_usd);
    await worker.report(measured(lease, {}, 0.125));
    expect((await experiments.progress(id)).spent_usd).toBe(0.125);
    expect(await client.projects.list()).toMatchObject([{ spent_today_usd: 0.125 }]);
  });

  test("a report that comes after midnight corrects the day that was charged", async () => {
    const { experiments, worker: silent, workerClient, client } = await newTeam(server);
    const { id } = await experiments.submit(capped(1, 64));
    const lease = await silent.claimOne();
    server.skip(30_000);
    await experiments.progress(id);
    server.skip(24 * 3600_000);
    const worker = await simulatedWorker(workerClient);
    await worker.report(measured(await worker.claimOne(), {}, 1), measured(lease, {}, 0.125));
    expect((await experiments.progress(id)).spent_usd).toBe(1.125);
    expect(await client.projects.list()).toMatchObject([{ spent_today_usd: 1 }]);
  });

  test("with no cap, a lost attempt is charged what a trial has cost so far", async () => {
    const { experiments, worker } = await newTeam(server);
    const { id } = await experiments.submit(experiment(2));
    const [first] = await worker.claim();
    await worker.report(measured(first, {}, 0.5));
    server.skip(30_000);
    expect((await experiments.progress(id)).spent_usd).toBe(1);
  });

  test("a cap that is set or lifted reaches the leases that are already out", async () => {
    const { experiments, worker, admin, project } = await newTeam(server);
    await experiments.submit(experiment(1));
    const lease = await worker.claimOne();
    await admin.projects.set(project, { daily_usd: 1 });
    expect(await worker.beat(lease, 0.75)).toMatchObject({ order: "live", allowance_usd: 1 });
    await admin.projects.set(project, { daily_usd: null });
    expect(await worker.beat(lease, 0.75)).toMatchObject({ order: "live", allowance_usd: null });
  });
});
