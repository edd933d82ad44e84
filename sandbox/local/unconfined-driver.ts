import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync } from "node:fs";
import { mkdir, symlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname } from "node:path";
import type { Readable, Writable } from "node:stream";
import type { Driver, Layout } from "../driver.ts";
import { SYSTEM_PATH } from "../find-program.ts";
import type { BackendOptions } from "../open-backend.ts";
import { type Pipe, pipeSupply } from "../pipes.ts";
import { AGENT_ENV, FILLING, HOME, OURS, TEMP, TOOLS, WORKSPACE } from "../places.ts";
import { copyScript, preparedFolders, preparedPath } from "../prepared-folders.ts";
import { SandboxError } from "../sandbox.ts";
import type { FolderShelf } from "./folder-shelf.ts";
import { hostImage } from "./host-image.ts";
import { killGroup, localBox, type Started } from "./local-box.ts";
import { openScratchFolders, removeScratch } from "./scratch-folders.ts";

/** In a session of its own, so that Ctrl-C reaches the worker alone, and it has no terminal to type into. */
async function startShell(script: string, env: Layout["env"], output: Pipe): Promise<Started> {
  const shell = spawn("/bin/sh", ["-c", script], {
    // Our own script must not find its tools in the home folder, which `prepare` has filled.
    env: { ...env, PATH: SYSTEM_PATH },
    cwd: "/",
    detached: true,
    stdio: ["pipe", output.writeFd, "pipe"],
  });
  closeSync(output.writeFd);
  await once(shell, "spawn");
  const kill = (): void => killGroup(shell.pid as number);
  const ended = once(shell, "exit").then(([code]) => {
    kill();
    return { code, fromOutside: false };
  });
  return {
    stdin: shell.stdin as Writable,
    stdout: output.reader,
    stderr: shell.stderr as Readable,
    ended,
    kill,
  };
}

/** No sandbox at all: a temporary folder on the host, and a clean environment. */
export async function unconfinedDriver(
  { env, cacheFolder }: BackendOptions,
  shelf: FolderShelf,
): Promise<Driver> {
  const makeScratch = await openScratchFolders(tmpdir());
  const nextPipe = pipeSupply(["mkfifo"], cacheFolder, 32);

  return {
    isolation: "none",
    platform: { os: process.platform, arch: process.arch },
    unenforced: ["memory_bytes", "cpus", "processes", "disk_bytes"],
    shelf,
    image: hostImage,
    async launch(plan, script) {
      const place = plan.folders.find((folder) => folder !== WORKSPACE && folder !== HOME);
      if (place !== undefined) {
        throw new SandboxError(
          "request",
          `Without a sandbox, ${place} would be a folder of the host. Place the files under ~, such as ~${place}, or use a sandbox.`,
        );
      }
      const root = await makeScratch();
      const links = [
        ...Object.entries(plan.tools).map(([tool, { name }]) => ({ name, path: `${TOOLS}/${tool}` })),
        ...plan.prepared.map(({ name }, index) => ({ name, path: preparedPath(index) })),
        ...(plan.filling ? [{ name: plan.filling, path: FILLING }] : []),
      ];
      const folders = [WORKSPACE, HOME, TEMP, OURS, ...links.map(({ path }) => dirname(path))];
      await Promise.all(folders.map((folder) => mkdir(root + folder, { recursive: true })));
      await Promise.all(links.map(({ name, path }) => symlink(shelf.pathOf(name), root + path)));
      const layout: Layout = {
        root,
        env: {
          ...AGENT_ENV,
          HOME: root + HOME,
          TMPDIR: root + TEMP,
          LANG: "C.UTF-8",
          PATH: env.PATH ?? SYSTEM_PATH,
        },
        toolbox: [],
        guestNode: [process.execPath],
        node: process.execPath,
        scratch: root + OURS,
      };
      const line = copyScript(preparedFolders(plan), layout) + script(layout);
      return localBox(await startShell(line, layout.env, nextPipe()), layout, () => removeScratch(root));
    },
  };
}
