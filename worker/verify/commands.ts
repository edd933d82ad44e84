import { posix } from "node:path";
import type { Command } from "unbash";
import { WORKSPACE } from "../../sandbox/places.ts";
import { type Invocation, invocationOf } from "../behaviour/shell/programs.ts";
import type { Files } from "../files/files.ts";

const INTERPRETER = /^(?:node|tsx|ts-node|deno|bun|ruby|php|perl|lua|Rscript|(?:ba|da|z)?sh)$/;
const PYTHON_RUNNER = /^(?:unittest|pytest|doctest)$/;
/** Then the file is the work, as in `echo 5 | diff - out.txt`. */
const GIVEN_TEXT =
  /\b(?:echo|printf) [^|$`;&\n]*\| *(?:diff|cmp) |<\((?:echo|printf) [^|$`)]*\)|\b(?:diff|cmp) [^|$;&\n]*<<[^$\n]*$/m;

export function commandsIn(node: unknown): string[][] {
  if (typeof node !== "object" || node === null) return [];
  if ((node as Command).type !== "Command") return Object.values(node).flatMap(commandsIn);
  const { name, args } = node as Command;
  return name ? [[name, ...args].map((word) => (word.type === "Word" ? word.value : word.text))] : [];
}

export function pathFrom(folder: string, word: string): string {
  return posix.relative(WORKSPACE, posix.resolve(WORKSPACE, folder, word));
}

/** The files of the workspace that a command runs, as `./smoke`, `node smoke.js` or `pytest smoke.py` do. */
export function scriptsOf(words: string[], folder: string, files: Files): string[] {
  const { program, args } = invocationOf(words);
  const found = (names: string[]): string[] =>
    names.map((name) => pathFrom(folder, name)).filter((path) => files.has(path));
  const fileOfModule = (name: string): string => `${name.replaceAll(".", "/")}.py`;
  if (PYTHON_RUNNER.test(program))
    return found(args.flatMap((arg) => (arg.includes(".py") ? arg.replace(/::.*/, "") : fileOfModule(arg))));
  const names = INTERPRETER.test(program)
    ? args
    : words.filter((word) => posix.basename(word) === program && (word !== words[0] || word.includes("/")));
  return found(words.includes("-m") ? [...names, fileOfModule(program)] : names).slice(0, 1);
}

/** The file that `diff` or `cmp` holds output against, in this shell text: the one of its two that the case brings. */
export function referenceOf(
  { program, args }: Invocation,
  folder: string,
  files: Files,
  text: string,
): string | undefined {
  if ((program !== "diff" && program !== "cmp") || GIVEN_TEXT.test(text)) return undefined;
  const brought = args.map((arg) => pathFrom(folder, arg)).filter((path) => files.has(path));
  const [path] = brought;
  // One that is named twice, as in `sort list | diff - list`, is also the input.
  return path && brought.length === 1 && text.split(posix.basename(path)).length === 2 ? path : undefined;
}

/** Whether a pipe or a file takes the output of this command, which then is likely the program under test. */
export function isCaptured(words: string[], text: string): boolean {
  const rest = text.split(words.join(" "))[1] ?? "";
  return /^[^&;\n|>]*(?:\|(?!\|| ?grep .{0,9}\b(?:OK|ok|PASS|pass))|>(?! ?\/dev\/null|&))/.test(rest);
}
