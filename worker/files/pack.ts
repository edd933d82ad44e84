import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { type Pack, pack } from "tar-stream";
import type { Files } from "./files.ts";

/** Fixed, so that equal files give equal tars; and after 1980, before which zip cannot package a file. */
const FROZEN_AT = new Date("2020-01-01T00:00:00Z");

const CHUNK_BYTES = 64 * 1024;

export interface Part {
  files: Files;
  /** With its closing slash. */
  folder?: string;
  mtime?: Date;
}

/** Several times faster than a pipeline for each file. It resolves once the tar has room for more. */
function addWhole(tar: Pack, header: Parameters<Pack["entry"]>[0], content: Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => {
    tar.entry(header, content, (error) => (error ? reject(error) : resolve()));
  });
}

async function write(tar: Pack, parts: Part[]): Promise<void> {
  for (const { files, folder = "", mtime = FROZEN_AT } of parts) {
    for (const [path, entry] of files) {
      const named = { name: folder + path, mtime };
      if (entry.type === "folder") tar.entry({ ...named, type: "directory", mode: 0o755 });
      if (entry.type === "symlink") tar.entry({ ...named, type: "symlink", linkname: entry.target });
      if (entry.type !== "file") continue;
      const content = await entry.open();
      const header = { ...named, size: entry.size, mode: entry.executable ? 0o755 : 0o644 };
      if (content instanceof Uint8Array) await addWhole(tar, header, content);
      else await pipeline(content, tar.entry(header));
    }
  }
  tar.finalize();
}

async function* chunksOf(parts: Part[]): AsyncGenerator<Uint8Array> {
  const tar = pack();
  write(tar, parts).catch((error: Error) => tar.destroy(error));
  // Each file is three pieces, and each piece would cost the reader a system call or a frame.
  const pieces: Uint8Array[] = [];
  let size = 0;
  for await (const piece of tar as AsyncIterable<Uint8Array>) {
    pieces.push(piece);
    size += piece.length;
    if (size < CHUNK_BYTES) continue;
    yield Buffer.concat(pieces.splice(0));
    size = 0;
  }
  yield Buffer.concat(pieces);
}

/** Nothing is read until the tar is. */
export function packFiles(...parts: Part[]): Readable {
  return Readable.from(chunksOf(parts), { objectMode: false });
}
