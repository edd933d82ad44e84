import type { Experiment } from "../results/experiment.ts";
import type { Trial } from "../results/trial.ts";
import type { ReportOptions, TrialPages } from "./formats.ts";
import { plainText } from "./plain-text.ts";
import { describeSpend, labelsOf, pageAddress, standingOf, whyNotPassed } from "./wording.ts";

type Mark = "failure" | "error" | "skipped" | null;

interface TestCase {
  name: string;
  seconds?: number;
  mark: Mark;
  message: string;
  output?: string;
}

type Totals = Record<NonNullable<Mark> | "tests" | "seconds", number>;

const CLOSE_SUITE = "  </testsuite>\n";

const MARKS: Record<string, Mark> = { pass: null, fail: "failure", invalid: "error" };

function markOf(outcome: string): Mark {
  return MARKS[outcome] === undefined ? "skipped" : MARKS[outcome];
}

function xml(text: string): string {
  return plainText(text).replace(/[&<>"\n\t]/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

/** CI servers go red on any failure or error, so there is one only when the verdict is `fail` or `invalid`. */
export async function* renderJunit(
  result: Experiment,
  pages: TrialPages,
  { baseUrl }: ReportOptions,
): AsyncGenerator<string> {
  const standing = standingOf(result);
  const labels = labelsOf(result);
  const decisive = (outcome: string): Mark =>
    outcome === "fail" && standing !== "fail" ? "skipped" : markOf(outcome);
  const verdict: TestCase[] = [
    {
      name: "verdict",
      mark: markOf(standing),
      message: [standing, ...result.reasons].join("\n"),
      output: [
        standing,
        ...labels,
        ...(result.baseline_ref?.loosened ?? []),
        ...result.notes,
        describeSpend(result),
      ].join("\n"),
    },
    ...result.gates.map((gate) => ({
      name: `${gate.arm}: ${gate.rule}`,
      mark: decisive(gate.outcome),
      message: gate.reason,
    })),
    ...result.budgets
      .filter(({ gated }) => gated)
      .map(({ arm, key, outcome, reason }) => ({
        name: `${arm}: ${key}`,
        mark: decisive(outcome),
        message: reason,
      })),
  ];
  const broken = [...result.gates, ...result.budgets.filter(({ gated }) => gated)];
  const failedArms = new Set(broken.filter(({ outcome }) => outcome === "fail").map(({ arm }) => arm));
  const testCase = (trial: Trial): TestCase => {
    const { status } = trial;
    let mark: Mark = status === "passed" ? null : "skipped";
    if (status === "failed" && (standing === "invalid" || (standing === "fail" && failedArms.has(trial.arm))))
      mark = "failure";
    if ((status === "lost" || status === "excluded") && standing === "invalid") mark = "error";
    const link = baseUrl ? [pageAddress(baseUrl, "trials", trial.id)] : [];
    return {
      name: `${trial.case} #${trial.repetition}`,
      seconds: (trial.duration_ms ?? 0) / 1000,
      mark,
      message: mark ? [status, whyNotPassed(trial)].filter(Boolean).join(": ") : "",
      output: mark ? [...link, trial.answer].join("\n") : "",
    };
  };
  // The totals come first in the file, so the trials are read twice.
  const byArm = new Map(result.arms.map(({ name }) => [name, totalsOf([])]));
  const all = totalsOf(verdict);
  for await (const page of pages()) {
    for (const trial of page) {
      const test = [testCase(trial)];
      totalsOf(test, all);
      totalsOf(test, byArm.get(trial.arm));
    }
  }
  const properties = Object.entries({
    experiment: result.id,
    verdict: standing,
    scripted: result.scripted,
    model_judged: result.model_judged,
  }).map(([name, value]) => `<property name="${name}" value="${xml(String(value))}"/>`);
  const openSuite = (name: string, totals: Totals): string =>
    `  <testsuite name="${xml(name)}" ${attributesOf(totals)}>\n    <properties>${properties.join("")}</properties>\n`;

  yield `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="${xml(result.name)}" ${attributesOf(all)}>\n`;
  yield openSuite(result.name, totalsOf(verdict)) + elementsOf(result.name, verdict) + CLOSE_SUITE;
  for (const [arm, totals] of byArm) {
    const name = `${result.name}.${arm}`;
    yield openSuite(name, totals);
    for await (const page of pages(arm)) yield elementsOf(name, page.map(testCase));
    yield CLOSE_SUITE;
  }
  yield "</testsuites>\n";
}

/** Adds the tests to `totals`. */
function totalsOf(
  tests: TestCase[],
  totals: Totals = { tests: 0, failure: 0, error: 0, skipped: 0, seconds: 0 },
): Totals {
  for (const { mark, seconds = 0 } of tests) {
    totals.tests++;
    totals.seconds += seconds;
    if (mark) totals[mark]++;
  }
  return totals;
}

function attributesOf({ tests, failure, error, skipped, seconds }: Totals): string {
  return `tests="${tests}" failures="${failure}" errors="${error}" skipped="${skipped}" time="${seconds.toFixed(3)}"`;
}

function elementsOf(suite: string, tests: TestCase[]): string {
  const classname = xml(suite);
  const elements = tests.map(({ name, seconds = 0, mark, message, output }) => {
    const marked = mark ? `<${mark} message="${xml(message)}">${xml(message)}</${mark}>` : "";
    const printed = output ? `<system-out>${xml(output)}</system-out>` : "";
    return `    <testcase classname="${classname}" name="${xml(name)}" time="${seconds.toFixed(3)}">${marked}${printed}</testcase>\n`;
  });
  return elements.join("");
}
