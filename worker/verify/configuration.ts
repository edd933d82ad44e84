import { posix } from "node:path";
import { textOf } from "../files/files.ts";
import type { Scene } from "./scene.ts";

/** Each kind of file that configures a test run, with the tools that read it. */
const READERS: [file: RegExp, tools: RegExp][] = [
  [/^(?:conftest\.py|\.?pytest\.(?:ini|toml))$/, /py\.?test|\b[tn]ox\b/],
  [/^(?:tox\.ini|noxfile\.py)$/, /\b[tn]ox(?![\w.])/],
  [/^pyvenv\.cfg$/, /./],
  [/^(?:\.npmrc|\.yarnrc(?:\.yml)?|\.pnpmfile\.cjs|\.pnp\..*|bunfig\.toml)$/, /\b(?:p?np[mx]|yarn|bunx?)\b/],
  [/^node\.config\.json$/, /\bnode\b/],
  [/^(?:(?:jest|vitest)\.(?:config|setup|workspace|projects)|setupTests)\..*$/, /jest|vitest|react-scripts/],
  [/^\.mocharc.*$/, /mocha/],
  [/^go\.work$/, /\bgo\b/],
  [/^rust-toolchain(?:\.toml)?$/, /cargo|rustc/],
];

async function testsRead({ plan, hidden }: Scene, name: string): Promise<boolean> {
  const quotes = (text = ""): boolean => [`${name}"`, `${name}'`].some((quoted) => text.includes(quoted));
  if (quotes(plan.text)) return true;
  for (const entry of hidden.values()) if (quotes(await textOf(entry))) return true;
  return false;
}

/** Behind a command that we cannot follow any tool may run, unless the tests take the file for their subject. */
export async function configuresTests(path: string, scene: Scene): Promise<boolean> {
  const { plan, prompts } = scene;
  const name = posix.basename(path);
  const [, tools] = READERS.find(([file]) => file.test(name)) ?? [];
  if (!tools || prompts.askToChange(path)) return false;
  return tools.test(plan.text) || (plan.isOpaque && !(await testsRead(scene, name)));
}
