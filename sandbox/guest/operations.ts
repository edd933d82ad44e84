import { createReadStream, rmSync, statSync } from "node:fs";
import type { Duplex } from "node:stream";
import { Channel } from "../frames.ts";
import { type Member, packFolders, packMembers, unpack } from "./archives.ts";
import type { Commands, Launch } from "./commands.ts";
import { digestFolder } from "./digest-folder.ts";
import type { Exchange, GuestSettings, Listening } from "./exchange.ts";
import { forgetUnpacked } from "./fingerprint.ts";
import { forward } from "./forward.ts";
import { limitHit } from "./limit-hit.ts";
import { AFRESH, lookUpOnce } from "./look-up.ts";
import { trackWorkspace } from "./track-workspace.ts";

/** The arguments of each thing that the worker can ask. Paths are absolute, but for those of `packChanges`. */
export interface Arguments {
  run: Launch & { leavesFiles?: boolean };
  forward: Listening;
  readFile: { path: string; maxBytes: number };
  unpack: { place: string };
  remove: { paths: string[] };
  snapshot: null;
  digest: null;
  changes: null;
  packChanges: { paths: string[] };
  packFolders: { folders: Member[] };
  halt: { folders: string[]; cgroup: boolean };
}

export type Operations = {
  [Name in keyof Arguments]: (args: Arguments[Name], exchange: Exchange) => unknown;
};

async function readFile({ path, maxBytes }: Arguments["readFile"], { send }: Exchange): Promise<boolean> {
  try {
    if (!statSync(path).isFile()) return false;
  } catch {
    return false;
  }
  if (maxBytes === 0) return true;
  for await (const chunk of createReadStream(path, { end: maxBytes - 1 })) await send(Channel.data, chunk);
  return true;
}

export function createOperations(
  { workspace, overlay }: GuestSettings,
  commands: Commands,
  openStream: () => Duplex,
  closing: Promise<void>,
): Operations {
  let files = lookUpOnce();
  const tracker = trackWorkspace(workspace, overlay, () => files);

  function forgetFiles(): void {
    if (files !== AFRESH) files = lookUpOnce();
  }

  return {
    run(launch, exchange) {
      if (launch.leavesFiles) return commands.run(launch, exchange);
      forgetUnpacked();
      files = AFRESH;
      return commands.run(launch, exchange);
    },
    forward: (where) => forward(where, openStream, closing),
    readFile,
    unpack: ({ place }, { input }) => unpack(place, input).finally(forgetFiles),
    remove({ paths }) {
      forgetFiles();
      for (const path of paths) rmSync(path, { recursive: true, force: true });
    },
    snapshot: tracker.snapshot,
    digest: () => digestFolder(workspace, overlay, files),
    changes: tracker.changes,
    packChanges: ({ paths }, exchange) =>
      packMembers(
        paths.map((name) => ({ name, path: `${workspace}/${name}` })),
        exchange,
        files,
      ),
    packFolders: ({ folders }, exchange) => packFolders(folders, exchange),
    async halt(where) {
      // First, since a sandbox that is full of processes no longer is once they are killed.
      const limit = limitHit(where);
      await commands.killAll();
      files = lookUpOnce();
      return limit;
    },
  };
}
