import { randomUUID } from "node:crypto";
import { appendFileSync, readSync } from "node:fs";
import { type FileHandle, mkdir, open, unlink } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { extract } from "tar-stream";
import { WHOLE_FILE_BYTES, whole } from "../../sandbox/write-tar.ts";
import { type Entry, type Files, fileOf, type RegularFile } from "./files.ts";

const MEMORY_BYTES = 2 * 1024 * 1024;

/**
 * Holds what an agent wrote, without unpacking it: a little in memory, and the rest end to end in one file
 * that has no name, so that not even a killed worker leaves it behind. The file is read and written in this thread,
 * because a trip to the thread pool takes longer than a small piece does.
 */
export class Spool {
  private handle: FileHandle | undefined;
  private inMemory = 0;
  private onDisk = 0;

  constructor(private readonly folder: string) {}

  async read(tar: AsyncIterable<Uint8Array>): Promise<Files> {
    const files = new Map<string, Entry>();
    const entries = extract();
    const feeding = pipeline(tar, entries);
    // The loop below meets the same error.
    feeding.catch(() => {});
    for await (const content of entries) {
      const { name, type, size = 0, mode = 0, linkname } = content.header;
      const path = name.replace(/\/$/, "");
      if (type === "file")
        files.set(path, await this.keep(content as AsyncIterable<Uint8Array>, size, (mode & 0o100) !== 0));
      else files.set(path, type === "symlink" ? { type, target: linkname ?? "" } : { type: "folder" });
      content.resume();
    }
    await feeding;
    return files;
  }

  async close(): Promise<void> {
    await this.handle?.close();
  }

  private async keep(
    content: AsyncIterable<Uint8Array>,
    size: number,
    executable: boolean,
  ): Promise<RegularFile> {
    if (this.inMemory + size <= MEMORY_BYTES) {
      this.inMemory += size;
      return fileOf(await whole(content), executable);
    }
    this.handle ??= await this.createFile();
    const { handle, onDisk: start } = this;
    // Counted as it comes, since a tar that was cut short is read again.
    for await (const chunk of content) {
      appendFileSync(handle.fd, chunk);
      this.onDisk += chunk.length;
    }
    const open: RegularFile["open"] = async () =>
      size > WHOLE_FILE_BYTES ? slice(handle, start, start + size) : piece(handle, start, size);
    return { type: "file", size, executable, open };
  }

  private async createFile(): Promise<FileHandle> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    const path = join(this.folder, randomUUID());
    const handle = await open(path, "ax+", 0o600);
    await unlink(path);
    return handle;
  }
}

function piece({ fd }: FileHandle, position: number, size: number): Uint8Array {
  const bytes = Buffer.allocUnsafe(size);
  return bytes.subarray(0, readSync(fd, bytes, 0, size, position));
}

async function* slice(handle: FileHandle, start: number, end: number): AsyncGenerator<Uint8Array> {
  for (let position = start; position < end; position += WHOLE_FILE_BYTES)
    yield piece(handle, position, Math.min(WHOLE_FILE_BYTES, end - position));
}
