import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { type FileHandle, open, unlink } from "node:fs/promises";
import { join } from "node:path";
import type { Job } from "./sandbox.ts";

const MEMORY_BYTES = 1024 ** 2;

/** A job's tar, read to its end, because the box must be told its size first. */
export interface SizedTar {
  size: number;
  read(): AsyncGenerator<Uint8Array>;
  close(): Promise<void>;
}

/** Holds the start in memory, and any more in a file that has no name, so that it cannot be left behind. */
export async function sizedTar({ tar, signal }: Job, folder: string): Promise<SizedTar> {
  const head: Uint8Array[] = [];
  let rest: FileHandle | undefined;
  let size = 0;
  try {
    for await (const chunk of tar instanceof Uint8Array ? [tar] : (tar ?? [])) {
      signal?.throwIfAborted();
      size += chunk.length;
      if (size > MEMORY_BYTES && !rest) {
        const path = join(folder, `spool-${randomUUID()}`);
        rest = await open(path, "wx+", 0o600);
        await unlink(path);
      }
      // A trip to the thread pool for each piece costs more than writing it.
      if (rest) writeFileSync(rest.fd, chunk);
      else head.push(chunk);
    }
  } catch (error) {
    await rest?.close();
    signal?.throwIfAborted();
    throw error;
  }
  return {
    size,
    async *read() {
      yield Buffer.concat(head);
      if (rest) yield* rest.createReadStream({ start: 0, autoClose: false });
    },
    close: async () => rest?.close(),
  };
}
