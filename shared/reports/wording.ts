import type { Experiment } from "../results/experiment.ts";
import { formatDollars, formatDuration, plural } from "../results/format.ts";
import type { Trial } from "../results/trial.ts";

export const SCRIPTED_LABEL = "Scripted: answers came from the scripted provider, not from a real model.";
const JUDGED_LABEL = "Judge scores are model-judged: a model's opinion, not a test.";

export function labelsOf({ scripted, model_judged }: Experiment): string[] {
  return [scripted ? SCRIPTED_LABEL : [], model_judged ? JUDGED_LABEL : []].flat();
}

/** The verdict, or the state while there is none. */
export function standingOf({
  verdict,
  state,
}: Experiment): NonNullable<Experiment["verdict"]> | Experiment["state"] {
  return verdict ?? state;
}

export function describeSize(experiment: Experiment): string {
  const { cases, arms, repetitions, study, isolation, probe_passed, started_at, ended_at } = experiment;
  const probe = probe_passed === null ? "" : `, probe ${probe_passed ? "passed" : "FAILED"}`;
  return [
    `${plural(cases, "case")} × ${plural(arms.length, "arm")} × ${plural(repetitions, "repetition")}`,
    study ? "a study, with no gates" : [],
    isolation ? `isolation ${isolation}${probe}` : [],
    started_at && ended_at
      ? formatDuration(Math.round((Date.parse(ended_at) - Date.parse(started_at)) / 100) * 100)
      : [],
  ]
    .flat()
    .join(" · ");
}

export function describeSpend({ spend, spent_usd }: Experiment): string {
  const { agent_usd, judge_usd, unpriced_trials } = spend;
  if (agent_usd === null && judge_usd === null && spent_usd === 0) return "Spend: not measured.";
  const reported = (agent_usd ?? 0) + (judge_usd ?? 0);
  const other = spent_usd - reported;
  const parts = [
    agent_usd === null ? [] : `agent ${formatDollars(agent_usd)}`,
    judge_usd === null ? [] : `judge ${formatDollars(judge_usd)}`,
    other > 1e-6 ? `other attempts and estimates ${formatDollars(other)}` : [],
  ].flat();
  const unpriced =
    unpriced_trials > 0 ? ` The cost of ${plural(unpriced_trials, "trial")} is not known.` : "";
  return `Spend: ${formatDollars(spent_usd)}${parts.length > 1 || other < -1e-6 ? ` (${parts.join(", ")})` : ""}.${unpriced}`;
}

export function describeOrigin({ baseline_ref: ref, workload, parent, waiting }: Experiment): string[] {
  return [
    ref ? `The baseline is the agent at ${ref.ref} (${ref.commit.slice(0, 12)}).` : [],
    workload ? `The cases are the workload ${workload}.` : [],
    parent ? `It follows on from experiment ${parent}.` : [],
    waiting ? `Waiting: ${waiting}` : [],
  ].flat();
}

export function whyNotPassed({ cause, violations }: Pick<Trial, "cause" | "violations">): string {
  return (cause === null ? violations : [cause, ...violations]).join("; ").replace(".; ", "; ");
}

export function isTroubled({ status }: Pick<Trial, "status">): boolean {
  return status === "failed" || status === "lost" || status === "excluded";
}

export function plannedIn({ arms }: Experiment): number {
  return arms.reduce((sum, { planned }) => sum + planned, 0);
}

export function troubledIn({ arms }: Experiment): number {
  return arms.reduce((sum, { failed, lost, excluded }) => sum + failed + lost + excluded, 0);
}

/** Failures before losses, and a variant's before the baseline's. */
export function troubledTrials(trials: readonly Trial[], { arms }: Experiment): Trial[] {
  const baseline = arms.length > 1 ? arms[0]?.name : undefined;
  const rank = ({ arm, status }: Trial): number => 2 * Number(arm === baseline) + Number(status !== "failed");
  return trials.filter(isTroubled).sort((a, b) => rank(a) - rank(b));
}

export function pageAddress(baseUrl: string, kind: "experiments" | "trials", id: string): string {
  return `${baseUrl.replace(/\/+$/, "")}/${kind}/${encodeURIComponent(id)}`;
}
