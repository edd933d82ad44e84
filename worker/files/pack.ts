import { Readable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { type Pack, pack } from "tar-stream";
import { addFile, chunksOf } from "../../sandbox/write-tar.ts";
import type { Files } from "./files.ts";

/** Fixed, so that equal files give equal tars; and after 1980, before which zip cannot package a file. */
const FROZEN_AT = new Date("2020-01-01T00:00:00Z");

export interface Part {
  files: Files;
  /** With its closing slash. */
  folder?: string;
  mtime?: Date;
}

async function write(tar: Pack, parts: Part[]): Promise<void> {
  for (const { files, folder = "", mtime = FROZEN_AT } of parts) {
    for (const [path, entry] of files) {
      const named = { name: folder + path, mtime };
      if (entry.type === "folder") tar.entry({ ...named, type: "directory", mode: 0o755 });
      if (entry.type === "symlink") tar.entry({ ...named, type: "symlink", linkname: entry.target });
      if (entry.type !== "file") continue;
      const header = { ...named, size: entry.size, mode: entry.executable ? 0o755 : 0o644 };
      await addFile(tar, header, await entry.open());
    }
  }
  tar.finalize();
}

async function* tarOf(parts: Part[]): AsyncGenerator<Uint8Array> {
  const tar = pack();
  write(tar, parts).catch((error: Error) => tar.destroy(error));
  for await (const chunk of chunksOf(tar)) {
    yield chunk;
    // Files are read without waiting, and other trials' model calls would be held up until the last.
    await setImmediate();
  }
}

/** Nothing is read until the tar is. */
export function packFiles(...parts: Part[]): Readable {
  return Readable.from(tarOf(parts), { objectMode: false });
}
