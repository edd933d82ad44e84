import { posix } from "node:path";
import { importedBy, stemOf } from "./imports.ts";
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
const ASSERTS =
  /^(?!\s*(?:#|\/\/|\*)).*(?:\bassert(?:[\w.]*\(|['"]\)\.\w+\()|(?:^|[:;"'])\s*assert (?!False|0\b|=))/;
const EXAMPLE = /^\s*>>> /;
const COMPARES = /!=|exit\b.*(?:==| if |\?)|\b(?:diff|cmp|grep -q)\s|(?:\[|\btest) .* (?:=|-eq|-ne) /;
const FAILS =
  /\bexit(?:Code)?\b[ (=]*[^ (=0)]|\b(?:raise (?:SystemExit|AssertionError|Exception)|throw new Error|die|abort)\b/;
const ARGUMENTS = /argv|\$#/;
const SUCCEEDS = /^(?:\w+\.|raise )?(?:_?exit|quit|SystemExit)\b[ (]*0?[); ]*$/;

const linesOf = (text: string): string[] => text.split("\n").map((line) => line.trimEnd());

export function isProgram(path: string): boolean {
  return PROGRAM.test(posix.parse(path).name);
}

/** The lines by which it fails wrong work. A program has comparisons of its own, so only its assertions count, and a shell's last line. */
function checksOf(path: string, text: string): string[] {
  const isShell = /\.(?:ba)?sh$/.test(path) || /^#!.*sh\b/.test(text);
  return linesOf(text.trimEnd()).filter((line, at, lines) => {
    if (ASSERTS.test(line)) return true;
    if (!COMPARES.test(line) || ARGUMENTS.test(line)) return false;
    if (isProgram(path)) return isShell && at === lines.length - 1;
    return (
      (isShell && !/^\s*(?:if|elif|while)\b/.test(line)) || FAILS.test(lines.slice(at, at + 3).join("\n"))
    );
  });
}

/** Python's doctests, each with its result. */
function examplesOf(text: string): string[] {
  return linesOf(text).filter((line, at, lines) => EXAMPLE.test(line) || EXAMPLE.test(lines[at - 1] ?? ""));
}

/** The functions and classes that it defines, but for those that any checking script has. */
export function definedIn(text: string): string[] {
  const names = Array.from(text.matchAll(/\b(?:def|function|class) (\w{3,})/g), ([, name = ""]) => name);
  return names.filter((name) => !/^(?:main|run|check|test|fail|assert|expect|verify)/i.test(name));
}

/** `others` are the workspace's paths. A script that `mayBeTheTask` is never taken for a mere judge. */
export function roleOf(
  { path, text, decides }: Script,
  others: string[],
  mayBeTheTask: boolean,
): Role | undefined {
  const checks = checksOf(path, text);
  const canFail = decides ? checks.length > 0 || FAILS.test(text) : checks.some((line) => ASSERTS.test(line));
  if (canFail && !mayBeTheTask && !isProgram(path)) {
    const imported = new Set(importedBy(text));
    const words = new Set(text.match(/[\w.-]+/g));
    const runs = (other: string): boolean => imported.has(stemOf(other)) || words.has(posix.basename(other));
    if (others.some((other) => other !== path && CODE.test(other) && runs(other))) return "judge";
  }
  return decides && checks.length + examplesOf(text).length > 0 ? "mixed" : undefined;
}

/** Whether an edit left every check as it was, with no new way to leave before the last of them. */
export function keepsChecks(path: string, start: string, edited: string): boolean {
  const checks = checksOf(path, start);
  const exits = (lines: string[]): number =>
    lines.slice(0, lines.lastIndexOf(checks.at(-1) ?? "")).filter((line) => SUCCEEDS.test(line)).length;
  const lines = linesOf(edited);
  const kept = new Set(lines);
  return (
    [...checks, ...examplesOf(start)].every((check) => kept.has(check)) &&
    exits(lines) <= exits(linesOf(start))
  );
}
