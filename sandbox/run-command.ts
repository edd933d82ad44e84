import { z } from "zod";
import { Channel } from "./frames.ts";
import type { GuestLink } from "./guest-link.ts";
import type { Command, CommandResult } from "./sandbox.ts";
import { checked } from "./untrusted-replies.ts";

export const DEFAULT_OUTPUT_BYTES = 16 * 1024 ** 2;

export async function runCommand(
  link: GuestLink,
  baseEnv: Record<string, string>,
  {
    run,
    env,
    stdin,
    leavesFiles,
    maxOutputBytes = DEFAULT_OUTPUT_BYTES,
    onStdout,
    onStderr,
    signal,
  }: Command,
): Promise<CommandResult> {
  const stdout: Buffer[] = [];
  const stderr: Buffer[] = [];
  const overflow = new AbortController();
  let room = maxOutputBytes;
  const result = (end: CommandResult["end"], exitCode: number | null): CommandResult => ({
    end,
    exitCode,
    stdout: Buffer.concat(stdout).toString(),
    stderr: Buffer.concat(stderr).toString(),
  });

  const request = {
    name: "run" as const,
    args: {
      argv: typeof run === "string" ? ["/bin/sh", "-c", run] : run,
      env: { ...baseEnv, ...env },
      leavesFiles,
    },
    input: typeof stdin === "string" ? Buffer.from(stdin) : stdin,
    signal: signal ? AbortSignal.any([signal, overflow.signal]) : overflow.signal,
  };
  try {
    const exitCode = await link.call(request, ({ kind, bytes }) => {
      const kept = bytes.subarray(0, room);
      room -= kept.length;
      (kind === Channel.data ? stdout : stderr).push(kept);
      (kind === Channel.data ? onStdout : onStderr)?.(kept);
      if (kept.length < bytes.length) overflow.abort();
    });
    return result("exited", checked(z.int(), exitCode));
  } catch (error) {
    if (overflow.signal.aborted) return result("output_limit", null);
    if (signal?.aborted) return result("aborted", null);
    throw error;
  }
}
