import type { Verdict } from "../../shared/results/outcome.ts";
import { FAIL, PASS, type Place, type Shape } from "./runs.ts";
import { decider, passChances, seeded } from "./simulate.ts";

/** After this many pull requests the cases are others, and nothing that is stored fits them. */
const SUITE_LIFE = 100;

/** How a team's baseline changes. */
export interface Habit {
  shape: Shape;
  /** The pull requests that are compared with one baseline. */
  sharing: number;
  /** Only a pull request that passes is merged, so after its share the baseline stays until one does. */
  strict: boolean;
}

export interface PullRequest {
  /** The baseline's name and the variant's. */
  agents: [string, string];
  /** What each trial would come to, were it run. */
  passes(place: Place): boolean;
}

export interface Judgement {
  verdict: Verdict | null;
  /** The trials that were run for it. */
  paid: number;
  /** By arm, reused trials included. */
  passed: number[];
}

export type Judge = (pull: PullRequest) => Judgement | Promise<Judgement>;

/** Judges harmless pull requests one after another. The same habit always gives the same ones. */
export async function* history(
  { shape, sharing, strict }: Habit,
  count: number,
  judge: Judge,
): AsyncIterable<Judgement> {
  const random = seeded(1);
  let [baseline, shared, chances] = ["", 0, [] as number[]];
  for (let number = 0; number < count; number++) {
    if (number % SUITE_LIFE === 0)
      [baseline, shared, [chances]] = [`main-${number}`, 0, passChances(random, shape.cases, 0)];
    const draws = chances.map((chance) =>
      Array.from({ length: 2 * shape.repetitions }, () => random() < chance),
    );
    const variant = `pull-${number}`;
    const judgement = await judge({
      agents: [baseline, variant],
      passes: (place) => draws[place.case][2 * (place.repetition - 1) + place.arm],
    });
    yield judgement;
    if (++shared >= sharing && (!strict || judgement.verdict === "pass")) [baseline, shared] = [variant, 0];
  }
}

/**
 * The product's looks and verdict, with reuse as the API does it: the newest run first, and each run in order.
 * `variantsToo` shows what would happen if a merged variant's trials stood for the next baseline.
 */
export function modelledJudge(shape: Shape, { variantsToo = false } = {}): Judge {
  const decide = decider(shape);
  const [storedPass, storedFail] = [PASS, FAIL].map((outcome) => ({ ...outcome, reused: true }));
  const stored = new Map<string, boolean[][]>();
  return (pull) => {
    const earlier = stored.get(pull.agents[0]);
    const paid = pull.agents.map(() => Array.from({ length: shape.cases }, (): boolean[] => []));
    const { verdict, tables } = decide((place) => {
      const reused = place.arm === 0 ? earlier?.[place.case][place.repetition - 1] : undefined;
      if (reused !== undefined) return reused ? storedPass : storedFail;
      paid[place.arm][place.case].push(pull.passes(place));
      return pull.passes(place) ? PASS : FAIL;
    });
    stored.set(
      pull.agents[0],
      paid[0].map((own, c) => [...own, ...(earlier?.[c] ?? [])]),
    );
    if (variantsToo) stored.set(pull.agents[1], paid[1]);
    const passed = tables.map((table) => table.count(({ status }) => status === "passed"));
    return { verdict, paid: paid.flat(2).length, passed };
  };
}

export async function spendOf(habit: Habit, count: number, judge = modelledJudge(habit.shape)) {
  const all: Judgement[] = [];
  for await (const each of history(habit, count, judge)) all.push(each);
  const percent = (wanted: Verdict) => (100 * all.filter(({ verdict }) => verdict === wanted).length) / count;
  const inFull = count * 2 * habit.shape.cases * habit.shape.repetitions;
  return {
    timesFewer: inFull / all.reduce((sum, { paid }) => sum + paid, 0),
    falseAlarms: percent("fail"),
    passed: percent("pass"),
  };
}
