import { Readable } from "node:stream";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import { type Entry, type Files, fileOf, filterFiles, NO_FILES, textOf } from "../files/files.ts";
import { AgentFailed } from "../trial/endings.ts";
import type { Trial } from "../trial/trial.ts";

/** Tests that look only at `changes` are shown them against the start, whether or not the agent committed them. */
type GitUse = "changes" | "history" | undefined;

/** With an author, so that the agent and the tests can commit. */
export const GIT_SETTINGS = "[user]\nname = Developer\nemail = developer@example.com\n";

const LARGEST_HISTORY_MIB = 128;
/** Never its settings or hooks, with which git would run or hide whatever the agent likes. */
const HISTORY =
  /^\.git\/(?:HEAD|index|packed-refs|objects\/(?:[0-9a-f]{2}|pack)\/\w[\w.-]*|refs(?:\/[^./][^/]*)+)$/;
const COMMENT = /^[ \t]*(?:#|\/\/|\/?\*).*/gm;

/** As a shell line, or as a list of arguments. */
function calls(text: string, subcommands: string): boolean {
  return new RegExp(`\\bgit(?:["',\\s[]+-\\S+(?: [^\\s-]\\S*)??){0,3}["',\\s[]+(?:${subcommands})\\b`).test(
    text,
  );
}

async function findGitUse({ case: { verify, hidden, turns, repository }, readTree }: Trial): Promise<GitUse> {
  const asksToCommit = turns.some(({ prompt }) => /\bcommit/i.test(prompt));
  let text = verify?.run ?? "";
  if (repository || asksToCommit) {
    for (const entry of (await readTree(hidden)).values()) {
      const content = await textOf(entry);
      if (content?.includes("git")) text += `\n${content.replace(COMMENT, "")}`;
    }
  }
  const ofHistory =
    "log|show|branch|tag|describe|rev-list|cat-file|merge-base|symbolic-ref|for-each-ref|ls-tree";
  if (calls(text, `${ofHistory}|rev-parse.{0,20}HEAD|diff.{0,40}(?:HEAD(?=[~^])|--cached|--staged)`))
    return "history";
  if (asksToCommit && calls(text, "status")) return "history";
  const inLine = calls(verify?.run ?? "", "[a-z-]+");
  return inLine || calls(text, "diff|status|ls-files|grep|rev-parse") ? "changes" : undefined;
}

/** What a case's tests ask of git. */
export async function gitUseOf(trial: Trial): Promise<GitUse> {
  if (!trial.case.verify) return undefined;
  return trial.memory.once(`git:${trial.case.name}`, () => findGitUse(trial));
}

/** The agent's commits, refs and index, for tests that read them. */
export async function exportHistory(trial: Trial, sandbox: Sandbox): Promise<Files> {
  if ((await gitUseOf(trial)) !== "history") return NO_FILES;
  const chunks: Buffer[] = [];
  const { end } = await sandbox.run({
    run: "[ -f .git/HEAD ] && tar -cf - .git",
    maxOutputBytes: LARGEST_HISTORY_MIB * 2 ** 20,
    onStdout: (chunk) => chunks.push(chunk),
  });
  if (end === "output_limit")
    throw new AgentFailed("limit", `The workspace's repository is over ${LARGEST_HISTORY_MIB} MiB.`);
  if (chunks.length === 0) return NO_FILES;
  const all = await trial.spool.read(Readable.from(chunks));
  return filterFiles(all, (path, { type }) => type === "file" && HISTORY.test(path));
}

/** What makes an exported history a repository again, in which the hidden files do not show as the agent's. */
export function repositoryFrame(hidden: Files): Files {
  const excluded = [...hidden.keys()].map((path) => `/${path}\n`);
  return new Map<string, Entry>([
    [".git/config", fileOf(GIT_SETTINGS)],
    [".git/objects", { type: "folder" }],
    [".git/refs", { type: "folder" }],
    [".git/info/exclude", fileOf(`${excluded.join("")}__pycache__\n`)],
  ]);
}
