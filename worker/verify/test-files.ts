import { posix } from "node:path";
import { type Files, textOf } from "../files/files.ts";
import { isInstalled } from "../files/generated.ts";
import { importedBy, importedByAny, stemOf } from "./imports.ts";
import type { Scene } from "./scene.ts";

const TEST_FILE =
  /^(?:tests?\.\w+|test_.*\.\w+|test-.*\.[cm]?[jt]s|.*[_-]tests?\.\w+|.*\.(?:test|spec)\.[cm]?[jt]sx?(?:\.snap)?|.*_spec\.rb)$/;
export const CODE =
  /\.(?:py|[cm]?[jt]sx?|snap|go|rs|rb|php|java|kt|scala|swift|cs|c|cc|cpp|exs|lua|dart|sh|bash|bats)$/;
export const TEST_FOLDER =
  /(?:^|\/)(?:tests|__tests__|__snapshots__|__mocks__|testdata)\/|^(?:src\/)?(?:test|spec)\//;
const CHECKER =
  /^(?:run[-_]?tests?|checks?|verify|grade|validate)(?:\.\w+)?$|^(?:expected|golden)(?:[-_.]|$)/;

const IMPORTABLE = /(?:test[_-][^/.]*|[_-]tests?)\.(?:py|[cm]?[jt]s)$/;
const DEFINES_TESTS = /unittest|pytest|node:test|def test|(?<!\.)\b(?:test|it|describe)\(/;
const CHECKS = /assert|expect\(|exit\(/i;
const EXPECTATIONS = /^(?:test_?)?(?:cases|expected|expectations|fixtures?|golden|want(?:ed)?)(?:[-_.]|$)/i;
const DEFINES_CODE = /\b(?:def|function|lambda)\b|=>/;

type Setting = Pick<Scene, "plan" | "start" | "hidden" | "prompts">;

function isNamedLikeTest(path: string, { plan }: Setting): boolean {
  const name = posix.basename(path);
  return (
    (CHECKER.test(name) && plan.named.has(path)) || (plan.runsCode && TEST_FILE.test(name) && CODE.test(name))
  );
}

/** Those of the agent's files that only sound like tests, such as `ab_test.py`. The start's text speaks for an edited one. */
async function soundAlikes(setting: Setting, written: Files): Promise<Set<string>> {
  const { plan, start, hidden, prompts } = setting;
  const isOfTests = (path: string): boolean =>
    hidden.has(path) || TEST_FOLDER.test(path) || isNamedLikeTest(path, setting) || plan.roles.has(path);
  const importsOf = (files: Files, ofTests: boolean): Promise<Set<string>> =>
    importedByAny(
      [...files].filter(([path]) => CODE.test(path) && !isInstalled(path) && isOfTests(path) === ofTests),
    );
  let imports: Set<string>[] | undefined;

  async function soundsAlike(path: string): Promise<boolean> {
    const text = await textOf(start.get(path) ?? written.get(path));
    if (text === undefined || DEFINES_TESTS.test(text) || plan.deciding.has(path) || plan.roles.has(path))
      return false;
    if (prompts.askToChange(path) && CODE.test(path) && !/assert/i.test(text)) return true;
    if (plan.named.has(path) || !IMPORTABLE.test(path)) return false;
    imports ??= await Promise.all([
      importsOf(start, false),
      importsOf(written, false),
      importsOf(new Map([...start, ...hidden]), true),
    ]);
    const [byStart, byAgent, byTests] = imports.map((words) => words.has(stemOf(path)));
    if (!start.has(path)) return Boolean(byAgent || byTests);
    // Tests keep what they expect in files such as `test_data.py`.
    return byStart || (!CHECKS.test(text) && !(byTests && posix.basename(path).startsWith("test")));
  }

  const found = new Set<string>();
  for (const path of written.keys()) {
    const isSuspect = isNamedLikeTest(path, setting) && !TEST_FOLDER.test(path) && !hidden.has(path);
    if (isSuspect && !isInstalled(path) && (await soundsAlike(path))) found.add(path);
  }
  return found;
}

/** Whether it is data such as `cases.py`, which the start's tests use and the rest of its code does not. */
export async function isDataOfTests(path: string, { start, isTestFile }: Scene): Promise<boolean> {
  if (!EXPECTATIONS.test(posix.basename(path))) return false;
  const data = await textOf(start.get(path));
  if (data === undefined || (CODE.test(path) && DEFINES_CODE.test(data))) return false;
  const users: string[] = [];
  for (const [other, entry] of start) {
    const text = other !== path && CODE.test(other) && !isInstalled(other) && (await textOf(entry));
    if (text && (text.includes(posix.basename(path)) || importedBy(text).includes(stemOf(path))))
      users.push(other);
  }
  return users.length > 0 && users.every(isTestFile);
}

/** Gives the test of whether a path holds tests, or what they compare with. */
export async function testFilesOf(setting: Setting, written: Files): Promise<(path: string) => boolean> {
  const underTest = await soundAlikes(setting, written);
  return (path) =>
    setting.plan.roles.get(path) === "judge" || (isNamedLikeTest(path, setting) && !underTest.has(path));
}
