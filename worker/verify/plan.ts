import { parse } from "unbash";
import { alwaysSucceeds, type Invocation, invocationOf, mayWrite } from "../behaviour/shell/programs.ts";
import { isTestCommand } from "../behaviour/shell/test-commands.ts";
import { type Files, textOf } from "../files/files.ts";
import type { Role, Script } from "./checking-scripts.ts";
import { commandsIn, isCaptured, pathFrom, referenceOf, scriptsOf } from "./commands.ts";
import { handoverOf } from "./handovers.ts";

export type Runner = "unittest" | "pytest" | "node" | "vitest" | "jest" | "go" | "cargo";

/** What a `verify` line runs, followed through package scripts, Makefiles and shell scripts. */
export interface Plan {
  runners: Set<Runner>;
  /** False for a line that only looks at files, as with grep and diff. */
  runsCode: boolean;
  /** The Makefiles and shell scripts on the way to a test. */
  files: Set<string>;
  /** The package scripts on that way, by the path of their package.json. */
  scripts: Map<string, Set<string>>;
  /** The scripts that it runs and that check something, whatever their names. */
  roles: Map<string, Role>;
  /** The scripts whose exit code is the last word. */
  deciding: Set<string>;
  /** The files that output is compared with. */
  references: Set<string>;
  /** Some runner that we cannot see may be at work. */
  isOpaque: boolean;
  /** Every path that a command names. */
  named: Set<string>;
  /** All the shell text that was followed. */
  text: string;
}

const COMPARISON = /\b(?:diff|cmp)\s/;

function runnerOf(invocation: Invocation): Runner | undefined {
  const { program, args } = invocation;
  if (!isTestCommand(invocation)) return undefined;
  if (program === "node" || program === "tsx") return args.includes("--test") ? "node" : undefined;
  if (program === "cargo") return args.includes("nextest") ? undefined : program;
  return (["unittest", "pytest", "vitest", "jest", "go"] as const).find(
    (runner) => runner === program.replace("py.", "py"),
  );
}

/** `files` is the start with the hidden files over it. */
export async function planOf(
  line: string,
  files: Files,
  roleOf: (script: Script) => Role | undefined,
): Promise<Plan> {
  const plan: Plan = {
    runners: new Set(),
    runsCode: /\$\(|`|<\(/.test(line),
    files: new Set(),
    scripts: new Map(),
    roles: new Map(),
    deciding: new Set(),
    references: new Set(),
    isOpaque: false,
    named: new Set(),
    text: "",
  };
  const followed = new Map<string, boolean>();

  async function runsChecks(
    words: string[],
    folder: string,
    text: string,
    decides: boolean,
  ): Promise<boolean> {
    const paths = scriptsOf(words, folder, files);
    if (paths.length === 0 || (!decides && isCaptured(words, text))) return false;
    for (const path of paths) {
      if (decides) plan.deciding.add(path);
      const role = roleOf({ path, text: (await textOf(files.get(path))) ?? "", decides });
      if (role) plan.roles.set(path, role);
    }
    return paths.some((path) => plan.roles.has(path));
  }

  /** Whether the line leads to tests. All that is run on behalf of a test command is on the way to them. */
  async function follow(text: string, start: string, forTests: boolean, isLast: boolean): Promise<boolean> {
    const key = `${start}\0${text}`;
    if (followed.has(key)) return followed.get(key) ?? false;
    followed.set(key, false);
    plan.text += `${text}\n`;
    let folder = start;
    const commands = commandsIn(parse(text));
    const last = commands.findLast((words) => words[0] !== "exit" && !alwaysSucceeds(invocationOf(words)));
    for (const words of commands) {
      const invocation = invocationOf(words);
      if (invocation.program === "cd") folder = pathFrom(folder, invocation.args[0] ?? "");
      for (const word of words) plan.named.add(pathFrom(folder, word));
      const runner = runnerOf(invocation);
      plan.runsCode ||= mayWrite(invocation);
      if (runner) plan.runners.add(runner);
      const reference = referenceOf(invocation, folder, files, text);
      if (reference) plan.references.add(reference);
      const decides = isLast && words === last;
      const next = await handoverOf(words, folder, files);
      const lines = next?.lines.filter((each) => each.trim() !== "") ?? [];
      let tests = isTestCommand(invocation);
      plan.isOpaque ||= tests && !runner && lines.length === 0;
      const isRecipe = next?.script !== undefined || invocation.program === "make";
      const compares = isRecipe && decides && COMPARISON.test(lines.at(-1) ?? "");
      const checks = await runsChecks(words, folder, text, decides);
      for (const each of lines) {
        const ends = decides && each === lines.at(-1);
        tests = (await follow(each, next?.folder ?? folder, tests || forTests, ends)) || tests;
      }
      tests ||= compares;
      if (tests || checks) followed.set(key, true);
      if (!next?.file || !(tests || (forTests && next.script))) continue;
      if (next.script)
        plan.scripts.set(next.file, (plan.scripts.get(next.file) ?? new Set()).add(next.script));
      else plan.files.add(next.file);
    }
    return followed.get(key) ?? false;
  }

  await follow(line, "", false, true);
  plan.isOpaque ||= plan.runners.size === 0;
  return plan;
}
