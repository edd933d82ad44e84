import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { DEFAULT_LIMITS } from "../../sandbox/sandbox.ts";
import { Standby } from "../../worker/trial/standby.ts";

const spec = { image: { id: "id", pin: "pin" }, limits: DEFAULT_LIMITS };

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** What is started ahead of need on four cores, for an agent that runs this long beside `count - 1` others. */
function startedFor(count: number, agentMs: number) {
  const started = [];
  const backend = { warm: (use, _, many = 1) => started.push([use, many]) };
  const standby = new Standby(backend, 4, new AbortController().signal);
  const ended = standby.whileRunning({ agent: spec, verifier: spec, count });
  vi.advanceTimersByTime(agentMs);
  ended();
  vi.runAllTimers();
  return { started, standby };
}

test("with a core to spare, even a quick trial's verifier and successor start early", () => {
  expect(startedFor(1, 100).started).toEqual([
    ["runOnce", 1],
    ["start", 1],
  ]);
});

test("with every core taken, only an agent that runs long has them started", () => {
  expect(startedFor(4, 500).started).toEqual([]);
  expect(startedFor(4, 5000).started).toEqual([
    ["runOnce", 4],
    ["start", 2],
  ]);
});

test("after quick trials, one sandbox like theirs is kept for the next experiment", () => {
  const { started, standby } = startedFor(4, 500);
  standby.keepOne();
  expect(started).toEqual([["start", 1]]);
});
