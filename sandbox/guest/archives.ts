import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { extract, type Header, type Pack, pack } from "tar-stream";
import { Channel } from "../frames.ts";
import { addFile, chunksOf, WHOLE_FILE_BYTES } from "../write-tar.ts";
import type { Exchange } from "./exchange.ts";
import { noteUnpacked } from "./fingerprint.ts";
import { AFRESH, type LookUp } from "./look-up.ts";

export interface Member {
  name: string;
  path: string;
}

/** Tries `create` first: in a fresh folder nothing is in the way, and each system call costs under gVisor. */
function replacing<T>(path: string, create: () => T): T {
  try {
    return create();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    fs.rmSync(path, { recursive: true });
    return create();
  }
}

export async function unpack(place: string, tar: AsyncIterable<Buffer>): Promise<void> {
  fs.mkdirSync(place, { recursive: true });
  const folders = new Set([place]);

  function makeFolder(path: string): void {
    if (folders.has(path)) return;
    makeFolder(dirname(path));
    if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isDirectory())
      replacing(path, () => fs.mkdirSync(path));
    folders.add(path);
  }

  const inPlace = (name: string): string => join(place, join("/", name)).replace(/(.)\/$/, "$1");

  async function write(
    { name, type, mode, linkname, mtime, size }: Header,
    content: AsyncIterable<unknown>,
  ): Promise<void> {
    const path = inPlace(name);
    if (type === "directory") return makeFolder(path);
    makeFolder(dirname(path));
    folders.delete(path);
    if (type === "symlink") return replacing(path, () => fs.symlinkSync(linkname, path));
    if (type === "link") return replacing(path, () => fs.linkSync(inPlace(linkname), path));
    const fd = replacing(path, () => fs.openSync(path, "wx", mode & 0o777));
    try {
      const hash = createHash("sha256");
      for await (const chunk of content as AsyncIterable<Buffer>) {
        fs.writeFileSync(fd, chunk);
        hash.update(chunk);
      }
      fs.futimesSync(fd, mtime, mtime);
      noteUnpacked(path, size, mtime, hash.digest("hex"));
    } finally {
      fs.closeSync(fd);
    }
  }

  const entries = extract();
  entries.on("entry", (header, content, next) => {
    content.on("error", () => {});
    write(header, content).then(() => next(), next);
  });
  await pipeline(tar, entries as unknown as NodeJS.WritableStream);
}

async function addMember(archive: Pack, { name, path }: Member, files: LookUp): Promise<void> {
  const stats = files.stat(path);
  const header = { name, mode: stats.mode & 0o777, mtime: stats.mtime };
  if (stats.isFile()) {
    const content = stats.size > WHOLE_FILE_BYTES ? fs.createReadStream(path) : fs.readFileSync(path);
    await addFile(archive, { ...header, size: stats.size }, content);
  } else if (stats.isSymbolicLink()) {
    archive.entry({ ...header, type: "symlink", linkname: fs.readlinkSync(path) });
  } else if (stats.isDirectory()) {
    archive.entry({ ...header, type: "directory" });
  }
}

export async function packMembers(
  members: Iterable<Member>,
  { send, signal }: Exchange,
  files: LookUp = AFRESH,
): Promise<void> {
  const archive = pack();
  const add = async (): Promise<void> => {
    for (const member of members) await addMember(archive, member, files);
    archive.finalize();
  };
  add().catch((error) => archive.destroy(error));
  for await (const chunk of chunksOf(archive)) {
    signal.throwIfAborted();
    await send(Channel.data, chunk);
  }
}

function* walk(folder: Member): Generator<Member> {
  for (const entry of fs.readdirSync(folder.path, { withFileTypes: true })) {
    const member = { name: `${folder.name}/${entry.name}`, path: join(folder.path, entry.name) };
    yield member;
    if (entry.isDirectory()) yield* walk(member);
  }
}

/** An empty folder leaves no entry, so that it needs no mount later. */
export function packFolders(folders: Member[], exchange: Exchange): Promise<void> {
  function* members(): Generator<Member> {
    for (const folder of folders) yield* walk(folder);
  }
  return packMembers(members(), exchange);
}
