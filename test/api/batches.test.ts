import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { Batches } from "../../api/batches.ts";
import { onEachDatabase } from "./each-database.ts";
import { experiment, FAILED, measured } from "./samples.ts";
import { newTeam, simulatedWorker } from "./servers.ts";

test("a batch that hangs takes no later item, and holds up none for good", async () => {
  const batches = new Batches();
  const seen: number[][] = [];
  const join = (item) =>
    batches.join("key", item, (items) => {
      seen.push(items);
      return items.includes(1) ? new Promise(() => {}) : Promise.resolve(items.map((each) => each * 10));
    });
  void join(1);
  await setImmediate();
  expect(await Promise.all([join(2), join(3)])).toEqual([20, 30]);
  expect(seen).toEqual([[1], [2, 3]]);
});

test("a batch that fails, fails only its own items", async () => {
  const batches = new Batches();
  const join = (item) =>
    batches.join("key", item, async (items) => (items.includes("bad") ? Promise.reject(new Error()) : items));
  await expect(join("bad")).rejects.toThrow();
  expect(await join("good")).toBe("good");
});

onEachDatabase((server) => {
  test.each([{}, { daily_usd: 1000 }])(
    "workers that ask at once each get their own leases and answers, under %o",
    async (settings) => {
      const { experiments, trials, workerClient } = await newTeam(server, settings);
      const { id } = await experiments.submit(experiment(15));
      const names = ["a", "b", "c", "d", "e"];
      const workers = await Promise.all(names.map((name) => simulatedWorker(workerClient, { name })));
      const held = await Promise.all(workers.map((worker, at) => worker.claim(at + 1)));
      expect(held.map(({ length }) => length)).toEqual([1, 2, 3, 4, 5]);

      const forged = (at) => ({ ...held[at][0], token: "0".repeat(32) });
      const beats = workers.flatMap((worker, at) => [worker.beat(held[at][0], 0.1), worker.beat(forged(at))]);
      const orders = (await Promise.all(beats)).map(({ order }) => order);
      expect(orders).toEqual(names.flatMap(() => ["live", "stop"]));
      expect((await experiments.progress(id)).spent_usd).toBeCloseTo(0.5);

      const pinning = [held[0][0], forged(0)].map((lease) => workers[0].leases.pin(lease, {}));
      expect((await Promise.allSettled(pinning)).map(({ status }) => status)).toEqual([
        "fulfilled",
        "rejected",
      ]);

      const reports = workers.flatMap((worker, at) => [
        worker.report(...held[at].map((lease) => measured(lease, { answer: lease.trial }))),
        worker.report(measured(forged(at), FAILED)),
      ]);
      expect(await Promise.all(reports)).toEqual(held.flatMap((own) => [own.map(() => true), [false]]));
      for (const [at, own] of held.entries()) {
        for (const { trial } of own) {
          expect(await trials.get(id, trial)).toMatchObject({
            answer: trial,
            history: [{ worker: names[at] }],
          });
          expect((await trials.evidence(id, trial))?.run.measurement.answer).toBe(trial);
        }
      }
      expect(await experiments.get(id)).toMatchObject({ verdict: "pass" });
    },
  );
});
