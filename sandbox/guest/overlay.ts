import { readdirSync } from "node:fs";
import { join } from "node:path";

/** A copy-on-write workspace: the folder that takes its writes, and the layers below, topmost first. */
export interface Overlay {
  upper: string;
  lowers: string[];
}

export function unlessMissing<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    if (!["ENOENT", "ENOTDIR"].includes(String((error as NodeJS.ErrnoException).code))) throw error;
  }
}

/** Tells, for each name that a folder of the workspace has, whether it is still only in the layers. */
export function untouchedIn(overlay: Overlay | undefined, folder: string): (name: string) => boolean {
  if (!overlay) return () => false;
  const written = new Set(unlessMissing(() => readdirSync(join(overlay.upper, folder))));
  return (name) => !written.has(name);
}
