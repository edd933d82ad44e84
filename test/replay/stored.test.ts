import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { planReplay } from "../../shared/ledger/plan-replay.ts";
import { resolverOf } from "../../shared/workloads/as-cases.ts";
import { onEachDatabase } from "../api/each-database.ts";
import { CHAT, measured, OUTAGE } from "../api/samples.ts";
import { clientOf, newTeam } from "../api/servers.ts";
import { freezeIn, project } from "../freeze/freezing.ts";

const FILE = stringify({ agent: { ...CHAT, routes: { absent: "small" } } });
const CRASH = { end: "crashed", cause: "it crashed" };
const queriesOf = (count, intent = "refund") =>
  Array.from({ length: count }, (_, n) => ({ query: `${intent} ${n}`, intent, expected_tool: "pay" }));
const refused = (text) => ({ status: 422, message: expect.stringContaining(text) });

onEachDatabase((server) => {
  async function setUp(settings = {}) {
    const team = await newTeam(server, settings);
    const { workloads, proposals } = team.client;
    await workloads.freeze({ name: "w", queries: [...queriesOf(8), ...queriesOf(4, "hours")] });
    const terms = { hypothesis: "It helps", metric: "tool_correctness", workload: "w", repetitions: 2 };
    const add = (more = {}) => proposals.add({ ...terms, change: { routes: { refund: "large" } }, ...more });
    /** Runs a pre-flight in which each arm's trials go as given. */
    async function replay(id, baseline, variant?) {
      const { preflight } = await proposals.preflight(id, FILE);
      expect(preflight.outcome).toBe("running");
      await team.worker.drain(({ arm }) => (arm === 0 ? baseline : variant));
      return proposals.get(id);
    }
    const freeze = (file, options = {}) =>
      freezeIn(project(file), { workloads: resolverOf(workloads.find), ...options });
    return { ...team, workloads, proposals, add, replay, freeze };
  }
  const RIGHT = { tools_called: ["pay"] };
  const WRONG = { tools_called: [] };

  describe("workloads", () => {
    test("each change is a new version, and no version changes or comes back", async () => {
      const { workloads, tokenFor } = await setUp();
      const first = await workloads.get("w@1");
      const next = { name: "w", queries: [{ query: "a\0b" }] };
      expect((await workloads.freeze(next)).id).toBe("w@2");
      expect((await workloads.freeze(next)).id).toBe("w@2");
      expect(await workloads.get("w")).toMatchObject({ id: "w@2", queries: next.queries });
      await clientOf(server, await tokenFor("admin")).workloads.delete("w@2");
      expect(await workloads.find("w@2")).toBeUndefined();
      const racing = await Promise.all([next, { name: "w", queries: queriesOf(1) }].map(workloads.freeze));
      expect(racing.map(({ version }) => version).sort()).toEqual([3, 4]);
      expect(await workloads.get("w@1")).toEqual(first);
      const page = await workloads.list({ limit: 2 });
      const rest = await workloads.list({ cursor: page.next_cursor });
      expect([...page.items, ...rest.items].map(({ id }) => id)).toEqual(["w@4", "w@3", "w@1"]);
      expect(await (await newTeam(server)).client.workloads.find("w")).toBeUndefined();
    });

    test("the API redacts keys, and the class never falls", async () => {
      const { workloads } = await setUp();
      const queries = [{ query: `key sk-${"x".repeat(30)}` }];
      await expect(workloads.freeze({ name: "s", data: "public", queries })).rejects.toMatchObject(
        refused("data"),
      );
      await workloads.freeze({ name: "s", data: "secret", queries: queriesOf(1) });
      expect(await workloads.freeze({ name: "s", queries })).toMatchObject({
        data: "secret",
        redacted: { "API key": 1 },
      });
      expect((await workloads.get("s")).queries[0].query).toBe("key [redacted API key]");
    });

    test("a posted file replays a workload, and no manifest or rescore lowers its class", async () => {
      const { request, experiments, worker } = await setUp();
      const response = await request("/v1/experiments", {
        method: "POST",
        body: `${FILE.replace("absent", "hours")}cases: workload:w`,
      });
      const { id, workload, cases } = await response.json();
      expect([workload, cases]).toEqual(["w@1", 12]);
      await worker.drain();
      const manifest = await experiments.manifest(id);
      expect(manifest.egress.data).toBe("personal");
      const changed = (fields) => ({ manifest: { ...manifest, ...fields }, blobs: new Map() });
      const egress = { allow: [], data: "internal" };
      await expect(experiments.submit(changed({ egress }))).rejects.toMatchObject(refused("cannot lower"));
      await expect(experiments.submit(changed({ workload: "w" }))).rejects.toMatchObject(
        refused("NAME@VERSION"),
      );
      const other = [{ name: "query-1", turns: [{ prompt: "easier" }] }];
      await expect(experiments.submit(changed({ cases: other }))).rejects.toMatchObject(
        refused("not a query of w@1"),
      );
      await expect(experiments.rescore(id, changed({ egress, workload: undefined }))).rejects.toMatchObject(
        refused("egress"),
      );
    });
  });

  describe("the ledger", () => {
    test("a pass leaves a proposal proposed, and its findings outlast the experiment", async () => {
      const { add, replay, proposals, experiments, admin } = await setUp({ retention_days: 1 });
      const { id } = await add();
      const passed = await replay(id, WRONG, RIGHT);
      expect(passed).toMatchObject({
        status: "proposed",
        preflight: {
          outcome: "passed",
          workload: "w@1",
          queries: 8,
          runs: 32,
          baseline: 0,
          value: 1,
          comparison: { verdict: "better" },
        },
      });
      const { experiment } = passed.preflight;
      const { arms, limits } = await experiments.manifest(experiment);
      expect(arms.map(({ agent }) => agent.routes.refund)).toEqual([undefined, { model: "large" }]);
      expect(limits.experiment.timeout_ms).toBe(900_000);
      server.skip(2 * 86_400_000);
      await admin.experiments.progress(experiment).catch(() => {});
      await expect(experiments.get(experiment)).rejects.toMatchObject({ status: 404 });
      expect(await proposals.get(id)).toEqual(passed);
    });

    test("a quality failure quarantines, an outage neither blocks nor lifts it, and a pass does", async () => {
      const { add, replay, proposals } = await setUp();
      const { id } = await add({ max_queries: 5 });
      const outage = await replay(id, RIGHT, OUTAGE);
      expect(outage).toMatchObject({
        status: "proposed",
        preflight: { outcome: "inconclusive", queries: 5, value: null },
      });
      expect(await replay(id, RIGHT, WRONG)).toMatchObject({
        status: "preflight_failed",
        preflight: { baseline: 1, value: 0 },
      });
      expect((await replay(id, OUTAGE, OUTAGE)).status).toBe("preflight_failed");
      await add();
      expect((await proposals.list({ status: "preflight_failed" })).items.map((each) => each.id)).toEqual([
        id,
      ]);
      const { status, earlier_preflights } = await replay(id, WRONG, RIGHT);
      expect(status).toBe("proposed");
      expect(earlier_preflights.map(({ outcome }) => outcome)).toEqual([
        "inconclusive",
        "failed",
        "inconclusive",
      ]);
    });

    test("a pre-flight stops at $25, unless its file sets a cap, and needs no price for that", async () => {
      const { add, proposals, experiments, worker } = await setUp();
      const { id } = await add();
      const { experiment } = (await proposals.preflight(id, FILE)).preflight;
      const lease = await worker.claimOne();
      expect(lease.cap_is_default).toBe(true);
      await worker.report(measured(lease, RIGHT, 25));
      expect(await experiments.progress(experiment)).toMatchObject({
        state: "done",
        counts: { skipped: 31 },
      });
      expect((await proposals.get(id)).preflight.outcome).toBe("inconclusive");

      const own = "limits: { experiment: { cost_usd: 100 } }\nprices: { large: { input: 1, output: 1 } }";
      await proposals.preflight(id, FILE + own);
      await worker.report(measured(await worker.claimOne(), RIGHT, 25));
      expect((await worker.claimOne()).cap_is_default).toBeUndefined();
    });

    test("whoever starts a pre-flight is told of their own, though another has begun since", async () => {
      const { add, proposals } = await setUp();
      const { id } = await add();
      const start = async (idempotencyKey) =>
        (await proposals.preflight(id, FILE, { idempotencyKey })).preflight.experiment;
      const keys = ["a", "b", "c"];
      const started = await Promise.all(keys.map(start));
      expect(new Set(started).size).toBe(3);
      expect(await Promise.all(keys.map(start))).toEqual(started);
    });

    test("equal arms are inconclusive, and a gain in the target does not excuse failing", async () => {
      const { add, replay } = await setUp();
      expect((await replay((await add()).id, RIGHT, RIGHT)).preflight.outcome).toBe("inconclusive");
      const quick = await replay((await add({ metric: "duration" })).id, RIGHT, { ...WRONG, duration_ms: 1 });
      expect(quick.status).toBe("preflight_failed");
    });

    test("a pre-flight that runs out of time does not block", async () => {
      const { add, proposals, worker } = await setUp();
      const { id } = await add({ timeout_ms: 5000 });
      await proposals.preflight(id, FILE);
      await worker.claimOne();
      server.skip(6000);
      expect(await proposals.get(id)).toMatchObject({
        status: "proposed",
        preflight: { outcome: "inconclusive" },
      });
    });

    test("one arm is held to a completion bar", async () => {
      const { add, replay } = await setUp();
      const bar = async (trials) =>
        (
          await replay(
            (
              await add({ metric: "completion_rate", completion_bar: 0.8, change: undefined, max_queries: 3 })
            ).id,
            trials,
          )
        ).preflight;
      expect(await bar(WRONG)).toMatchObject({ outcome: "passed", runs: 6, baseline: null, value: 1 });
      expect(await bar(CRASH)).toMatchObject({ outcome: "failed", value: 0 });
      expect(await bar(OUTAGE)).toMatchObject({ outcome: "inconclusive", runs: 0 });
    });

    test("what cannot be replayed is labelled, is not run, and does not block", async () => {
      const { add, proposals, experiments } = await setUp();
      for (const [terms, replay, reason] of [
        [{ change: {} }, "no_applicable_change", "no applicable change"],
        [{ metric: "user_correction" }, "metric_not_replayable", "cannot be replayed"],
        [{ workload: undefined }, "comparison", "names no workload"],
        [{ workload: "gone@1" }, "comparison", "no workload gone@1"],
        [{ intent: "rare" }, "comparison", "Too few queries: w@1 has 0 of rare"],
      ]) {
        const preflight = { outcome: "not_run", experiment: null, reason: expect.stringContaining(reason) };
        expect(await proposals.preflight((await add(terms)).id)).toMatchObject({
          status: "proposed",
          replay,
          preflight,
        });
      }
      expect((await experiments.list()).items).toEqual([]);
    });

    test("a manifest that is not the proposal's pre-flight is refused", async () => {
      const { add, proposals, workloads, freeze } = await setUp();
      const proposal = await add();
      const frozen = await freeze(FILE, { replay: await planReplay(proposal, workloads.find) });
      const {
        arms: [baseline, variant],
        cases,
      } = frozen.manifest;
      const start = (fields, options?) =>
        proposals.preflight(proposal.id, { ...frozen, manifest: { ...frozen.manifest, ...fields } }, options);
      const helped = { ...variant, agent: { ...variant.agent, system: "Call pay." } };
      await expect(start({ gates: [] })).rejects.toMatchObject(refused("gates"));
      await expect(start({ cases: cases.slice(1) })).rejects.toMatchObject(refused("cases"));
      await expect(start({ arms: [variant, baseline] })).rejects.toMatchObject(refused("routes"));
      await expect(start({ arms: [baseline, helped] })).rejects.toMatchObject(
        refused("no part of the change"),
      );
      const applied = FILE.replace("absent: small", "refund: large");
      await expect(proposals.preflight(proposal.id, applied)).rejects.toMatchObject(
        refused("already has this change"),
      );
      await start({}, { idempotencyKey: "once" });
      expect(await start({}, { idempotencyKey: "once" })).toMatchObject({
        preflight: { outcome: "running" },
        earlier_preflights: [],
      });
    });

    test("the live value decides by the improvement rule", async () => {
      const { add, proposals } = await setUp();
      const statusAt = async (terms, baseline, value) =>
        (await proposals.live((await add(terms)).id, { baseline, value })).status;
      expect(await statusAt({}, 0.8, 0.84)).toBe("kept");
      expect(await statusAt({}, 0.8, 0.83)).toBe("discarded");
      expect(await statusAt({}, 0, 0.01)).toBe("kept");
      expect(await statusAt({ metric: "user_correction" }, 0.2, 0.1)).toBe("kept");
      expect(await statusAt({ metric: "cost_usd" }, 0, 2)).toBe("discarded");
      expect(await statusAt({ metric: "stars", better: "higher" }, -2, -1)).toBe("kept");

      const { id } = await add({ live_baseline: 0.5 });
      await expect(proposals.live(id, { value: 82 })).rejects.toMatchObject(refused("from 0 to 1"));
      expect((await proposals.live(id, { value: 0.75 })).live).toMatchObject({
        baseline: 0.5,
        improvement: 0.5,
      });
      await expect(proposals.preflight(id, FILE)).rejects.toMatchObject({ status: 409 });
      await expect(statusAt({}, undefined, 1)).rejects.toMatchObject(refused("baseline"));
      await expect(add({ metric: "tool_corectness" })).rejects.toMatchObject(
        refused("Did you mean tool_correctness?"),
      );
    });

    test("a proposal that is sent twice under one key is added once", async () => {
      const { request, proposals } = await setUp();
      const post = (hypothesis) =>
        request("/v1/proposals", {
          method: "POST",
          headers: { "idempotency-key": "k" },
          body: JSON.stringify({ hypothesis, metric: "pass_rate" }),
        });
      expect([(await post("a")).status, (await post("a")).status, (await post("b")).status]).toEqual([
        201, 201, 422,
      ]);
      expect((await proposals.list()).items).toHaveLength(1);
    });
  });
});
