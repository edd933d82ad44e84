import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { Readable } from "node:stream";
import {
  type Digest,
  type Entry,
  type FileSource,
  lazyStream,
  streamOf,
} from "../../shared/experiment/files/file-source.ts";
import { folderOf, nameOf } from "../../shared/experiment/files/paths.ts";
import { Place } from "../../shared/experiment/reading/place.ts";
import type { Revision } from "../../shared/experiment/request.ts";
import { fetchCommit } from "./baseline-commit.ts";
import { GitObjects } from "./git-objects.ts";

/** A larger file is streamed by a process of its own. */
const BUFFERED_BYTES = 4 * 1024 ** 2;
const LFS_POINTER = "version https://git-lfs.github.com/spec/";

type Listing = Map<string, Entry & { id: string }>;

/** A repository's commits as file sources. What commits share is read and hashed once. */
export class Repository {
  readonly #objects: GitObjects;
  readonly #revisions = new Map<string, Revision>();
  readonly #trees = new Map<string, Listing>();
  readonly #digests = new Map<string, Digest>();

  constructor(folder: string) {
    this.#objects = new GitObjects(folder);
  }

  /** Fetches the commit if this checkout lacks it. */
  async at(ref: string): Promise<Revision | undefined> {
    const known = this.#revisions.get(ref);
    if (known) return known;
    const { folder } = this.#objects;
    const commit = (await this.#objects.read(`${ref}^{commit}`))?.id ?? (await fetchCommit(folder, ref));
    if (!commit) return undefined;
    const revision = {
      commit,
      source: this.#source(commit, /^[0-9a-f]{40}/.test(ref) ? commit.slice(0, 10) : ref),
    };
    this.#revisions.set(ref, revision);
    return revision;
  }

  async #content(name: string, take: (chunk: Buffer) => void): Promise<{ id: string; size: number }> {
    const found = await this.#objects.read(name, take);
    if (!found)
      throw new Place(this.#objects.folder).error(
        `git lacks the object ${name}`,
        "Run `git fetch`, or clone the repository again.",
      );
    return found;
  }

  async #bytes(name: string): Promise<{ id: string; bytes: Buffer }> {
    const chunks: Buffer[] = [];
    const { id } = await this.#content(name, (chunk) => chunks.push(chunk));
    return { id, bytes: Buffer.concat(chunks) };
  }

  async #entry(mode: string, id: string): Promise<Entry> {
    if (mode === "40000") return { type: "folder" };
    if (mode === "120000") return { type: "symlink", target: (await this.#bytes(id)).bytes.toString() };
    if (mode === "160000") return { type: "other", what: "a submodule" };
    return { type: "file", executable: mode === "100755" };
  }

  /** Each entry of a tree object is "MODE NAME", a zero byte, and the raw id. */
  async #tree(name: string): Promise<Listing> {
    const known = this.#trees.get(name);
    if (known) return known;
    const { id: own, bytes } = await this.#bytes(name);
    const listing: Listing = new Map();
    for (let start = 0; start < bytes.length; ) {
      const space = bytes.indexOf(" ", start);
      const zero = bytes.indexOf(0, space);
      const end = zero + 1 + own.length / 2;
      const id = bytes.toString("hex", zero + 1, end);
      listing.set(bytes.toString("utf8", space + 1, zero), {
        ...(await this.#entry(bytes.toString("latin1", start, space), id)),
        id,
      });
      start = end;
    }
    this.#trees.set(name, listing);
    return listing;
  }

  async #digest(id: string, shown: string): Promise<Digest> {
    const known = this.#digests.get(id);
    if (known) return known;
    const hash = createHash("sha256");
    let start = "";
    const { size } = await this.#content(id, (chunk) => {
      if (start.length < LFS_POINTER.length) start += chunk.toString("latin1", 0, LFS_POINTER.length);
      hash.update(chunk);
    });
    if (start.startsWith(LFS_POINTER)) {
      throw new Place(shown).error(
        "this file is in Git LFS, which is not read by ref",
        "Commit it as an ordinary file, or use a folder of the working tree.",
      );
    }
    const digest = { hash: hash.digest("hex"), size };
    this.#digests.set(id, digest);
    return digest;
  }

  async #open(id: string, shown: string): Promise<ReadableStream<Uint8Array>> {
    if ((await this.#digest(id, shown)).size <= BUFFERED_BYTES)
      return streamOf((await this.#bytes(id)).bytes);
    const { stdout } = spawn("git", ["-C", this.#objects.folder, "cat-file", "blob", id], {
      stdio: ["ignore", "pipe", "ignore"],
    });
    return Readable.toWeb(stdout, { strategy: { highWaterMark: 2 } }) as ReadableStream<Uint8Array>;
  }

  #source(commit: string, label: string): FileSource {
    const listings = new Map<string, Listing>();
    const list = async (folder: string): Promise<Listing> => {
      const listing =
        listings.get(folder) ?? (await this.#tree(folder === "" ? `${commit}^{tree}` : await idOf(folder)));
      listings.set(folder, listing);
      return listing;
    };
    const stat = async (path: string): Promise<(Entry & { id: string }) | undefined> =>
      (await list(folderOf(path))).get(nameOf(path));
    const idOf = async (path: string): Promise<string> => (await stat(path))?.id ?? `${commit}:${path}`;
    const show = (path: string): string => `${label}:${path}`;
    return {
      rootName: `the repository at ${label}`,
      show,
      stat,
      list,
      digest: async (path) => this.#digest(await idOf(path), show(path)),
      open: (path) => lazyStream(async () => this.#open(await idOf(path), show(path))),
      ignoresNothing: true,
    };
  }
}
