import normalQuantile from "@stdlib/stats-base-dists-normal-quantile";
import { uniformFloat64 } from "pure-rand/distribution/uniformFloat64";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import type { Metric } from "../../shared/manifest/gate.ts";
import type { Verdict } from "../../shared/results/outcome.ts";
import { compareArms, DEFAULT_MARGIN, type Finding } from "../../shared/verdict/compare-arms.ts";
import { conclude } from "../../shared/verdict/conclude.ts";
import { type JudgedRun, judgeRun } from "../../shared/verdict/judge-run.ts";
import type { Run } from "../../shared/verdict/run.ts";
import { type Behaviour, FAIL, LOST, manifestOf, PASS, play, type Shape, scored, using } from "./runs.ts";

export type Random = () => number;

export function seeded(seed: number): Random {
  const generator = xoroshiro128plus(seed);
  generator.jump();
  return () => uniformFloat64(generator);
}

export function normal(random: Random): number {
  return normalQuantile(Math.max(random(), 1e-12), 0, 1);
}

/** Beta(0.6, 0.6) by Jöhnk's method: most cases nearly always pass or nearly always fail. */
function passChance(random: Random): number {
  for (;;) {
    const [x, y] = [random() ** (1 / 0.6), random() ** (1 / 0.6)];
    if (x + y <= 1 && x > 0) return x / (x + y);
  }
}

/**
 * Each case's chance of a pass in the baseline, and in a variant whose mean differs by exactly `effect`. A drop
 * takes the same share off every case, and a gain raises every case's odds alike.
 */
export function passChances(random: Random, cases: number, effect: number): [number[], number[]] {
  const meanOf = (chances: number[]) => chances.reduce((sum, p) => sum + p, 0) / cases;
  for (;;) {
    const before = Array.from({ length: cases }, () => passChance(random));
    const target = meanOf(before) + effect;
    if (target <= 0 || target >= 1) continue;
    if (effect <= 0) return [before, before.map((p) => (p * target) / (target - effect))];
    const shifted = (logOdds: number) => before.map((p) => p / (p + (1 - p) * Math.exp(-logOdds)));
    let [low, high] = [0, 30];
    while (high - low > 1e-4) {
      const middle = (low + high) / 2;
      if (meanOf(shifted(middle)) < target) low = middle;
      else high = middle;
    }
    return [before, shifted(low)];
  }
}

export type World = (random: Random, shape: Shape) => Behaviour;

export function passRateChangedBy(effect: number): World {
  return (random, { cases }) => {
    const [before, after] = passChances(random, cases, effect);
    return (place) => (random() < ((place.arm === 0 ? before : after)[place.case] ?? 0) ? PASS : FAIL);
  };
}

/** Cases differ widely in cost, and trials of one case by about 40%. */
export function costTimes(ratio: number): World {
  return (random, { cases }) => {
    const typical = Array.from({ length: cases }, () => 0.1 * Math.exp(normal(random)));
    return (place) =>
      using(
        1000,
        (typical[place.case] ?? 0) * (place.arm === 0 ? 1 : ratio) * Math.exp(0.4 * normal(random)),
      );
  };
}

export function losing(share: number, world: World): World {
  return (random, shape) => {
    const behave = world(random, shape);
    return (place) => (random() < share ? LOST : behave(place));
  };
}

export type Decided = JudgedRun & { run: Run; verdict: Verdict };
export type Measure = (decided: Decided) => number | boolean;

/**
 * Reaches the verdict as `summarise` does, without the descriptions that take most of its time. The cases must be
 * alike, since each outcome is scored once for all of them.
 */
export function decider(shape: Shape): (behave: Behaviour) => Decided {
  const manifest = manifestOf(shape);
  const known = new WeakMap<object, ReturnType<typeof scored>>();
  const scoreOnce: typeof scored = (design, testCase, happened) => {
    if (happened.usage) return scored(design, testCase, happened);
    return known.get(happened) ?? known.set(happened, scored(design, testCase, happened)).get(happened);
  };
  return (behave) => {
    const { run, ending } = play(manifest, behave, scoreOnce);
    const { tables, due, judged } = judgeRun(run);
    return { run, tables, due, judged, verdict: conclude(run.design, due, judged, ending).verdict };
  };
}

/** The mean of each measure over seeded runs of the product's own looks and verdicts, in percent. */
export function simulate<Name extends string>(
  { runs, seed = 1 }: { runs: number; seed?: number },
  shape: Shape,
  world: World,
  measures: Record<Name, Measure>,
): Record<Name, number> {
  const random = seeded(seed);
  const decide = decider(shape);
  const names = Object.keys(measures) as Name[];
  const totals = Object.fromEntries(names.map((name) => [name, 0])) as Record<Name, number>;
  for (let run = 0; run < runs; run++) {
    const decided = decide(world(random, shape));
    for (const name of names) totals[name] += (100 * Number(measures[name](decided))) / runs;
  }
  return totals;
}

export const passes: Measure = ({ verdict }) => verdict === "pass";
export const fails: Measure = ({ verdict }) => verdict === "fail";

/** Each variant's comparison with the baseline. */
export function findings({ judged }: Decided, metric: Metric): Finding[] {
  return judged.flatMap(
    ({ standing: { pair } }) => (pair && compareArms(pair, metric, DEFAULT_MARGIN)) ?? [],
  );
}

export function finds(metric: Metric, ...verdicts: string[]): Measure {
  return (decided) => findings(decided, metric).some(({ verdict }) => verdicts.includes(verdict));
}

/** The share of the planned trials that were run. */
export const trialsPaid: Measure = ({ run: { trials, cases, design } }) =>
  trials.length / (cases.length * design.arms.length * design.repetitions);
