import type { Measurement } from "../../shared/evidence/measurement.ts";
import type { Case } from "../../shared/manifest/case.ts";
import type { Gate } from "../../shared/manifest/gate.ts";
import type { Design, Manifest } from "../../shared/manifest/manifest.ts";
import type { Result } from "../../shared/results/experiment.ts";
import { outlineOf } from "../../shared/results/outline.ts";
import { scoreUnreported } from "../../shared/results/score.ts";
import { scoreTrial } from "../../shared/results/score-trial.ts";
import { trialOf } from "../../shared/results/trial.ts";
import { nextLook } from "../../shared/statistics/schedule.ts";
import { look } from "../../shared/verdict/look.ts";
import type { Ending, Run, ScoredTrial } from "../../shared/verdict/run.ts";
import { summarise } from "../../shared/verdict/summarise.ts";

export const NO_WORSE: Gate = { metric: "pass_rate", goal: "no_worse", margin: 0.1 };
export const IMPROVE: Gate = { metric: "pass_rate", goal: "improve", margin: 0.1 };
export const EVERY_TRIAL: Gate = { metric: "pass_rate", min: 1 };

export const PASS: Partial<Measurement> = {};
export const FAIL: Partial<Measurement> = { failed_checks: ["the answer lacks 42"] };
export const CRASH: Partial<Measurement> = { end: "crashed", cause: "exit code 1" };
export const LOST: Partial<Measurement> = { end: "provider_error", cause: "the provider answered 529" };

export function using(input_tokens: number | null, cost_usd: number | null = 0.01): Partial<Measurement> {
  return { usage: { input_tokens, output_tokens: 0, cache_read_tokens: 0, cache_write_tokens: 0, cost_usd } };
}

export function measured(changes: Partial<Measurement> = {}): Measurement {
  return {
    end: "finished",
    cause: null,
    answer: "42",
    usage: {
      input_tokens: 1000,
      output_tokens: 0,
      cache_read_tokens: 0,
      cache_write_tokens: 0,
      cost_usd: 0.01,
    },
    tool_calls: 2,
    tools_called: ["read"],
    num_turns: 3,
    duration_ms: 1500,
    first_token_ms: null,
    hidden_pass: null,
    failed_checks: [],
    unmeasured_checks: [],
    workspace_changed: null,
    unverified_done: null,
    treatments_used: [],
    contamination: null,
    judge_score: null,
    judge_usage: null,
    models: [],
    unexpected_models: [],
    scripted: false,
    isolation: "gvisor",
    probe_passed: true,
    pins: {},
    ...changes,
  };
}

export interface Shape {
  cases: number;
  repetitions: number;
  arms?: number;
  gates?: Gate[];
  design?: Partial<Design>;
  each?: (index: number) => Partial<Case>;
}

export function manifestOf({ cases, repetitions, arms = 2, gates, design, each }: Shape): Manifest {
  const names = ["current", "next", "third", "fourth"];
  return {
    format: 1,
    purpose: "run",
    name: "refunds",
    arms: Array.from({ length: arms }, (_, i) => ({
      name: names[i] ?? `arm-${i}`,
      agent: { adapter: "chat" },
    })),
    repetitions,
    gates: gates ?? [arms > 1 ? NO_WORSE : EVERY_TRIAL],
    early_stop: true,
    budget_tokens: "all",
    limits: { trial: {}, experiment: {} },
    egress: { allow: [], data: "internal" },
    ...design,
    cases: Array.from({ length: cases }, (_, i) => ({
      name: `case-${i}`,
      turns: [{ prompt: "?" }],
      ...each?.(i),
    })),
  };
}

export type Place = Pick<ScoredTrial, "case" | "arm" | "repetition">;
/** What happens in a trial. Null is a trial that the experiment never gets to, which cancels it. */
export type Behaviour = (place: Place) => (Partial<Measurement> & { reused?: boolean }) | null;

export interface Played {
  run: Run;
  ending: Ending;
  measurements: Measurement[];
}

export function scored(design: Design, testCase: Case, happened: Partial<Measurement>) {
  const measurement = measured(happened);
  return { measurement, score: scoreTrial(design, testCase, measurement) };
}

/** Runs an experiment as the API does: rounds up to a look, the look, and on. */
export function play({ cases, ...design }: Manifest, behave: Behaviour, scoreOf = scored): Played {
  const [trials, measurements]: [ScoredTrial[], Measurement[]] = [[], []];
  const run: Run = { design, cases: cases.map(outlineOf), trials, stops: {} };
  let arms = design.arms.map((_, arm) => arm);
  for (let done = 0; arms.length > 0; ) {
    const last = nextLook(design, cases.length, done);
    let cancelled = false;
    for (let repetition = done + 1; repetition <= last; repetition++) {
      for (const [c, testCase] of cases.entries()) {
        for (const arm of arms) {
          const happened = behave({ case: c, arm, repetition });
          cancelled ||= happened === null;
          if (!happened) continue;
          const { measurement, score } = scoreOf(design, testCase, happened);
          measurements.push(measurement);
          trials.push({ case: c, arm, repetition, reused: happened.reused ?? false, score });
        }
      }
    }
    if (cancelled) return { run, ending: { kind: "cancelled", cause: "by its owner" }, measurements };
    ({ arms, stops: run.stops } = look(run, last));
    done = last;
  }
  return { run, ending: { kind: "done" }, measurements };
}

export function outcomeOf(shape: Shape, behave: Behaviour) {
  const { run, ending } = play(manifestOf(shape), behave);
  return summarise(run, ending);
}

export function resultOf(shape: Shape, behave: Behaviour): Result {
  const { run, ending, measurements } = play(manifestOf(shape), behave);
  const summary = summarise(run, ending);
  const places = new Map(run.trials.map((trial, i) => [`${trial.arm}-${trial.case}-${trial.repetition}`, i]));
  const trials = run.cases.flatMap(({ name }, c) =>
    run.design.arms.flatMap((arm, a) =>
      Array.from({ length: run.design.repetitions }, (_, round) => {
        const id = `${a}-${c}-${round + 1}`;
        const at = places.get(id) ?? -1;
        const record = {
          id,
          case: name,
          arm: arm.name,
          repetition: round + 1,
          attempts: 1,
          reused_from: null,
        };
        return trialOf(
          record,
          run.trials[at]?.score ?? scoreUnreported("skipped", "not run"),
          measurements[at] ?? null,
        );
      }),
    ),
  );
  return {
    id: "e1",
    project: "default",
    name: run.design.name,
    workload_hash: "0".repeat(64),
    state: ending.kind === "cancelled" ? "cancelled" : "done",
    created_at: "2027-01-01T10:00:00.000Z",
    started_at: "2027-01-01T10:00:01.000Z",
    ended_at: "2027-01-01T10:02:31.000Z",
    waiting: null,
    parent: null,
    spent_usd: (summary.spend.agent_usd ?? 0) + (summary.spend.judge_usd ?? 0),
    pins: {},
    ...summary,
    trials,
  };
}
