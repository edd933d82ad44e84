import { chmodSync, type Stats } from "node:fs";
import { join } from "node:path";
import type { WorkspaceChanges } from "../sandbox.ts";
import { fingerprint } from "./fingerprint.ts";
import type { LookUp } from "./look-up.ts";
import { type Overlay, surveyOverlay, type Untouched, unlessMissing } from "./overlay.ts";

export interface Differences extends Pick<WorkspaceChanges, "files" | "removed"> {
  emptyFolders: string[];
}

/** Stands for all that a layer holds at a path, so that a huge node_modules is not read unless it is written to. */
const AS_PREPARED = Symbol("as prepared");
/** In place of a fingerprint, until there is one to compare it with: a new file need not be read. */
const UNREAD = "unread";
/** A file's or symlink's fingerprint, or a folder's children. */
type Entry = string | Map<string, Entry> | typeof AS_PREPARED;

export function trackWorkspace(
  root: string,
  overlay: Overlay | undefined,
  files: () => LookUp,
): { snapshot(): void; changes(): Differences } {
  let start: Entry = new Map();

  const statOf = (path: string): Stats | undefined => unlessMissing(() => files().stat(path));

  function namesIn(folder: string): string[] {
    return files()
      .list(folder)
      .flatMap(({ name }) => (name === ".git" ? [] : name));
  }

  function readNow(path: string, readFile: typeof fingerprint, untouchedIn: Untouched): Entry | undefined {
    const full = join(root, path);
    const stats = statOf(full);
    if (!stats || !(stats.isDirectory() || stats.isFile() || stats.isSymbolicLink())) return undefined;
    // Tests of error handling leave files behind that their own owner may not read.
    const readable = stats.isDirectory() ? 0o500 : 0o400;
    if ((stats.mode & readable) !== readable) chmodSync(full, stats.mode | readable);
    if (!stats.isDirectory()) return readFile(full, stats);
    const isUntouched = untouchedIn(path);
    const children = new Map<string, Entry>();
    for (const name of namesIn(full)) {
      const child = isUntouched(name) ? AS_PREPARED : readNow(join(path, name), readFile, untouchedIn);
      if (child) children.set(name, child);
    }
    return children;
  }

  function readAll(readFile: typeof fingerprint): Entry {
    return readNow("", readFile, surveyOverlay(root, overlay, files())) ?? new Map();
  }

  function readPrepared(path: string): Exclude<Entry, symbol> | undefined {
    let children: Map<string, Entry> | undefined;
    for (const lower of overlay?.lowers ?? []) {
      const full = join(lower, path);
      const stats = statOf(full);
      if (!stats) continue;
      if (!stats.isDirectory()) return children ?? fingerprint(full, stats);
      children ??= new Map();
      for (const name of namesIn(full)) children.set(name, AS_PREPARED);
    }
    return children;
  }

  function compare(path: string, was: Entry | undefined, is: Entry | undefined, found: Differences): void {
    if (was === is) return;
    const [before, after] = [was, is].map((entry) => (entry === AS_PREPARED ? readPrepared(path) : entry));
    if (before === after) return;
    if (typeof before === "string" && after === UNREAD) {
      const full = join(root, path);
      if (before === fingerprint(full, files().stat(full))) return;
    }
    if (before !== undefined && typeof before !== typeof after) {
      const last = found.removed.at(-1);
      if (last === undefined || !path.startsWith(`${last}/`)) found.removed.push(path);
    }
    if (typeof after === "string") {
      found.files.push({ path, change: typeof before === "string" ? "modified" : "added" });
    } else if (typeof before === "string") {
      found.files.push({ path, change: "deleted" });
    }
    const [old, now] = [before, after].map((entry) => (entry instanceof Map ? entry : undefined));
    if (now?.size === 0 && old?.size !== 0 && path !== "") found.emptyFolders.push(path);
    for (const name of new Set([...(old?.keys() ?? []), ...(now?.keys() ?? [])])) {
      compare(join(path, name), old?.get(name), now?.get(name), found);
    }
  }

  return {
    snapshot() {
      start = readAll(fingerprint);
    },
    changes() {
      const found: Differences = { files: [], removed: [], emptyFolders: [] };
      compare(
        "",
        start,
        readAll(() => UNREAD),
        found,
      );
      return found;
    },
  };
}
