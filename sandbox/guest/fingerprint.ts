import { createHash } from "node:crypto";
import { closeSync, openSync, readlinkSync, readSync, type Stats } from "node:fs";

/** File times move in ticks, so a file that changed this lately could change again with the same times. */
const TICK_MS = 20;
/** A larger file cannot be exported anyway, and a sparse one could take hours to read. */
const MAX_HASHED_BYTES = 2 * 1024 ** 3;

const CHUNK_BYTES = 256 * 1024;

const hashes = new Map<string, { stamp: string; hash: string }>();

const unpacked = new Map<string, { size: number; mtime: number; hash: string }>();

/** Spares the snapshot from reading a file again, which takes three system calls, each dear under gVisor. */
export function noteUnpacked(path: string, size: number, mtime: Date, hash: string): void {
  unpacked.set(path, { size, mtime: mtime.getTime(), hash });
}

/** A modification time can be set back, so the notes are dropped before any command that may write. */
export function forgetUnpacked(): void {
  unpacked.clear();
}

function hashFile(path: string, { size, mtimeMs }: Stats): string {
  const note = unpacked.get(path);
  if (note?.size === size && note.mtime === mtimeMs) return note.hash;
  const hash = createHash("sha256");
  const chunk = Buffer.allocUnsafe(Math.min(size, CHUNK_BYTES));
  const fd = openSync(path, "r");
  try {
    for (let total = 0, count = 1; total < size && count > 0; total += count) {
      count = readSync(fd, chunk);
      hash.update(chunk.subarray(0, count));
    }
  } finally {
    closeSync(fd);
  }
  return hash.digest("hex");
}

/** Equal for symlinks with one target, and for files with the same bytes and executable bit. */
export function fingerprint(path: string, stats: Stats): string {
  if (stats.isSymbolicLink()) return `link ${readlinkSync(path)}`;
  const stamp = `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
  let known = hashes.get(path);
  if (known?.stamp !== stamp) {
    const settled = Date.now() - stats.ctimeMs > TICK_MS;
    known = { stamp, hash: stats.size > MAX_HASHED_BYTES ? stamp : hashFile(path, stats) };
    if (settled) hashes.set(path, known);
  }
  return `${stats.mode & 0o100 ? "program" : "file"} ${known.hash}`;
}
