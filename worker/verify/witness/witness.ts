import { type Entry, type Files, fileOf } from "../../files/files.ts";
import type { Plan } from "../plan.ts";
import { CARGO_WITNESS, GO_WITNESS } from "./compiled.ts";
import { NODE_WITNESS } from "./node.ts";
import { PYTHON_WITNESS } from "./python.ts";

const CARGO_TARGETS = ["X86_64", "AARCH64"].flatMap((arch) =>
  ["GNU", "MUSL"].map((libc) => `${arch}_UNKNOWN_LINUX_${libc}`),
);

/** A plain assertion, or an exit that depends on a comparison. */
const ASSERTS = /assert|exit\(.*(?:[=!]=| if |\?)|[=!]=.*exit\(/;

/** What the hooks inside the test processes saw. Printed output plays no part in it. */
export interface Testimony {
  /** Null when no hooked runner ran. */
  passed: number | null;
  failed: boolean;
  /** The test scripts that ended in an error. */
  failedScripts: string[];
  /** How many files `node --test` ran. */
  files: number;
  problem: string | undefined;
}

/** Hooks in the test processes, which tell whether the tests really ran to their end. */
export interface Witness {
  /** To be put in a folder of their own, which $WITNESS names. */
  files: Files;
  run: string;
}

/** The file in $WITNESS to which the hooks write. */
export const RECORDS = "records";

/** `text` is what that file held, or undefined if the command was cut short. */
export function testimonyOf(text: string | undefined): Testimony {
  const records = (text ?? "problem the command was cut short").split("\n");
  const of = (kind: string): string[] =>
    records.filter((line) => line.split(" ", 1)[0] === kind).map((line) => line.slice(kind.length + 1));
  const counts = of("tests").map((line) => line.split(" ").map(Number));
  const ended = new Set(of("end"));
  const cutShort = of("begin").some((pid) => !ended.has(pid));
  return {
    passed: counts.length > 0 ? counts.reduce((sum, [passed]) => sum + (passed || 0), 0) : null,
    failed: of("failed").length > 0 || counts.some(([, failed]) => failed),
    failedScripts: of("script"),
    files: of("file").length,
    problem: of("problem")[0] ?? (cutShort ? "the process exited before the tests had ended" : undefined),
  };
}

/** `changed` is the agent's code, and `tests` the scripts whose whole run is the test. */
export function witnessOf(line: string, plan: Plan, changed: string[], tests: string[]): Witness {
  const files = new Map<string, Entry>([
    ["sitecustomize.py", fileOf(PYTHON_WITNESS)],
    ["node.cjs", fileOf(NODE_WITNESS)],
    ["changed", fileOf(changed.join("\0"))],
    // Inline code is a test when it asserts. Otherwise it may just be calling a program that exits.
    ["tests", fileOf([...tests, ...(ASSERTS.test(plan.text) ? ["-"] : [])].join("\0"))],
    [RECORDS, fileOf("")],
  ]);
  const exported = [
    'WITNESS_ROOT="$PWD"',
    `PYTHONPATH="$WITNESS\${PYTHONPATH:+:$PYTHONPATH}"`,
    'NODE_OPTIONS="--require \\"$WITNESS/node.cjs\\" $NODE_OPTIONS"',
  ];
  if (plan.runners.has("go")) {
    files.set("go", fileOf(GO_WITNESS, true));
    exported.push('GOFLAGS="-exec=$WITNESS/go $GOFLAGS"');
  }
  if (plan.runners.has("cargo")) {
    files.set("cargo", fileOf(CARGO_WITNESS, true));
    exported.push(...CARGO_TARGETS.map((target) => `CARGO_TARGET_${target}_RUNNER="$WITNESS/cargo"`));
  }
  const keepingHooks = line
    .replace(/(?<=^|[\s;&(])PYTHONPATH=/g, 'PYTHONPATH="$WITNESS":')
    .replace(/(?<=^|[\s;&(])NODE_OPTIONS=/g, 'NODE_OPTIONS="--require $WITNESS/node.cjs "');
  return { files, run: `cd -P .; export ${exported.join(" ")}; ${keepingHooks}` };
}
