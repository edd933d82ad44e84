import { formatValue } from "../results/format.ts";
import type { Trial } from "../results/trial.ts";
import { casesByTrouble, type Excerpt } from "./excerpt.ts";
import type { ReportOptions } from "./formats.ts";
import { plainLine } from "./plain-text.ts";
import { type Section, summarySections } from "./sections.ts";
import { bullets, layOut, painter, paragraphs, toneOf } from "./terminal.ts";
import {
  describeOrigin,
  describeSize,
  describeSpend,
  labelsOf,
  plannedIn,
  standingOf,
  troubledIn,
  troubledTrials,
  whyNotPassed,
} from "./wording.ts";

const MOST_TRIALS = 40;
const MOST_CASES = 25;
const MOST_FAILURES = 20;
const MOST_MARKS = 30;

const MARKS: Record<Trial["status"], string> = {
  passed: "✓",
  failed: "✗",
  lost: "?",
  excluded: "?",
  skipped: "·",
  queued: "·",
  running: "·",
};

export function renderTable(result: Excerpt, { colour }: ReportOptions): string {
  const paint = painter(colour);
  const standing = standingOf(result);
  const loosened = result.baseline_ref?.loosened ?? [];
  const top = [
    `${paint("bold", paint(toneOf(standing), standing.toUpperCase()))}  ${paint("bold", plainLine(result.name))}`,
    paint("dim", describeSize(result)),
    ...labelsOf(result).map((label) => paint("unsure", label)),
  ];
  const trials = plannedIn(result) <= MOST_TRIALS ? [everyTrial(result)] : [caseGrid(result)];
  const end = [describeSpend(result), ...describeOrigin(result), `Experiment ${result.id}`];
  return paragraphs([
    top.join("\n"),
    loosened.length > 0
      ? `${paint("unsure", "This change also alters the experiment:")}\n${bullets(loosened)}`
      : "",
    bullets(result.reasons),
    ...[violations(result), ...summarySections(result), ...trials].map((section) => layOut(section, paint)),
    bullets(result.notes),
    end.map(plainLine).join("\n"),
  ]);
}

function placeOf(trial: Trial, { arms }: Excerpt): string[] {
  return [trial.status, trial.case, arms.length > 1 ? trial.arm : "", String(trial.repetition)];
}

function violations(result: Excerpt): Section {
  const troubled = troubledTrials(result.trials, result);
  const rows = troubled
    .slice(0, MOST_FAILURES)
    .map((trial) => [...placeOf(trial, result), whyNotPassed(trial)]);
  const head = ["Status", "Case", "Arm", "Rep", "Why"];
  return {
    title: "Trials that did not pass",
    head,
    rows,
    outcome: 0,
    more: troubledIn(result) - rows.length,
  };
}

function everyTrial(result: Excerpt): Section {
  const metrics = ["total_tokens", "tool_calls", "num_turns", "duration", "cost_usd", "judge_score"] as const;
  const armOrder = result.arms.map(({ name }) => name);
  const rows = result.trials
    .toSorted(
      (a, b) =>
        a.case.localeCompare(b.case, "en", { numeric: true }) ||
        armOrder.indexOf(a.arm) - armOrder.indexOf(b.arm) ||
        a.repetition - b.repetition,
    )
    .map((trial) => [
      ...placeOf(trial, result),
      ...metrics.map((metric) => formatValue(metric, trial.values[metric])),
    ]);
  const head = ["Status", "Case", "Arm", "Rep", "Tokens", "Tool calls", "Turns", "Duration", "Cost", "Judge"];
  return { title: "Each repetition", head, rows, outcome: 0 };
}

/** One mark for each repetition, and the cases with most trouble first. */
function caseGrid({ trials, arms, cases, repetitions }: Excerpt): Section {
  const rows = casesByTrouble(trials)
    .slice(0, MOST_CASES)
    .map((own) => [
      own[0]?.case ?? "",
      ...arms.map((arm) => {
        const inArm = own
          .filter((trial) => trial.arm === arm.name)
          .sort((a, b) => a.repetition - b.repetition);
        if (repetitions <= MOST_MARKS) return inArm.map(({ status }) => MARKS[status]).join("");
        return `${inArm.filter(({ status }) => status === "passed").length} of ${inArm.length} passed`;
      }),
    ]);
  const title = "Each repetition: ✓ passed, ✗ failed, ? lost or excluded, · not run";
  return { title, head: ["Case", ...arms.map(({ name }) => name)], rows, more: cases - rows.length };
}
