import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import ignore, { type Ignore } from "ignore";
import { fingerprint } from "./fingerprint.ts";
import { AFRESH, type LookUp } from "./look-up.ts";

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

function* describe(root: string, folder: string, outer: Rules[], files: LookUp): Generator<string> {
  const entries = files.list(`${root}/${folder}`.slice(0, -1));
  const has = (name: string): boolean => entries.some((entry) => entry.name === name && entry.isFile());
  // Tools such as Cargo and virtualenv mark the folders that they make.
  if (folder !== "" && (has("CACHEDIR.TAG") || has("pyvenv.cfg"))) return;
  const rules = [...outer];
  if (has(".gitignore")) {
    const text = readFileSync(`${root}/${folder}.gitignore`, "utf8");
    rules.unshift({
      patterns: ignore({ ignorecase: false, allowRelativePaths: true }).add(text),
      start: folder.length,
    });
  }
  for (const entry of [...entries].sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = `${folder}${entry.name}${entry.isDirectory() ? "/" : ""}`;
    if (BY_PRODUCTS.has(entry.name) || isIgnored(path, rules)) continue;
    try {
      if (entry.isDirectory()) yield* describe(root, path, rules, files);
      else if (entry.isFile() || entry.isSymbolicLink()) {
        yield `${path}\0${fingerprint(`${root}/${path}`, files.stat(`${root}/${path}`))}\0`;
      }
    } catch {
      // The agent is still running: it can remove or lock a file between two of our calls.
      yield `${path}\0unreadable\0`;
    }
  }
}

/** A hash of a folder's source files: what git ignores and what tools leave behind do not change it. */
export function digestFolder(root: string, files: LookUp = AFRESH): string {
  const hash = createHash("sha256");
  for (const line of describe(root, "", [], files)) hash.update(line);
  return hash.digest("hex");
}
