import { pipeline } from "node:stream/promises";
import type { Pack } from "tar-stream";

/** Up to this size, a file goes into a tar several times faster whole than through a pipeline. */
export const WHOLE_FILE_BYTES = 256 * 1024;

const CHUNK_BYTES = 64 * 1024;

/** Resolves once the tar has room for more. */
export function addFile(
  tar: Pack,
  header: Parameters<Pack["entry"]>[0],
  content: Uint8Array | AsyncIterable<unknown>,
): Promise<void> {
  if (!(content instanceof Uint8Array))
    return pipeline(content, tar.entry(header) as unknown as NodeJS.WritableStream);
  return new Promise((resolve, reject) => {
    tar.entry(header, content, (error) => (error ? reject(error) : resolve()));
  });
}

/** Each file is three pieces, and each piece would cost the reader a system call or a frame. */
export async function* chunksOf(tar: Pack): AsyncGenerator<Buffer> {
  const pieces: Uint8Array[] = [];
  let size = 0;
  for await (const piece of tar as AsyncIterable<Uint8Array>) {
    pieces.push(piece);
    size += piece.length;
    if (size < CHUNK_BYTES) continue;
    yield Buffer.concat(pieces.splice(0));
    size = 0;
  }
  if (size > 0) yield Buffer.concat(pieces);
}

/** `buffer` of node:stream/consumers goes through a Blob, which takes longer than all else that a small file needs. */
export async function whole(content: AsyncIterable<unknown>): Promise<Buffer> {
  const pieces: Buffer[] = [];
  for await (const piece of content) pieces.push(piece as Buffer);
  return Buffer.concat(pieces);
}
