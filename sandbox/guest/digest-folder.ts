import { createHash } from "node:crypto";
import { type Dirent, readFileSync } from "node:fs";
import ignore, { type Ignore } from "ignore";
import { fingerprint } from "./fingerprint.ts";
import { AFRESH, type LookUp } from "./look-up.ts";
import { type Overlay, surveyOverlay } from "./overlay.ts";

/** What running tests, installing or committing writes. */
const BY_PRODUCTS = new Set([
  ".cache",
  ".coverage",
  ".git",
  ".gradle",
  ".hypothesis",
  ".mypy_cache",
  ".nox",
  ".nyc_output",
  ".pytest_cache",
  ".ruff_cache",
  ".tox",
  ".venv",
  "__pycache__",
  "node_modules",
  "venv",
]);

/** The rules of one .gitignore, and the length of its folder's path. */
type Rules = { patterns: Ignore; start: number };

function isIgnored(path: string, rules: Rules[]): boolean {
  for (const { patterns, start } of rules) {
    const { ignored, unignored } = patterns.test(path.slice(start));
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** Where a path's content is now, unless it is gone, and where the layers have it, topmost first. */
interface Sides {
  now?: string;
  prepared: string[];
}

const pathOf = ({ parentPath, name }: Dirent): string => `${parentPath}/${name}`;
const markedName = (entry: Dirent): string => (entry.isDirectory() ? `${entry.name}/` : entry.name);
const isSource = (entry: Dirent): boolean =>
  !BY_PRODUCTS.has(entry.name) && (entry.isFile() || entry.isDirectory() || entry.isSymbolicLink());

/** By name, which for a folder ends in a slash. */
function pairUp(now: Dirent[], prepared: Dirent[]): [string, Sides][] {
  const pairs = new Map<string, Sides>(
    now.filter(isSource).map((entry) => [markedName(entry), { now: pathOf(entry), prepared: [] }]),
  );
  for (const entry of prepared.filter(isSource)) {
    const sides = pairs.get(markedName(entry)) ?? { prepared: [] };
    sides.prepared.push(pathOf(entry));
    pairs.set(markedName(entry), sides);
  }
  return [...pairs].sort(([a], [b]) => (a < b ? -1 : 1));
}

/**
 * A hash of a folder's source files: what git ignores and what tools leave behind do not change it. Over layers it
 * covers only how the files differ from theirs, so nothing is read that was not written to.
 */
export function digestFolder(root: string, overlay?: Overlay, files: LookUp = AFRESH): string {
  const hash = createHash("sha256");
  const untouchedIn = surveyOverlay(root, overlay, files);
  const fingerprintOf = (path: string): string => fingerprint(path, files.stat(path));

  function addFile(path: string, { now, prepared: [prepared] }: Sides): void {
    const content = now ? fingerprintOf(now) : "gone";
    if (!now || !prepared || content !== fingerprintOf(prepared)) hash.update(`${path}\0${content}\0`);
  }

  function addFolder(folder: string, sides: Sides, outer: Rules[]): void {
    const now = sides.now ? files.list(sides.now) : [];
    const prepared = sides.prepared.flatMap((path) => files.list(path));
    const find = (name: string): Dirent | undefined =>
      (sides.now ? now : prepared).find((entry) => entry.name === name && entry.isFile());
    // Tools such as Cargo and virtualenv mark the folders that they make.
    if (folder !== "" && (find("CACHEDIR.TAG") || find("pyvenv.cfg"))) return;
    const rules = [...outer];
    const gitignore = find(".gitignore");
    if (gitignore) {
      const text = readFileSync(pathOf(gitignore), "utf8");
      rules.unshift({
        patterns: ignore({ ignorecase: false, allowRelativePaths: true }).add(text),
        start: folder.length,
      });
    }
    const isUntouched = untouchedIn(folder);
    for (const [name, child] of pairUp(now, prepared)) {
      const path = folder + name;
      if ((child.now && isUntouched(name.replace("/", ""))) || isIgnored(path, rules)) continue;
      try {
        if (name.endsWith("/")) addFolder(path, child, rules);
        else addFile(path, child);
      } catch {
        // The agent is still running: it can remove or lock a file between two of our calls.
        hash.update(`${path}\0unreadable\0`);
      }
    }
  }

  addFolder("", { now: root, prepared: overlay?.lowers ?? [] }, []);
  return hash.digest("hex");
}
