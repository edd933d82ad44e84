import { describe, expect, test } from "vitest";
import type { Manifest } from "../../shared/manifest/manifest.ts";
import type { Lease } from "../../shared/protocol/leases.ts";
import { onEachDatabase } from "./each-database.ts";
import {
  agentRun,
  blobOf,
  CHAT,
  casesOf,
  experiment,
  FAILED,
  measured,
  OUTAGE,
  TWO_ARMS,
} from "./samples.ts";
import { newTeam } from "./servers.ts";

const HOUR = 3600_000;
const REUSING: Partial<Manifest> = { ...TWO_ARMS, repetitions: 2, reuse_ms: HOUR };
const baselineRuns = (leases: Lease[]) => leases.filter(({ arm }) => arm === 0).length;

onEachDatabase((server) => {
  async function teamWithRun(outcome = (_: Lease) => ({}), extra: Partial<Manifest> = {}) {
    const team = await newTeam(server);
    const stored = await team.experiments.submit(experiment(4, { ...TWO_ARMS, repetitions: 2, ...extra }));
    await team.worker.drain(outcome);
    return { ...team, stored };
  }

  describe("reuse", () => {
    test("takes each stored baseline trial once, failures too, with its evidence", async () => {
      const { experiments, trials, worker } = await teamWithRun((lease) =>
        lease.repetition === 1 ? FAILED : {},
      );
      const { id } = await experiments.submit(experiment(4, { ...REUSING, repetitions: 3 }));
      expect(baselineRuns(await worker.drain())).toBe(4);
      const result = await experiments.result(id);
      expect(result.arms).toMatchObject([{ reused: 8, failed: 4, passed: 8 }, { reused: 0 }]);
      const reused = result.trials.filter((trial) => trial.reused_from);
      expect(new Set(reused.map((trial) => trial.reused_from)).size).toBe(8);
      expect(await trials.evidence(id, reused[0].id)).not.toBeNull();

      // The copies are not evidence a second time: there are 12 real trials, however many runs show them.
      await experiments.submit(experiment(4, { ...REUSING, repetitions: 4 }));
      expect(baselineRuns(await worker.drain())).toBe(4);
    });

    test("fills each round as it opens, from trials that earlier rounds did not take", async () => {
      const { experiments, worker } = await newTeam(server);
      await experiments.submit(experiment(10, { repetitions: 2 }));
      await worker.drain();
      await experiments.submit(experiment(10, { ...REUSING, repetitions: 3 }));
      const paid = (await worker.drain()).filter(({ arm }) => arm === 0);
      expect(paid.map(({ repetition }) => repetition)).toEqual(Array(10).fill(3));
    });

    test.each<[string, Partial<Manifest>, number]>([
      [
        "one changed byte in a case",
        { cases: casesOf(4).with(0, { ...casesOf(1)[0], turns: [{ prompt: "question 0" }] }) },
        2,
      ],
      ["another agent", { arms: ["a", "b"].map((name) => ({ name, agent: { ...CHAT, system: name } })) }, 8],
      ["another trial limit", { limits: { trial: { total_tokens: 9 }, experiment: {} } }, 8],
      ["another egress", { egress: { allow: [], data: "public" } }, 8],
      ["a gate on duration", { gates: [{ metric: "duration", goal: "no_worse", margin: 0.1 }] }, 8],
      ["no reuse key", { reuse_ms: undefined }, 8],
    ])("is ruled out by %s", async (_, change, runs) => {
      const { experiments, worker } = await teamWithRun();
      await experiments.submit(experiment(4, { ...REUSING, ...change }));
      expect(baselineRuns(await worker.drain())).toBe(runs);
    });

    test("takes nothing that is too old, from another project, or from a round that was cut off", async () => {
      const old = await teamWithRun();
      server.skip(HOUR + 1);
      await teamWithRun();
      const cut = await old.experiments.submit(experiment(4, TWO_ARMS));
      await old.worker.report(...(await old.worker.claim(6)).map((lease) => measured(lease)));
      await old.experiments.cancel(cut.id);
      await old.experiments.submit(experiment(4, REUSING));
      expect(baselineRuns(await old.worker.drain())).toBe(8);
    });

    test.each([
      ["here", 0],
      ["elsewhere", 8],
    ])("of trials whose provider was %s runs %i baseline trials", async (address, runs) => {
      const { experiments, worker } = await teamWithRun(() => ({ pins: { "provider:local": address } }));
      await experiments.submit(experiment(4, REUSING));
      expect(baselineRuns(await worker.drain())).toBe(runs);
    });

    test("makes the run invalid when another model now answers to the same name", async () => {
      const { experiments, worker } = await teamWithRun();
      const { id } = await experiments.submit(experiment(4, REUSING));
      await worker.drain(() => ({ models: ["small-2"] }));
      expect(await experiments.get(id)).toMatchObject({
        verdict: "invalid",
        reasons: [expect.stringContaining("small-2")],
      });
    });

    test("leaves out a case with a budget on duration", async () => {
      const cases = casesOf(4).with(0, { ...casesOf(1)[0], budget: { max_duration: 1000 } });
      const { experiments, worker } = await teamWithRun(undefined, { cases });
      await experiments.submit(experiment(cases, REUSING));
      expect(baselineRuns(await worker.drain())).toBe(2);
    });

    test("feeds no pass rate when a rescore adds a budget on duration", async () => {
      const { experiments, worker } = await teamWithRun();
      const reusing = await experiments.submit(experiment(4, REUSING));
      await worker.drain();
      const { id } = await experiments.rescore(
        reusing.id,
        experiment(casesOf(4, { budget: { max_duration: 1 } }), REUSING),
      );
      await worker.drain();
      expect((await experiments.get(id)).arms.map(({ metrics }) => metrics.pass_rate)).toEqual([null, 0]);
    });

    const IMAGE = { isolation: "gvisor", "image:default": "one" };
    const VERSION = { "claude-code:default": "2.0.0" };
    const armsOf = (...adapters) =>
      adapters.map((adapter, at) => ({
        name: `${at}`,
        agent: { adapter, model: "small", provider: "local", env: { ARM: `${at}` } },
      }));

    test.each([
      ["the image", "command", {}, [IMAGE]],
      ["the agent's version", "claude-code", {}, [IMAGE, VERSION]],
      ["a case's own image", "command", { sandbox: { image: "own" } }, [IMAGE, { "image:own": "two" }]],
    ])(
      "holds the baseline back until %s is pinned, however many slots are free",
      async (_, adapter, own, steps) => {
        const design = {
          arms: armsOf(adapter, adapter),
          cases: casesOf(4).with(3, { ...casesOf(4)[3], ...own }),
        };
        const { experiments, worker } = await teamWithRun(
          () => ({ pins: Object.assign({}, ...steps) }),
          design,
        );
        await experiments.submit(experiment(4, { ...REUSING, ...design }));
        const leases: Lease[] = [];
        for (const pins of steps) {
          leases.push(...(await Promise.all([worker.claim(), worker.claim()])).flat());
          await worker.leases.pin(leases[0], pins);
        }
        expect(baselineRuns([...leases, ...(await worker.drain())])).toBe(0);
      },
    );

    test("runs one baseline trial to pin an agent that no variant uses", async () => {
      const arms = armsOf("claude-code", "command");
      const { experiments, worker } = await teamWithRun(() => ({ pins: VERSION }), { arms });
      await experiments.submit(experiment(4, { ...REUSING, arms }));
      const variants = await worker.claim();
      await worker.leases.pin(variants[0], IMAGE);
      await worker.report(...variants.map((lease) => measured(lease)));
      const pinning = [...(await worker.claim()), ...(await worker.claim())];
      expect(pinning).toMatchObject([{ arm: 0 }]);
      await worker.leases.pin(pinning[0], VERSION);
      expect(await worker.claim()).toEqual([]);
    });

    test("takes no variant's trials, since the one that became the baseline was chosen for them", async () => {
      const { experiments, worker } = await teamWithRun();
      await experiments.submit(experiment(4, { ...REUSING, arms: TWO_ARMS.arms?.toReversed() }));
      expect(baselineRuns(await worker.drain())).toBe(8);
    });

    test("takes nothing from a younger run, so that retention can delete both", async () => {
      const { experiments, worker } = await newTeam(server);
      await experiments.submit(experiment(10, { ...REUSING, repetitions: 3 }));
      const firstRound = await worker.claim();
      server.skip(1);
      await experiments.submit(experiment(10, REUSING));
      await worker.drain();
      await worker.report(...firstRound.map((lease) => measured(lease)));
      expect(baselineRuns(await worker.drain())).toBe(20);
    });

    test("takes the closed rounds of a run that is still going, and not its open one", async () => {
      const { experiments, worker } = await newTeam(server);
      await experiments.submit(experiment(10, { ...REUSING, repetitions: 3 }));
      await worker.report(...(await worker.claim()).map((lease) => measured(lease)));
      const [unfinished, ...secondRound] = await worker.claim();
      await worker.report(...secondRound.map((lease) => measured(lease)));
      const { id } = await experiments.submit(experiment(10, REUSING));
      expect(baselineRuns(await worker.drain())).toBe(10);
      expect((await experiments.get(id)).arms[0]).toMatchObject({ reused: 10, passed: 20 });
      expect(await worker.report(measured(unfinished))).toEqual([true]);
    });

    test.each([
      ["same", 0],
      ["newer", 8],
    ])("waits for the pins, and with the %s image runs %i baseline trials", async (image, runs) => {
      const { experiments, worker } = await teamWithRun(() => ({ pins: { image: "same" } }));
      await experiments.submit(experiment(4, REUSING));
      const first = await worker.claim(4);
      expect(baselineRuns(first)).toBe(0);
      await worker.leases.pin(first[0], { image });
      expect(baselineRuns(await worker.drain())).toBe(runs);
    });
  });

  describe("rescore", () => {
    test("is a new linked experiment, whose trials start from the right stored runs", async () => {
      const label = (lease: Lease) => `${lease.case.name} ${lease.repetition}`;
      const { experiments, worker, stored } = await teamWithRun((lease) => ({
        answer: `${label(lease)} ${lease.arm}`,
      }));
      const cases = casesOf(4, { budget: { max_total_tokens: 1 } })
        .slice(1)
        .reverse();
      const { id, parent } = await experiments.rescore(
        stored.id,
        experiment(cases, { arms: TWO_ARMS.arms?.slice(1) }),
      );
      expect(parent).toBe(stored.id);
      const leases = await worker.claim();
      expect(leases).toHaveLength(6);
      for (const lease of leases) {
        const { measurement } = await worker.leases.getCheckpoint(lease);
        expect([lease.has_checkpoint, measurement.answer]).toEqual([true, `${label(lease)} 1`]);
        await worker.report(measured(lease, measurement, 0));
      }
      expect(await experiments.get(id)).toMatchObject({
        verdict: "fail",
        spent_usd: 0,
        arms: [{ failed: 6 }],
      });
      expect((await experiments.get(stored.id)).arms).toMatchObject([{ passed: 8 }, { passed: 8 }]);
    });

    test("never runs the agent for a trial that has no stored run, even when resumed", async () => {
      const { experiments, worker } = await newTeam(server);
      const stored = await experiments.submit(experiment(3));
      await worker.report(measured(await worker.claimOne()));
      for (let times = 0; times < 3; times++) await worker.report(measured(await worker.claimOne(), OUTAGE));
      await expect(experiments.rescore(stored.id, experiment(3))).rejects.toMatchObject({ code: "conflict" });
      await experiments.cancel(stored.id);
      const { id } = await experiments.rescore(stored.id, experiment(3));
      expect(await worker.drain()).toHaveLength(1);
      expect(await experiments.resume(id)).toMatchObject({
        state: "done",
        arms: [{ passed: 1, lost: 1, skipped: 1 }],
      });
    });

    test("can read the archives of the experiment that it rescores, and of that one's source", async () => {
      const { experiments, worker } = await newTeam(server);
      let { id } = await experiments.submit(experiment(1));
      const [lease, archive] = [await worker.claimOne(), blobOf("changes")];
      await worker.leases.putBlob(lease, archive.hash, archive.bytes);
      await worker.leases.putCheckpoint(lease, agentRun());
      await worker.report(measured(lease));
      for (let times = 0; times < 2; times++) {
        ({ id } = await experiments.rescore(id, experiment(1)));
        const again = await worker.claimOne();
        expect(await new Response(await worker.leases.getBlob(again, archive.hash)).text()).toBe("changes");
        await worker.report(measured(again));
      }
    });

    test("refuses a changed agent, a changed prompt and a new case, by name", async () => {
      const { experiments, stored } = await teamWithRun();
      const cases = casesOf(5).with(1, { name: "case-1", turns: [{ prompt: "Other" }] });
      const arms = [{ name: "current", agent: { ...CHAT, system: "New." } }];
      await expect(experiments.rescore(stored.id, experiment(cases, { arms }))).rejects.toThrow(
        /arms.current: differs in agent.*cases.case-1: differs in prompts.*cases.case-4: is not in/s,
      );
    });
  });
});
