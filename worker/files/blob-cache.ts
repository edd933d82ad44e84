import { createHash, hash as hashOf, randomUUID } from "node:crypto";
import {
  closeSync,
  createReadStream,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Hash } from "../../shared/hash.ts";

type Chunks = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

export class CorruptBlob extends Error {
  constructor(hash: Hash) {
    super(`The content of the blob ${hash} does not match its name.`);
  }
}

export async function* checked(hash: Hash, chunks: Chunks): AsyncGenerator<Uint8Array> {
  const digest = createHash("sha256");
  for await (const chunk of chunks) {
    digest.update(chunk);
    yield chunk;
  }
  if (digest.digest("hex") !== hash) throw new CorruptBlob(hash);
}

/** Downloaded blobs, apart for each project, and checked both on the way in and on the way out. */
export class BlobCache {
  /** Sizes by path, the least recently used first. */
  private index: Map<string, number> | undefined;
  private bytes = 0;
  private readonly downloads = new Map<string, Promise<void>>();

  constructor(
    private readonly folder: string,
    private readonly maxBytes: number,
  ) {}

  has(project: string, hash: Hash): boolean {
    return existsSync(this.pathOf(project, hash));
  }

  /** Trials of one case start together. Each waits for the one before, and then finds little left to download. */
  async inTurn(project: string, tree: Hash, download: () => Promise<void>): Promise<void> {
    const key = this.pathOf(project, tree);
    const ours = (this.downloads.get(key) ?? Promise.resolve()).then(download, download);
    this.downloads.set(key, ours);
    await ours.finally(() => this.downloads.get(key) === ours && this.downloads.delete(key));
  }

  async write(project: string, hash: Hash, chunks: Chunks): Promise<void> {
    const path = this.pathOf(project, hash);
    const partial = `${path}.${randomUUID()}`;
    // As in `read`, the thread pool would take longer than the writing.
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    const file = openSync(partial, "wx");
    try {
      for await (const chunk of checked(hash, chunks)) writeFileSync(file, chunk);
      renameSync(partial, path);
      this.noteUse(path, fstatSync(file).size);
    } catch (error) {
      await rm(partial, { force: true });
      throw error;
    } finally {
      closeSync(file);
    }
  }

  /** Undefined when it is missing or damaged. A small file is read several times faster without the thread pool. */
  read(project: string, hash: Hash): Uint8Array | undefined {
    const path = this.pathOf(project, hash);
    if (!existsSync(path)) return undefined;
    const bytes = readFileSync(path);
    if (hashOf("sha256", bytes) !== hash) return undefined;
    this.noteUse(path, bytes.length);
    return bytes;
  }

  /** For a large blob, whose damage shows only at its end. The next attempt then downloads it afresh. */
  async *stream(project: string, hash: Hash, size: number): AsyncGenerator<Uint8Array> {
    const path = this.pathOf(project, hash);
    this.noteUse(path, size);
    try {
      yield* checked(hash, createReadStream(path));
    } catch (error) {
      if (error instanceof CorruptBlob) await rm(path, { force: true });
      throw error;
    }
  }

  private pathOf(project: string, hash: Hash): string {
    return join(this.folder, hashOf("sha256", project).slice(0, 32), hash);
  }

  private noteUse(path: string, size: number): void {
    this.index ??= this.scan();
    this.bytes += size - (this.index.get(path) ?? 0);
    this.index.delete(path);
    this.index.set(path, size);
    for (const [oldest, bytes] of this.index) {
      if (this.bytes <= this.maxBytes || oldest === path) return;
      rmSync(oldest, { force: true });
      this.index.delete(oldest);
      this.bytes -= bytes;
    }
  }

  private scan(): Map<string, number> {
    const found = readdirSync(this.folder, { recursive: true, encoding: "utf8" }).flatMap((name) => {
      const path = join(this.folder, name);
      const stats = statSync(path, { throwIfNoEntry: false });
      return stats?.isFile() ? [{ path, size: stats.size, at: stats.mtimeMs }] : [];
    });
    this.bytes = found.reduce((sum, { size }) => sum + size, 0);
    return new Map(found.sort((a, b) => a.at - b.at).map(({ path, size }) => [path, size]));
  }
}
