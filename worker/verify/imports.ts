import { posix } from "node:path";
import { type Entry, textOf } from "../files/files.ts";

/** The name by which other code imports this file. */
export function stemOf(path: string): string {
  return posix.parse(path.replace(/\/(?:__init__\.py|index\.\w+)$/, "")).name;
}

/** Every word on a line that imports, in whichever language. */
export function importedBy(text: string): string[] {
  const lines = text.split("\n").filter((line) => /\b(?:import|from|require(?:_relative)?)\b/.test(line));
  return lines.join(" ").match(/[\w-]+/g) ?? [];
}

export async function importedByAny(files: [string, Entry][]): Promise<Set<string>> {
  const words = new Set<string>();
  for (const [, entry] of files) for (const word of importedBy((await textOf(entry)) ?? "")) words.add(word);
  return words;
}
