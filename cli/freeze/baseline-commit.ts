import { randomUUID } from "node:crypto";
import { pause } from "../../shared/protocol/pause.ts";
import { runGit, tryGit } from "./git.ts";

const DEPTHS = ["--deepen=32", "--deepen=512", "--unshallow"];
/** What git says when another fetch is changing the same shallow checkout. */
const COLLISION = /shallow(\.lock| file has changed)/;
const MOST_TRIES = 20;

async function commitOf(folder: string, ref: string): Promise<string | undefined> {
  return (
    await tryGit(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`)
  )?.trim();
}

async function isShallow(folder: string): Promise<boolean> {
  return (await tryGit(folder, "rev-parse", "--is-shallow-repository"))?.trim() === "true";
}

/** A fetch from the checkout's own remote, which moves no branch. */
async function fetch(folder: string, ...args: string[]): Promise<boolean> {
  const options = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
  for (let tries = 1; ; tries++) {
    try {
      await runGit(folder, ...options, ...args);
      return true;
    } catch (error) {
      if (tries === MOST_TRIES || !COLLISION.test(String((error as { stderr?: string }).stderr)))
        return false;
      await pause(Math.random() * 100 * tries);
    }
  }
}

/** Through a ref of its own, since any other fetch in the checkout would overwrite FETCH_HEAD. */
async function fetchTip(folder: string, name: string): Promise<string | undefined> {
  const own = `refs/fairtrial/${randomUUID()}`;
  const depth = (await isShallow(folder)) ? ["--depth=1"] : [];
  await fetch(folder, ...depth, "origin", `${name.replace(/^(refs\/remotes\/)?origin\//, "")}:${own}`);
  const tip = await commitOf(folder, own);
  await tryGit(folder, "update-ref", "-d", own);
  return tip;
}

/** Fetches more and more of the history of `commits`, until `find` gives something. */
async function deepenUntil(
  folder: string,
  commits: string[],
  find: () => Promise<string | undefined>,
): Promise<string | undefined> {
  let found = await find();
  for (const depth of DEPTHS) {
    if (found || !(await isShallow(folder))) break;
    // A commit that was never pushed cannot be asked for.
    if (!(await fetch(folder, depth, "origin", ...commits))) await fetch(folder, depth, "origin");
    found = await find();
  }
  return found;
}

/** The commit that a ref names. What a shallow or single-branch checkout lacks is fetched from `origin`. */
export async function fetchCommit(folder: string, ref: string): Promise<string | undefined> {
  // A ref may come from a pull request. It must not be an option, or a refspec, which would write a branch.
  const [, name, ancestry = ""] = /^([^\s:*+^~-][^\s:*^~]*)([\^~][\^~\d]*)?$/.exec(ref) ?? [];
  if (!name) return undefined;
  const tip =
    (await commitOf(folder, name)) ??
    (await commitOf(folder, `origin/${name}`)) ??
    (await fetchTip(folder, name));
  // A short id cannot be asked for by name, but may lie in the history that is missing.
  if (!tip && !/^[0-9a-f]{4,}$/.test(name)) return undefined;
  return deepenUntil(folder, tip ? [tip] : [], () => commitOf(folder, (tip ?? name) + ancestry));
}

/** Where `head` left `ref`, in a shallow checkout too. Undefined when they share no history. */
export async function mergeBase(folder: string, ref: string, head = "HEAD"): Promise<string | undefined> {
  const base = await fetchCommit(folder, ref);
  const tip = await fetchCommit(folder, head);
  if (!base || !tip) return undefined;
  return deepenUntil(folder, [base, tip], async () =>
    (await tryGit(folder, "merge-base", base, tip))?.trim(),
  );
}
