import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Changes } from "../../shared/evidence/evidence.ts";
import { parseObject } from "./handovers.ts";
import type { Scene } from "./scene.ts";

type Table = Record<string, unknown>;

/** Gives the agent's text with the test settings of the start, or undefined when these are the same. */
type Merge = (start: string, agents: string, scripts: string[]) => Promise<string | undefined>;

/** Whether anything had to be put back. */
function putBack(start: Table, agents: Table, keys: string[][]): boolean {
  const at = (table: Table, path: string[]): unknown =>
    path.reduce<unknown>((inner, key) => Object(inner)[key], table);
  const differing = keys.filter((path) => !isDeepStrictEqual(at(start, path), at(agents, path)));
  for (const path of differing) {
    let table = agents;
    for (const key of path.slice(0, -1)) {
      table[key] = { ...Object(table[key]) };
      table = table[key] as Table;
    }
    const [last = ""] = path.slice(-1);
    if (at(start, path) === undefined) delete table[last];
    else table[last] = at(start, path);
  }
  return differing.length > 0;
}

const packageJson: Merge = async (startText, agentsText, reached) => {
  const [start, agents] = [parseObject(startText) ?? {}, parseObject(agentsText)];
  // A file that the agent broke stays broken.
  if (!agents) return undefined;
  const scripts = ["test", ...reached].filter((name) => Object(start.scripts)[name] !== undefined);
  const keys = scripts.flatMap((name) => ["pre", "", "post"].map((prefix) => ["scripts", prefix + name]));
  return putBack(start, agents, [...keys, ["jest"], ["mocha"], ["ava"]])
    ? JSON.stringify(agents, null, 2)
    : undefined;
};

function toml(...keys: string[]): Merge {
  return async (startText, agentsText) => {
    const { parse, stringify } = await import("smol-toml");
    try {
      const agents = parse(agentsText, { integersAsBigInt: true });
      const paths = keys.map((key) => key.split("."));
      const changed = putBack(parse(startText, { integersAsBigInt: true }), agents, paths);
      return changed ? stringify(agents, { numbersAsFloat: true }) : undefined;
    } catch {
      // What cannot be read here may still be read by the runner, in a way that we cannot check.
      return startText;
    }
  };
}

const setupCfg: Merge = async (start, agents) => {
  const sections = (text: string, ofRunner: boolean): string =>
    text
      .split(/^(?=\[)/m)
      .filter((section) => /^\[[^\n]*pytest/.test(section) === ofRunner)
      .join("");
  if (sections(start, true).trim() === sections(agents, true).trim()) return undefined;
  return `${sections(agents, false)}\n${sections(start, true)}`;
};

/** The agent's own module of tests stays, and the start's runs beside it. */
const rustSource: Merge = async (start, agents) => {
  const modules = start.match(/^#\[cfg\(test\)\]\s*mod \w+ \{\r?$[\s\S]*?^\}/gm) ?? [];
  const lost = modules.filter((module) => !agents.includes(module));
  if (lost.length === 0) return undefined;
  return [agents, ...lost.map((module) => module.replace(/mod (\w+)/, "mod $1_at_start"))].join("\n");
};

/** Files that honest work edits, as for a dependency, and that also configure a test runner. */
const MERGES = new Map<string, Merge>([
  ["package.json", packageJson],
  ["pyproject.toml", toml("tool.pytest", "tool.tox")],
  ["Cargo.toml", toml("test", "lib.test", "lib.doctest", "lib.harness", "package.autotests", "profile.test")],
  ["setup.cfg", setupCfg],
  ["tox.ini", setupCfg],
]);

export function mergeFor(
  { path, change }: Changes["files"][number],
  { plan, hidden }: Scene,
): ((start: string, agents: string) => Promise<string | undefined>) | undefined {
  const hasTests =
    plan.runners.has("cargo") && hidden.size === 0 && change === "modified" && path.endsWith(".rs");
  const merge = hasTests ? rustSource : plan.runsCode ? MERGES.get(posix.basename(path)) : undefined;
  return merge && ((start, agents) => merge(start, agents, [...(plan.scripts.get(path) ?? [])]));
}
