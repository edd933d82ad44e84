import { type Dirent, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { LookUp } from "./look-up.ts";

/** A copy-on-write workspace: the folder that takes its writes, and the layers below, topmost first. */
export interface Overlay {
  upper: string;
  lowers: string[];
}

/** For a folder of the workspace: tells, for each name that it has, whether that is just as the layers have it. */
export type Untouched = (folder: string) => (name: string) => boolean;

export function unlessMissing<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    if (!["ENOENT", "ENOTDIR"].includes(String((error as NodeJS.ErrnoException).code))) throw error;
  }
}

const foldersAmong = (entries: Dirent[]): Set<string> =>
  new Set(entries.flatMap((entry) => (entry.isDirectory() ? entry.name : [])));

/** Layers never change. */
const listings = new Map<string, { names: Set<string>; folders: Set<string> }>();

/**
 * A name that the writes lack comes from the layers. But a renamed folder takes such names along, and the note that
 * says so is hidden from us. So a folder is taken for the prepared one only if it has that one's names, and they could
 * have come from no other folder that has been written to or has left its place. Any other is read in full. That leaves
 * one case unseen: a folder that was replaced by one from within it, with the very same names.
 */
export function surveyOverlay(root: string, overlay: Overlay | undefined, files: LookUp): Untouched {
  if (!overlay) return () => () => false;
  const { upper, lowers } = overlay;
  const unwritten = new Map<string, Set<string>>();
  const mayHaveMoved = new Set<string>();
  const doubted = new Set<string>();

  function prepared(folder: string): { names: Set<string>; folders: Set<string> } {
    let listing = listings.get(join(upper, folder));
    if (!listing) {
      const entries = lowers.flatMap((lower) => unlessMissing(() => files.list(join(lower, folder))) ?? []);
      listing = { names: new Set(entries.map(({ name }) => name)), folders: foldersAmong(entries) };
      listings.set(join(upper, folder), listing);
    }
    return listing;
  }

  function noteGone(folder: string): void {
    mayHaveMoved.add(folder);
    for (const name of prepared(folder).folders) noteGone(join(folder, name));
  }

  function doubt(folder: string): void {
    doubted.add(folder);
    noteGone(folder);
  }

  function couldGive(source: string, inherited: Set<string>): boolean {
    const { names } = prepared(source);
    return names.size >= inherited.size && [...inherited].every((name) => names.has(name));
  }

  function visit(folder: string): void {
    const now = files.list(join(root, folder));
    const written = new Set(readdirSync(join(upper, folder)));
    const inherited = new Set(now.flatMap(({ name }) => (written.has(name) ? [] : name)));
    unwritten.set(folder, inherited);
    const { names, folders } = prepared(folder);
    // A removal is written too, so a folder that has stayed in its place accounts for every name.
    const lacksSome = [...names].some((name) => !written.has(name) && !inherited.has(name));
    if (folder !== "." && (lacksSome || !couldGive(folder, inherited))) doubt(folder);
    const present = foldersAmong(now);
    for (const name of folders) {
      const path = join(folder, name);
      if (!present.has(name)) noteGone(path);
      else if (written.has(name)) visitWritten(path);
    }
  }

  function visitWritten(folder: string): void {
    mayHaveMoved.add(folder);
    try {
      visit(folder);
    } catch {
      // The agent has locked it, or is removing it.
      doubt(folder);
    }
  }

  function isAmbiguous([folder, inherited]: [string, Set<string>]): boolean {
    if (folder === "." || inherited.size === 0 || doubted.has(folder)) return false;
    return [...mayHaveMoved].some((other) => other !== folder && couldGive(other, inherited));
  }

  try {
    visit(".");
  } catch {
    return () => () => false;
  }
  for (let more = true; more; ) {
    const found = [...unwritten].filter(isAmbiguous);
    for (const [folder] of found) doubt(folder);
    more = found.length > 0;
  }

  const isTrusted = (folder: string): boolean =>
    folder === "." || (!doubted.has(folder) && isTrusted(dirname(folder)));
  return (given) => {
    const folder = join(given).replace(/\/$/, "");
    const names = isTrusted(folder) ? unwritten.get(folder) : undefined;
    return (name) => names?.has(name) ?? false;
  };
}
