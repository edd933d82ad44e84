import { posix } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { extract, type Header, pack } from "tar-stream";
import { SandboxError } from "./sandbox.ts";
import { tampered } from "./untrusted-replies.ts";
import { addFile, chunksOf, WHOLE_FILE_BYTES, whole } from "./write-tar.ts";

export function hasAncestorIn(paths: Set<string>, path: string): boolean {
  for (let parent = posix.dirname(path); parent !== "."; parent = posix.dirname(parent)) {
    if (paths.has(parent)) return true;
  }
  return false;
}

/** Writes the guest's tar anew: exactly the given names, as files, symlinks and folders with plain headers. */
export function checkedTar(source: AsyncIterable<Buffer>, names: string[], maxBytes: number): Readable {
  const missing = new Set(names);
  const archive = pack();
  let total = 0;

  async function copy(header: Header, content: AsyncIterable<unknown>): Promise<void> {
    const { name, type, size, linkname, mtime } = header;
    if (!missing.delete(name)) throw tampered("a file that it had not listed");
    total += size;
    if (total > maxBytes) {
      throw new SandboxError(
        "limit",
        `The changes to the workspace are larger than ${maxBytes} bytes, at ${name}.`,
      );
    }
    const plain = { name, type, mode: type === "file" && !(header.mode & 0o100) ? 0o644 : 0o755, mtime };
    if (type === "file" && size >= 0) {
      await addFile(archive, { ...plain, size }, size > WHOLE_FILE_BYTES ? content : await whole(content));
    } else if (size === 0 && (type === "directory" || (type === "symlink" && linkname))) {
      archive.entry({ ...plain, linkname });
    } else {
      throw tampered("something other than a file, symlink or folder");
    }
  }

  async function* capped(): AsyncGenerator<Buffer> {
    // Room for each entry's headers, with the longest name and link target.
    let allowance = maxBytes + (names.length + 100) * 12 * 1024;
    for await (const chunk of source) {
      allowance -= chunk.length;
      if (allowance < 0) throw tampered("a tar that is mostly padding");
      yield chunk;
    }
  }

  async function* rewritten(): AsyncGenerator<Buffer> {
    const entries = extract();
    let failure: unknown;
    const fail = (error: Error): void => {
      if (error instanceof SandboxError) failure ??= error;
      archive.destroy(error);
      entries.destroy(error);
    };
    entries.on("entry", (header, content, next) => {
      content.on("error", fail);
      copy(header, content).then(() => next(), fail);
    });
    pipeline(capped, entries as unknown as NodeJS.WritableStream).then(
      () => (missing.size > 0 ? fail(tampered("fewer files than it had listed")) : archive.finalize()),
      fail,
    );
    try {
      yield* chunksOf(archive);
    } catch {
      throw failure ?? tampered("a broken tar");
    } finally {
      entries.destroy();
    }
  }

  return Readable.from(rewritten(), { objectMode: false });
}
