import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import type { Backend } from "../../sandbox/sandbox.ts";
import { describeWith, isolationNeeds } from "../support/services.ts";
import { backendOf, startApi } from "./harness.ts";

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

for (const isolation of ["namespace", "container"] as const) {
  describeWith(["postgres", ...isolationNeeds[isolation]], `a worker with ${isolation}`, () => {
    test("keeps nothing of a trial that has ended, however it ended", async () => {
      const [api, real] = await Promise.all([startApi(), backendOf(isolation)]);
      const watched: WeakRef<object>[] = [];
      const watch = <T extends object>(value: T) => watched.push(new WeakRef(value)) && value;
      const backend: Backend = {
        ...real,
        start: (spec, signal) => real.start(spec, watch(signal)).then(watch),
        runOnce: (spec, job) => real.runOnce(spec, watch(job)),
      };
      const team = await api.team();
      await team.worker({ backend });
      const { trials } = await team.run({
        agent: { adapter: "command", run: "sh" },
        verify: "test -f done",
        cases: ["touch done", "exit 1", "kill -9 $PPID"].map((prompt) => ({ prompt })),
      });
      expect(trials.map(({ status }) => status)).toEqual(["passed", "failed", "failed"]);
      expect(watched.length).toBeGreaterThanOrEqual(8);
      await expect
        .poll(() => {
          collectGarbage();
          return watched.filter((ref) => ref.deref()).length;
        })
        .toBe(0);
    });
  });
}
