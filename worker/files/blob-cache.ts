import { createHash, hash as hashOf, randomUUID } from "node:crypto";
import {
  closeSync,
  createReadStream,
  fstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Hash } from "../../shared/hash.ts";
import { DiskBudget } from "./disk-budget.ts";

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

/** False when there is no such file. */
function noteUse(path: string): boolean {
  const now = new Date();
  try {
    utimesSync(path, now, now);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    return false;
  }
}

/** Downloaded blobs, apart for each project, and checked both on the way in and on the way out. */
export class BlobCache {
  private readonly budget: DiskBudget;
  private readonly downloads = new Map<string, Promise<void>>();

  constructor(
    private readonly folder: string,
    maxBytes: number,
  ) {
    this.budget = new DiskBudget(folder, maxBytes);
  }

  /** Asking counts as a use. */
  has(project: string, hash: Hash): boolean {
    return noteUse(this.pathOf(project, hash));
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
      await this.budget.charge(path, fstatSync(file).size);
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
    if (!noteUse(path)) return undefined;
    const bytes = readFileSync(path);
    return hashOf("sha256", bytes) === hash ? bytes : undefined;
  }

  /** For a large blob, whose damage shows only at its end. The next attempt then downloads it afresh. */
  async *stream(project: string, hash: Hash): AsyncGenerator<Uint8Array> {
    const path = this.pathOf(project, hash);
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
}
