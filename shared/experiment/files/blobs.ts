import { canonicalJson, type Hash, hashBytes } from "../../hash.ts";
import type { TreeEntry } from "../../manifest/tree.ts";
import type { Place } from "../reading/place.ts";
import type { FrozenBlob } from "../request.ts";
import { type FileSource, streamOf } from "./file-source.ts";
import { compareText, folderOf, upFrom } from "./paths.ts";

/** A file knows how to open itself. */
export type FileItem = Extract<TreeEntry, { type: "file" }> & Pick<FrozenBlob, "open">;

/** An entry of a tree that is being put together. */
export type Item = FileItem | Exclude<TreeEntry, { type: "file" }>;

export async function fileItem(
  source: FileSource,
  from: string,
  path: string,
  executable: boolean,
): Promise<FileItem> {
  return { type: "file", path, executable, ...(await source.digest(from)), open: () => source.open(from) };
}

export async function textItem(path: string, text: string, executable = false): Promise<Item> {
  const bytes = new TextEncoder().encode(text);
  const open = (): ReadableStream<Uint8Array> => streamOf(bytes);
  return { type: "file", path, executable, hash: await hashBytes(bytes), size: bytes.length, open };
}

export function entryOf(item: Item): TreeEntry {
  if (item.type !== "file") return item;
  const { open: _, ...entry } = item;
  return entry;
}

function listingOf(sorted: Item[]): Uint8Array<ArrayBuffer> {
  return canonicalJson({ entries: sorted.map(entryOf) });
}

/** A listing is made again when it is sent. Trees share their items, and could not share their bytes. */
function opening(sorted: Item[]): FrozenBlob["open"] {
  return () => streamOf(listingOf(sorted));
}

export class Blobs {
  readonly all = new Map<Hash, FrozenBlob>();
  /** Many cases may share one folder, which is then hashed once. */
  readonly #trees = new WeakMap<Item[], Hash>();

  /** Of two items with one path, the later wins. */
  async addTree(items: Item[], place: Place): Promise<Hash> {
    const known = this.#trees.get(items);
    if (known) return known;
    const byPath = new Map(items.map((item) => [item.path, item]));
    for (const folder of new Set(items.map(({ path }) => folderOf(path)))) {
      for (const above of upFrom(folder)) {
        if (byPath.get(above)?.type === "folder") byPath.delete(above);
        if (byPath.has(above))
          throw place.error(`${above} is both a file and a folder`, "Rename one of them.");
      }
    }
    const sorted = [...byPath.values()].sort((a, b) => compareText(a.path, b.path));
    for (const item of sorted) {
      if (item.type === "file") this.all.set(item.hash, item);
    }
    const bytes = listingOf(sorted);
    const hash = await hashBytes(bytes);
    this.all.set(hash, { size: bytes.length, open: opening(sorted) });
    this.#trees.set(items, hash);
    return hash;
  }
}
