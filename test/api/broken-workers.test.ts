import { expect, test } from "vitest";
import { onEachDatabase } from "./each-database.ts";
import { experiment, measured } from "./samples.ts";
import { newTeam, simulatedWorker } from "./servers.ts";

const BROKEN = { end: "infrastructure", cause: "no space left on device" } as const;

onEachDatabase((server) => {
  test("workers that are broken for an experiment leave its trials to one that is not", async () => {
    const { experiments, worker: healthy, workerClient } = await newTeam(server);
    const { id } = await experiments.submit(experiment(2));
    const broken = await Promise.all([1, 2, 3, 4].map(() => simulatedWorker(workerClient)));
    for (const worker of broken) await worker.drain(() => BROKEN);
    await healthy.drain();
    expect((await experiments.get(id)).arms[0]).toMatchObject({ passed: 2, lost: 0 });
  });

  test("such a worker serves other experiments, and after a rest tries only trials that nobody has tried", async () => {
    const { experiments, worker: busy, workerClient } = await newTeam(server);
    await experiments.submit(experiment(2));
    const broken = await simulatedWorker(workerClient);
    const lost = await broken.claimOne();
    await broken.report(measured(lost, BROKEN));
    const { id: other } = await experiments.submit(experiment(1));
    expect(await broken.drain()).toMatchObject([{ experiment: other }]);
    server.skip(30_000);
    await busy.leases.heartbeat({ worker: busy.id, leases: [] });
    const later = await broken.drain();
    expect(later).toHaveLength(1);
    expect(await busy.drain()).toMatchObject([{ trial: lost.trial }]);
  });

  test("when every worker is broken, or the others have gone, the trials are lost and nothing waits", async () => {
    const { experiments, worker, workerClient } = await newTeam(server);
    const { id } = await experiments.submit(experiment(1));
    const second = await simulatedWorker(workerClient);
    await simulatedWorker(workerClient);
    server.skip(60_000);
    await second.leases.heartbeat({ worker: second.id, leases: [] });
    for (const each of [worker, second]) await each.drain(() => BROKEN);
    expect(await experiments.get(id)).toMatchObject({ verdict: "invalid", arms: [{ lost: 1 }] });
  });
});
