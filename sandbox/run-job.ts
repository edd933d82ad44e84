import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { pack } from "tar-stream";
import type { Box, Layout } from "./driver.ts";
import { absolutePath, WORKSPACE } from "./places.ts";
import { DEFAULT_OUTPUT_BYTES } from "./run-command.ts";
import { type Job, type JobResult, SandboxError } from "./sandbox.ts";
import { commandLine, quote } from "./shell.ts";
import type { SizedTar } from "./sized-tar.ts";
import { untilAborted } from "./until-aborted.ts";

const UNPACK_TIMEOUT_MS = 10 * 60_000;
/** The first byte of the output, written before any untrusted code has run. */
const UNPACKED = "+";
const NOT_UNPACKED = "!";

const TAR_BLOCK_BYTES = 512;
const TAR_END_BYTES = 2 * TAR_BLOCK_BYTES;
const LARGEST_READ_BYTES = 1024 ** 2;

function commandFile({ scratch }: Layout): string {
  return `${scratch}/.command`;
}

/**
 * The job comes on stdin, so that the box can be started before the job is known: a line of sizes, the paths to
 * remove, and a tar. The command is in the tar, because a shell reads a pipe one byte at a time. Stdin then stays
 * open, and its end kills the box. BusyBox's shell has these tools built in.
 */
export function jobScript(layout: Layout): string {
  const { root, bulkTar = "tar" } = layout;
  // `head` may read ahead of what it passes on, and `dd` does not.
  const take = (size: string, count: string): string =>
    `dd bs=${size} count=${count} iflag=fullblock 2>/dev/null`;
  return `read -r removals size count || exit
unpack() {
  if [ "$removals" -gt 0 ]; then ${take("$removals", "1")} | xargs -0 rm -rf -- || return; fi
  if [ "$count" -gt 1 ]; then set -- ${bulkTar}; else set -- tar; fi
  ${take("$size", "$count")} | "$@" -xof - --no-same-permissions -C ${quote(root || "/")}
}
unpack >&2 && cd ${quote(root + WORKSPACE)} || { printf ${NOT_UNPACKED}; exit 1; }
exec 2>&1 3<&0
printf ${UNPACKED}
{ while read -r _; do :; done <&3; while :; do kill -9 ${root === "" ? "-1" : "0"}; done; } >/dev/null 2>&1 &
. ${quote(commandFile(layout))}`;
}

/** For the box's own shell, which outlives whatever the command does to its. Each process is dear under gVisor. */
function commandScript(job: Job, { root, env }: Layout, marker: string): string {
  const paths = Object.entries(job.pathEnv ?? {}).map(([name, path]) => [name, root + absolutePath(path)]);
  const variables = [["PATH", env.PATH], ...paths].map(([name, value]) => `${name}=${value}`);
  const run = `(export ${commandLine(variables)};exec /bin/sh -c ${quote(job.run)}) </dev/null 3<&-`;
  const file = job.collect && quote(root + absolutePath(job.collect));
  const collect = file ? `echo ${marker}; [ -f ${file} ] && [ -s ${file} ] && cat ${file};` : "";
  // The braces have it read to its end first: the command could write to the rest.
  return `{ ${run}; status=$?; ${collect} exit $status; }`;
}

/** The start of a tar, with no end. */
async function commandEntry(job: Job, layout: Layout, marker: string): Promise<Buffer> {
  const archive = pack();
  archive.entry(
    { name: commandFile(layout).slice(layout.root.length + 1) },
    commandScript(job, layout, marker),
  );
  archive.finalize();
  return Buffer.concat(await Readable.from(archive as AsyncIterable<Buffer>).toArray()).subarray(
    0,
    -TAR_END_BYTES,
  );
}

async function* jobInput(
  job: Job,
  layout: Layout,
  tar: SizedTar,
  marker: string,
): AsyncGenerator<Uint8Array> {
  const command = await commandEntry(job, layout, marker);
  const { size } = tar;
  const removals = (job.remove ?? []).map((path) => `${layout.root}${absolutePath(path)}\0`).join("");
  // `dd` takes pieces of one size, so zeros fill the last.
  const least = command.length + Math.max(size, TAR_END_BYTES);
  const count = Math.ceil(least / LARGEST_READ_BYTES);
  const piece = Math.ceil(least / count / TAR_BLOCK_BYTES) * TAR_BLOCK_BYTES;
  yield Buffer.concat([
    Buffer.from(`${Buffer.byteLength(removals)} ${piece} ${count}\n${removals}`),
    command,
  ]);
  yield* tar.read();
  yield Buffer.alloc(piece * count - command.length - size);
}

export async function runJob(box: Box, job: Job, tar: SizedTar): Promise<JobResult> {
  const stop = new AbortController();
  const signal = job.signal ? AbortSignal.any([job.signal, stop.signal]) : stop.signal;
  let timer = setTimeout(() => stop.abort("unpack_failed"), UNPACK_TIMEOUT_MS);
  let startedAt: number | undefined;
  let room = job.maxOutputBytes ?? DEFAULT_OUTPUT_BYTES;
  const output: Buffer[] = [];
  const marker = randomUUID();

  box.stdout.on("data", (chunk: Buffer) => {
    let bytes = chunk;
    if (output.length === 0 && chunk.toString("latin1", 0, 1) === UNPACKED) {
      bytes = chunk.subarray(1);
      startedAt = performance.now();
      clearTimeout(timer);
      timer = setTimeout(() => stop.abort("timeout"), job.timeoutMs);
    }
    if (stop.signal.aborted) return;
    output.push(Buffer.from(bytes.subarray(0, room)));
    room -= bytes.length;
    if (room < 0) stop.abort("output_limit");
  });
  const drained = once(box.stdout, "close").catch(() => {});
  // If the box ends before it has read all of this, its exit says why.
  pipeline(jobInput(job, box.layout, tar, marker), box.stdin, { end: false }).catch(() => {});

  const exitCode = await untilAborted(
    drained.then(() => box.exitCode),
    signal,
  ).catch(() => undefined);
  clearTimeout(timer);
  job.signal?.throwIfAborted();
  const durationMs = startedAt === undefined ? 0 : performance.now() - startedAt;
  const [printed = "", collected] = Buffer.concat(output).toString().split(`${marker}\n`);
  const result = (end: JobResult["end"], code: number | null = null): JobResult => ({
    end,
    exitCode: code,
    output: printed,
    collected,
    durationMs,
  });
  if (exitCode === undefined || stop.signal.aborted) return result(stop.signal.reason);

  const cause =
    exitCode === null || exitCode > 128 || startedAt === undefined ? await box.diagnose() : undefined;
  if (cause?.fault === "engine") throw cause;
  if (cause?.fault === "out_of_memory") return result("out_of_memory");
  if (startedAt !== undefined) return result("exited", exitCode);
  if (output.length > 0) return { ...result("unpack_failed"), output: box.stderr() };
  throw new SandboxError("engine", `The sandbox did not start (exit code ${exitCode}): ${box.stderr()}`);
}
