import type { Readable, Writable } from "node:stream";
import { type Box, keepEnd, type Layout } from "../driver.ts";
import { SandboxError } from "../sandbox.ts";

/** How long a box is given to end by itself, and to kill what it started, once its stdin has closed. */
const GRACE_MS = 1000;

/** A box's first process on this host. */
export interface Started {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** `fromOutside`: a signal ended it that nothing in the box could have sent. Never rejects. */
  ended: Promise<{ code: number | null; fromOutside: boolean }>;
  kill(): void;
}

export function killGroup(leader: number): void {
  try {
    process.kill(-leader, "SIGKILL");
  } catch {
    // They have all gone.
  }
}

export function localBox(started: Started, layout: Layout, tidy: () => Promise<void>): Box {
  const { stdin, stdout, ended } = started;
  // A broken pipe means that it has ended, which `exitCode` tells.
  stdin.on("error", () => {});
  const stderr = keepEnd();
  started.stderr.on("data", stderr.add);
  let hasEnded = false;
  const exitCode = ended.then(({ code }) => {
    hasEnded = true;
    return code;
  });

  return {
    layout,
    stdin,
    stdout,
    stderr: stderr.read,
    exitCode,
    hasEnded: () => hasEnded,
    diagnose: async () =>
      hasEnded && (await ended).fromOutside
        ? new SandboxError("engine", "The sandbox was stopped from outside, by a signal.")
        : undefined,
    async remove() {
      stdin.destroy();
      const timer = setTimeout(started.kill, GRACE_MS);
      await exitCode;
      clearTimeout(timer);
      stdout.destroy();
      started.stderr.destroy();
      await tidy();
    },
  };
}
