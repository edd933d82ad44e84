import { type Dirent, lstatSync, readdirSync, type Stats } from "node:fs";

/** How the guest looks at files. */
export interface LookUp {
  stat(path: string): Stats;
  list(folder: string): Dirent[];
}

export const AFRESH: LookUp = {
  stat: (path) => lstatSync(path),
  list: (folder) => readdirSync(folder, { withFileTypes: true }),
};

function remembering<T>(look: (path: string) => T): (path: string) => T {
  const seen = new Map<string, T>();
  return (path) => {
    const found = seen.get(path) ?? look(path);
    seen.set(path, found);
    return found;
  };
}

/**
 * For a time in which nothing can write. The workspace is walked twice before the agent starts and twice when it has
 * been killed, and under gVisor a walk of 5,000 files takes as long as a trial.
 */
export function lookUpOnce(): LookUp {
  return { stat: remembering(AFRESH.stat), list: remembering(AFRESH.list) };
}
