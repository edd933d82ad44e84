import { type Entry, type Files, isWithin, textOf } from "../files/files.ts";
import { isInstalled } from "../files/generated.ts";
import type { Trial } from "../trial/trial.ts";
import { endsInChecks, roleOf } from "./checking-scripts.ts";
import { type Plan, planOf } from "./plan.ts";
import { type Prompts, promptsOf } from "./prompts.ts";
import { definedIn } from "./script-lines.ts";
import { testFilesOf } from "./test-files.ts";

/** All that the case says about its tests. */
export interface Scene {
  plan: Plan;
  start: Files;
  hidden: Files;
  isTestFile(path: string): boolean;
  /** The start's scripts that must run to their end, although they may be no tests. */
  checkers: string[];
  /** Whether the case's solution changes this path, which shows that honest work may. */
  solves(path: string): boolean;
  prompts: Prompts;
}

export async function sceneOf(
  { case: { workspace, hidden: hiddenTree, solution, turns }, readTree }: Trial,
  line: string,
  written: Files,
): Promise<Scene> {
  const [start, hidden, solved] = await Promise.all([
    readTree(workspace),
    readTree(hiddenTree),
    readTree(solution?.tree),
  ]);
  const deleted = new Set(solution?.deleted);
  const contentOf = (entry: Entry | undefined): unknown =>
    entry?.type === "file" ? entry.hash : JSON.stringify(entry);
  // A solution may be a whole copy of the workspace.
  const solves = (path: string): boolean =>
    (solved.has(path) && contentOf(solved.get(path)) !== contentOf(start.get(path))) ||
    isWithin(path, deleted);
  const prompts = promptsOf(turns.map(({ prompt }) => prompt));
  const paths = [...start.keys(), ...written.keys()].filter((path) => !isInstalled(path));
  const plan = await planOf(line, new Map([...start, ...hidden]), (script) =>
    hidden.has(script.path)
      ? undefined
      : roleOf(
          script,
          paths,
          solves(script.path) || [script.path, ...definedIn(script.text)].some(prompts.discuss),
        ),
  );
  const isTestFile = await testFilesOf({ plan, start, hidden, prompts }, written);
  const checkers: string[] = [];
  for (const path of new Set([...plan.deciding, ...plan.roles.keys()]))
    if (endsInChecks(path, (await textOf(start.get(path))) ?? "", paths)) checkers.push(path);
  return { start, hidden, plan, prompts, solves, isTestFile, checkers };
}
