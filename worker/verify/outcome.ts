import type { JobResult } from "../../sandbox/sandbox.ts";
import type { Verification } from "../../shared/evidence/evidence.ts";
import { listNames } from "../../shared/results/format.ts";
import { lastLine, startOf } from "../excerpts.ts";
import type { Plan, Runner } from "./plan.ts";
import type { Testimony } from "./witness/witness.ts";

/** How each runner prints the number of tests that passed. Python's and go's come from the witness. */
const SUMMARIES: Partial<Record<Runner, RegExp>> = {
  node: /^[#ℹ] pass (\d+)$/gm,
  vitest: /^ {1,9}Tests {2}(?:\d+ failed \| )?(\d+) passed/gm,
  jest: /^Tests: {1,9}(?:\d+ \w+, ){0,4}(\d+) passed/gm,
  cargo: /^test result: \w+\. (\d+) passed/gm,
};
const FAILURE_SUMMARY = /^(?:[#ℹ] fail [1-9]| {0,9}Tests:? {1,9}\d+ failed)/m;
const PYTHON_SUMMARY = /^Ran (\d+) tests? in |^=* ?(\d+) passed/gm;

/** Ways in which a script starts Python without the witness. Only its output is then left to go by. */
const LOSES_WITNESS = /python[\d.]* -[A-Za-z]*[IES]|\benv -i\b/;
/** A line with one of these may be looking for tests that fail. */
const WEIGHS_FAILURE = /!|\|\||\$\?|\b(?:if|grep|exit|until|while)\b/;

export interface Observed {
  line: string;
  timeoutMs: number;
  plan: Plan;
  result: JobResult;
  output: string;
  testimony: Testimony;
}

function testsPassed({ line, plan, output, testimony }: Observed): number | null {
  if (plan.runners.size === 0) return testimony.passed;
  const patterns = [...plan.runners].flatMap((runner) => SUMMARIES[runner] ?? []);
  const hookless = LOSES_WITNESS.test(plan.text) || plan.text.replace(line, "").includes("PYTHONPATH");
  if (testimony.passed === null && hookless) patterns.push(PYTHON_SUMMARY);
  const counts = patterns.flatMap((pattern) =>
    Array.from(output.matchAll(pattern), ([, a, b]) => Number(a ?? b)),
  );
  // Some reporters of `node --test` print no summary.
  const printed = counts.length > 0 ? counts.reduce((sum, count) => sum + count) : testimony.files;
  return Math.min(printed + (testimony.passed ?? 0), Number.MAX_SAFE_INTEGER);
}

/** Tests may run other tests that are meant to fail, so a failure counts only where the exit code can hide it. */
function hidesFailure({ line, plan, output, testimony }: Observed): boolean {
  if (WEIGHS_FAILURE.test(plan.text)) return false;
  if (testimony.failedScripts.some((path) => !path.startsWith("-") && plan.named.has(path))) return true;
  const counted = testimony.passed !== null;
  if (counted && !(plan.runners.size > 0 && /[|;\n]/.test(line.trim()))) return false;
  const isOfNode = (["node", "vitest", "jest"] as const).some((runner) => plan.runners.has(runner));
  return testimony.failed || (isOfNode && FAILURE_SUMMARY.test(output));
}

function causeOf(observed: Observed, tests: number | null): string | null {
  const { timeoutMs, result, output, testimony } = observed;
  if (result.end === "timeout") return `they ran past their timeout of ${timeoutMs / 1000} s`;
  if (result.end === "output_limit") return "they passed their limit of output";
  if (result.end === "out_of_memory") return "they ran out of memory";
  if (result.end === "unpack_failed") return `the workspace could not be unpacked: ${lastLine(output)}`;
  if (result.exitCode !== 0)
    return [`exit code ${result.exitCode}`, lastLine(output)].filter(Boolean).join(": ");
  if (testimony.problem) return startOf(testimony.problem, 300);
  if (hidesFailure(observed)) return "a test failed, although the command exited with code 0";
  return tests === 0 ? "no test was reported to have passed" : null;
}

/** `undone` are the start's files whose edits were put back, which a failure names in case one was the task. */
export function outcomeOf(
  observed: Observed,
  undone: string[],
): Pick<Verification, "passed" | "cause" | "tests_reported"> {
  const tests = testsPassed(observed);
  const cause = causeOf(observed, tests);
  const note = undone.length > 0 ? ` (with the edits to ${listNames(undone)} undone)` : "";
  return { passed: cause === null, cause: cause && cause + note, tests_reported: tests };
}
