import type { Summary } from "../../shared/results/experiment.ts";
import { FAIL, outcomeOf, PASS, type Place } from "./runs.ts";
import { fails, passChances, passes, seeded, trialsPaid } from "./simulate.ts";

export const SUITE = { cases: 50, repetitions: 5 };
/** After this many pull requests the cases are others, and nothing that is stored fits them. */
const SUITE_LIFE = 100;

/** How a team's baseline changes. */
export interface Habit {
  /** The pull requests that are compared with one baseline. */
  sharing: number;
  /** The next baseline is the variant of the first to pass from then on. Otherwise it is an agent that never ran. */
  merges: boolean;
}

export interface PullRequest {
  /** The baseline's name and the variant's. */
  agents: [string, string];
  /** What each trial would come to, were it run. */
  passes(place: Place): boolean;
}

export type Judge = (pull: PullRequest) => Summary | Promise<Summary>;

/** Judges harmless pull requests one after another. The same habit always gives the same ones. */
export async function* history(
  { sharing, merges }: Habit,
  count: number,
  judge: Judge,
): AsyncIterable<Summary> {
  const random = seeded(1);
  let [baseline, shared, chances] = ["", 0, [] as number[]];
  for (let number = 0; number < count; number++) {
    if (merges ? number % SUITE_LIFE === 0 : number % sharing === 0) {
      [baseline, shared, [chances]] = [`main-${number}`, 0, passChances(random, SUITE.cases, 0)];
    }
    const draws = chances.map((chance) =>
      Array.from({ length: 2 * SUITE.repetitions }, () => random() < chance),
    );
    const variant = `pull-${number}`;
    const summary = await judge({
      agents: [baseline, variant],
      passes: (place) => draws[place.case][2 * (place.repetition - 1) + place.arm],
    });
    yield summary;
    if (merges && ++shared >= sharing && passes(summary)) [baseline, shared] = [variant, 0];
  }
}

/** The product's looks and verdict, with reuse as the API does it: the newest run first, and each run in order. */
export function modelledJudge(): Judge {
  const stored = new Map<string, boolean[][]>();
  return (pull) => {
    const earlier = stored.get(pull.agents[0]);
    const paid = pull.agents.map(() => Array.from({ length: SUITE.cases }, (): boolean[] => []));
    const summary = outcomeOf(SUITE, (place) => {
      const reused = place.arm === 0 ? earlier?.[place.case][place.repetition - 1] : undefined;
      if (reused !== undefined) return { ...(reused ? PASS : FAIL), reused: true };
      paid[place.arm][place.case].push(pull.passes(place));
      return pull.passes(place) ? PASS : FAIL;
    });
    stored.set(
      pull.agents[0],
      paid[0].map((own, c) => [...own, ...(earlier?.[c] ?? [])]),
    );
    stored.set(pull.agents[1], paid[1]);
    return summary;
  };
}

export async function spendOf(summaries: AsyncIterable<Summary>) {
  let [count, paid, alarms, passed] = [0, 0, 0, 0];
  for await (const summary of summaries) {
    count++;
    paid += trialsPaid(summary);
    alarms += Number(fails(summary));
    passed += Number(passes(summary));
  }
  return { timesFewer: count / paid, falseAlarms: (100 * alarms) / count, passed: (100 * passed) / count };
}
