import type { Leases } from "../../shared/client/leases.ts";
import type { Hash } from "../../shared/hash.ts";
import { Tree } from "../../shared/manifest/tree.ts";
import { type BlobRef, SMALL_BLOB_BYTES } from "../../shared/protocol/blob-batch.ts";
import type { LeaseKey } from "../../shared/protocol/leases.ts";
import type { BlobCache } from "./blob-cache.ts";
import { type Entry, type Files, NO_FILES, type RegularFile } from "./files.ts";

export interface TreeSource {
  cache: BlobCache;
  project: string;
  leases: Pick<Leases, "getBlob" | "getBlobs">;
  lease: LeaseKey;
  persist<T>(call: () => Promise<T>): Promise<T>;
}

/** Gives a frozen tree's files, with their content already in the cache. */
export type ReadTree = (hash: Hash | undefined) => Promise<Files>;

export function treeReader({ cache, project, leases, lease, persist }: TreeSource): ReadTree {
  const trees = new Map<Hash, Promise<Files>>();

  const download = (hash: Hash): Promise<void> =>
    persist(async () => cache.write(project, hash, await leases.getBlob(lease, hash)));

  async function downloadMissing(blobs: BlobRef[]): Promise<void> {
    const missing = new Map(
      blobs.filter(({ hash }) => !cache.has(project, hash)).map((blob) => [blob.hash, blob]),
    );
    for await (const { hash, content } of leases.getBlobs(lease, missing.values())) {
      await cache.write(project, hash, content instanceof Uint8Array ? [content] : content);
    }
  }

  /** Other trials may push a blob out of the cache at any time, so a miss is never final. */
  async function bytesOf(hash: Hash): Promise<Uint8Array> {
    for (;;) {
      const bytes = cache.read(project, hash);
      if (bytes) return bytes;
      await download(hash);
    }
  }

  async function open({ hash, size }: BlobRef): ReturnType<RegularFile["open"]> {
    if (size <= SMALL_BLOB_BYTES) return bytesOf(hash);
    if (!cache.has(project, hash)) await download(hash);
    return cache.stream(project, hash);
  }

  async function load(hash: Hash): Promise<Files> {
    const { entries } = Tree.parse(JSON.parse(new TextDecoder().decode(await bytesOf(hash))));
    const files = entries.filter((entry) => entry.type === "file");
    await persist(() => cache.inTurn(project, hash, () => downloadMissing(files)));
    return new Map<string, Entry>(
      entries.map((entry) => [
        entry.path,
        entry.type === "file" ? { ...entry, open: () => open(entry) } : entry,
      ]),
    );
  }

  return async (hash) => {
    if (!hash) return NO_FILES;
    const files = trees.get(hash) ?? load(hash);
    trees.set(hash, files);
    return files;
  };
}
