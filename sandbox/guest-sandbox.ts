import { Readable } from "node:stream";
import { z } from "zod";
import { Hash } from "../shared/hash.ts";
import type { Box, BoxPlan, Driver } from "./driver.ts";
import { exportChanges } from "./export-changes.ts";
import type { GuestLink } from "./guest-link.ts";
import { absolutePath, HOME, nameInLayer, TEMP, TOOLS, WORKSPACE } from "./places.ts";
import { runCommand } from "./run-command.ts";
import { type Sandbox, SandboxError } from "./sandbox.ts";
import { checked, tampered } from "./untrusted-replies.ts";

export interface Guest {
  box: Box;
  link: GuestLink;
  plan: BoxPlan;
  port: number;
}

export function guestSandbox({ box, link, plan, port }: Guest, { unenforced }: Driver): Sandbox {
  const { root, node, scratch, overlay } = box.layout;
  const inside = (path: string): string => root + absolutePath(path);

  return {
    paths: { workspace: inside(WORKSPACE), home: inside(HOME), node, overlay },
    toolPath: (name) => inside(`${TOOLS}/${name}`),
    run: (command) => runCommand(link, box.layout.env, command),
    changes: (maxBytes) => exportChanges(link, maxBytes),
    snapshot: async () => void (await link.call({ name: "snapshot", args: null })),
    digest: async () => checked(Hash, await link.call({ name: "digest", args: null })),
    remove: async (paths) => void (await link.call({ name: "remove", args: { paths: paths.map(inside) } })),
    unpack: async (place, input) =>
      void (await link.call({ name: "unpack", args: { place: inside(place) }, input })),

    async readFile(path, maxBytes) {
      const chunks: Buffer[] = [];
      let size = 0;
      const found = await link.call(
        { name: "readFile", args: { path: inside(path), maxBytes } },
        ({ bytes }) => {
          size += bytes.length;
          if (size > maxBytes) throw tampered("more of a file than was asked for");
          chunks.push(bytes);
        },
      );
      return found === true ? Buffer.concat(chunks) : null;
    },

    forward(onConnection) {
      link.onConnection(onConnection);
      return port;
    },

    async halt() {
      const folders = [...plan.folders.map(inside), inside(TEMP), scratch];
      const args = {
        folders: unenforced.includes("disk_bytes") ? [] : folders,
        cgroup: !unenforced.includes("processes"),
      };
      const limit = await link.call({ name: "halt", args });
      return checked(z.enum(["memory_bytes", "processes", "disk_bytes"]).nullable(), limit);
    },

    async capture() {
      const folders = plan.folders.map((folder) => ({ name: nameInLayer(folder), path: inside(folder) }));
      async function* capped(): AsyncGenerator<Buffer> {
        // Twice what the folders hold, which leaves room for the tar's headers.
        let allowance = 2 * plan.limits.disk_bytes * folders.length;
        for await (const bytes of link.data({ name: "packFolders", args: { folders } })) {
          allowance -= bytes.length;
          if (allowance < 0)
            throw new SandboxError("limit", "What was prepared is larger than the sandbox's disk.");
          yield bytes;
        }
      }
      return Readable.from(capped(), { objectMode: false });
    },

    close() {
      link.close();
      return box.remove();
    },
  };
}
