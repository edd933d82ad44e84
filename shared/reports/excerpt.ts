import type { Experiment, Result } from "../results/experiment.ts";
import type { Trial } from "../results/trial.ts";
import type { TrialPages } from "./formats.ts";
import { troubledTrials } from "./wording.ts";

/** More than a pull request's comment has room for. */
const MOST_TROUBLED = 3100;
/** Enough for every trial of a run that is small enough to list. */
const MOST_CASES = 40;

/** An experiment with only those trials that a summary can show. Count from its arms and `cases`. */
export type Excerpt = Result;

/** Each case's trials, most troubled case first. Ties stay in order. */
export function casesByTrouble(trials: readonly Trial[]): Trial[][] {
  const cases = new Map<string, { own: Trial[]; trouble: number }>();
  for (const trial of trials) {
    const found = cases.get(trial.case) ?? { own: [], trouble: 0 };
    found.own.push(trial);
    found.trouble += Number(trial.status !== "passed" && trial.status !== "skipped");
    cases.set(trial.case, found);
  }
  return [...cases.values()].sort((a, b) => b.trouble - a.trouble).map(({ own }) => own);
}

function chosenOf(trials: Trial[], experiment: Experiment): Trial[] {
  const troubled = new Set(troubledTrials(trials, experiment).slice(0, MOST_TROUBLED));
  const worst = casesByTrouble(trials).slice(0, MOST_CASES);
  // The last case may go on in the next page.
  const whole = new Set([...worst.map(([first]) => first?.case), trials.at(-1)?.case]);
  return trials.filter((trial) => troubled.has(trial) || whole.has(trial.case));
}

export async function excerptOf(experiment: Experiment, pages: TrialPages): Promise<Excerpt> {
  let [trials, chosen] = [[] as Trial[], 0];
  for await (const page of pages()) {
    for (const trial of page) trials.push({ ...trial, answer: "" });
    // With a few cases of many repetitions all is chosen, and to choose after each page would take quadratic time.
    if (trials.length < 2 * chosen) continue;
    trials = chosenOf(trials, experiment);
    chosen = trials.length;
  }
  return { ...experiment, trials };
}
