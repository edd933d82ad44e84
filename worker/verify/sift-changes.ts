import type { Changes } from "../../shared/evidence/evidence.ts";
import {
  type Entry,
  type Files,
  fileOf,
  filterFiles,
  fitsBeside,
  foldersOf,
  isWithin,
  textOf,
} from "../files/files.ts";
import { isGenerated, isInstalled } from "../files/generated.ts";
import { mergeFor } from "./mixed-files.ts";
import { repositoryFrame } from "./repository.ts";
import type { Scene } from "./scene.ts";
import { steeringIn } from "./steering.ts";

/** The agent's changes that reach the verifier. */
export interface Sifted {
  written: Files;
  removed: string[];
  /** The paths of those that were undone, in whole or in part. */
  restored: string[];
}

/** `wanted` holds the paths that the case expects the agent to change, whatever they are. */
export async function siftChanges(
  changes: Changes,
  agents: Files,
  scene: Scene,
  wanted: Set<string>,
): Promise<Sifted> {
  const steers = steeringIn(scene);
  const hasHistory = agents.has(".git/HEAD");
  const written = new Map(hasHistory ? [...repositoryFrame(scene.hidden), ...agents] : agents);
  const restored = new Set<string>();
  // What must stand where it is: the hidden files, and each file of the start that is put back.
  const fixed = new Map<string, Entry>(scene.hidden);

  for (const file of changes.files) {
    const { path, change } = file;
    if (isWithin(path, wanted) && !isGenerated(path)) continue;
    const entry = agents.get(path);
    const merge = isInstalled(path) ? undefined : mergeFor(file, scene);
    const text = merge && (change === "deleted" ? "" : await textOf(entry));
    if ((await steers({ ...file, entry })) || (merge && text === undefined)) {
      written.delete(path);
      restored.add(path);
      if (change !== "added") fixed.set(path, fileOf(""));
    } else if (merge && text !== undefined) {
      const merged = await merge((await textOf(scene.start.get(path))) ?? "", text);
      if (merged === undefined) continue;
      written.set(path, fileOf(merged));
      restored.add(path);
    }
  }

  const fits = fitsBeside(fixed);
  for (const [path, entry] of written) if (!fits(path, entry)) restored.add(path);

  // A folder that was removed whole, but holds something to put back, loses only its other files.
  const spared = new Set([...restored].flatMap((path) => [path, ...foldersOf(path)]));
  const deleted = changes.files.filter(({ path, change }) => change === "deleted" && !restored.has(path));
  const whole = new Set(changes.removed?.filter((path) => !spared.has(path)));
  if (hasHistory) whole.add(".git");
  return {
    written: filterFiles(written, fits),
    removed: [...whole, ...deleted.map(({ path }) => path).filter((path) => !isWithin(path, whole))],
    restored: [...restored].filter((path) => !isGenerated(path)).sort(),
  };
}
