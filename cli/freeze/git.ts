import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** Git's output. When it fails, the error has its `stderr`. */
export async function runGit(folder: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)("git", ["-C", folder, ...args], { maxBuffer: 1024 ** 3 })).stdout;
}

/** Git's output, or undefined when it fails. */
export function tryGit(folder: string, ...args: string[]): Promise<string | undefined> {
  return runGit(folder, ...args).catch(() => undefined);
}
