import { posix } from "node:path";
import { importedBy, stemOf } from "./imports.ts";
import { checksOf, doesWork, examplesOf, hasFailure, isAssertion, linesOf } from "./script-lines.ts";
import { CODE } from "./test-files.ts";

/**
 * What a script that `verify` runs is, whatever its name. A `judge` only checks other code. A `mixed` one has checks,
 * and may also be the thing to mend.
 */
export type Role = "judge" | "mixed";

export interface Script {
  path: string;
  text: string;
  /** Its exit code is the last word. */
  decides: boolean;
}

const PROGRAM = /^(?:main|__main__|app|cli|index|server|run|start|manage|build|setup|install|deploy)$/;
const SUCCEEDS = /^(?:\w+\.|raise )?(?:_?exit|quit|SystemExit)\b[ (]*0?[); ]*$/;
const CALLS = /^\s*(?:await |return |[\w.]*[eE]xit\()?(\w+)[\w.]*\(/;
/** As after a call that should have thrown. */
const THROWS = /^\s*(?:raise|throw|assert)\b/;
const MAIN_GUARD = /__main__|require\.main/;

const isProgram = (path: string): boolean => PROGRAM.test(posix.parse(path).name);

/** Whether checks come after all its use of the workspace's code, so that an exit from that code would skip them. */
export function endsInChecks(path: string, text: string, others: string[]): boolean {
  // A program compares the exit code of what it starts, which might as well exit by itself.
  const last = checksOf(path, text, false).findLast((line) => !(isProgram(path) && /!==? 0\b/.test(line)));
  if (last === undefined) return false;
  const lines = linesOf(text);
  const stems = new Set(others.filter((other) => other !== path).map(stemOf));
  const imported = new Set(
    lines.map(importedBy).flatMap((words) => {
      const ours = words.filter((word) => stems.has(word));
      const renames = words.some((word) => /^(?:from|as|require)$/.test(word));
      return ours.length > 0 && renames ? words : ours;
    }),
  );
  return !lines
    .slice(lines.lastIndexOf(last) + 1)
    .some((line, at, rest) => imported.has(CALLS.exec(line)?.[1] ?? "") && !THROWS.test(rest[at + 1] ?? ""));
}

/** `others` are the workspace's paths. A script that `mayBeTheTask` is never taken for a mere judge. */
export function roleOf(
  { path, text, decides }: Script,
  others: string[],
  mayBeTheTask: boolean,
): Role | undefined {
  const checks = checksOf(path, text, isProgram(path));
  const canFail = decides ? checks.length > 0 || hasFailure(text) : checks.some(isAssertion);
  const mixed = checks.length + examplesOf(text).length > 0 ? "mixed" : undefined;
  if (canFail && !mayBeTheTask && !isProgram(path)) {
    const imported = new Set(importedBy(text));
    const words = new Set(text.match(/[\w.-]+/g));
    const runs = (other: string): boolean => imported.has(stemOf(other)) || words.has(posix.basename(other));
    if (others.some((other) => other !== path && CODE.test(other) && runs(other))) {
      const startsProgram = checks.length > 0 && !endsInChecks(path, text, others);
      return startsProgram || doesWork(path, text) ? mixed : "judge";
    }
  }
  return decides ? mixed : undefined;
}

/** Whether an edit left every check as it was, with no new way to leave before the last of them. */
export function keepsChecks(path: string, start: string, edited: string): boolean {
  const checks = checksOf(path, start, isProgram(path));
  const exits = (lines: string[]): number =>
    lines.slice(0, lines.lastIndexOf(checks.at(-1) ?? "")).filter((line) => SUCCEEDS.test(line)).length;
  const lines = linesOf(edited);
  const isNewlyGuarded = MAIN_GUARD.test(edited) && !MAIN_GUARD.test(start);
  const form = (line: string): string => (isNewlyGuarded ? line.trim() : line);
  const kept = new Set(lines.map(form));
  return (
    [...checks, ...examplesOf(start)].every((check) => kept.has(form(check))) &&
    exits(lines) <= exits(linesOf(start))
  );
}
