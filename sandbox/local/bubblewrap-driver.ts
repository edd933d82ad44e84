import { execFile } from "node:child_process";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import type { Box, BoxPlan, Driver, Layout } from "../driver.ts";
import { findProgram, SYSTEM_PATH } from "../find-program.ts";
import type { BackendOptions } from "../open-backend.ts";
import { AGENT_ENV, FILLING, HOME, HOST_NAME, TEMP, TOOLS, USER_ID } from "../places.ts";
import {
  copyScript,
  type PreparedFolder,
  preparedFolders,
  preparedPath,
  WRITES,
  workspaceOverlay,
} from "../prepared-folders.ts";
import { SandboxError } from "../sandbox.ts";
import { commandLine } from "../shell.ts";
import { type FolderShelf, IS_ROOT, makeSandboxFolder } from "./folder-shelf.ts";
import { hostImage } from "./host-image.ts";
import { hostView, mountAt, NODE_FOLDER, readOnly } from "./host-view.ts";
import { openLaunchers } from "./launchers.ts";
import { localBox } from "./local-box.ts";
import { openScratchFolders, removeScratch } from "./scratch-folders.ts";

const SHARED_MEMORY = "/dev/shm";
/** Layers up to this share of the disk are copied, because a folder in one of bubblewrap's overlays cannot be renamed. */
const COPIED_SHARE = 1 / 3;
const NAMESPACES = ["ipc", "pid", "net", "uts", "cgroup-try"].map((name) => `--unshare-${name}`);
const ID = String(USER_ID);
const ENV = { ...AGENT_ENV, LANG: "C.UTF-8", PATH: `${HOME}/.local/bin:${NODE_FOLDER}:${SYSTEM_PATH}` };

/**
 * A user namespace made by root would leave the agent the owner of root's files, such as /dev/null. So root's
 * sandbox starts with the capabilities to become another user, and its first act is to do so and drop them.
 */
function identity(folders: string[]): { options: string[]; prefix: string[] } {
  if (!IS_ROOT) return { options: ["--unshare-user", "--uid", ID, "--gid", ID], prefix: [] };
  const chown = folders.length > 0 ? `chown ${ID}:${ID} ${commandLine(folders)} && ` : "";
  const drop = `setpriv --reuid ${ID} --regid ${ID} --clear-groups --inh-caps -all --bounding-set -all`;
  return {
    options: ["CHOWN", "SETUID", "SETGID", "SETPCAP"].flatMap((name) => ["--cap-add", `CAP_${name}`]),
    prefix: ["/bin/sh", "-c", `${chown}exec ${drop} "$@"`, "sh"],
  };
}

export async function bubblewrapDriver(
  { env, cacheFolder, log }: BackendOptions,
  shelf: FolderShelf,
): Promise<Driver> {
  const bwrap = process.platform === "linux" ? findProgram("bwrap", env) : undefined;
  if (!bwrap)
    throw new SandboxError(
      "engine",
      "bubblewrap is not installed. On Linux, install the package `bubblewrap`.",
    );
  const [{ stdout: help }, view, makeScratch, pipeFolder] = await Promise.all([
    promisify(execFile)(bwrap, ["--help"]),
    hostView(resolve(cacheFolder), [cacheFolder, env.HOME ?? HOME]),
    openScratchFolders(join(cacheFolder, "writes")),
    openScratchFolders(join(cacheFolder, "pipes")).then((make) => make()),
  ]);
  const canSize = help.includes("--size");
  // Our own script must not find its tools in the home folder, which `prepare` has filled.
  const start = openLaunchers(bwrap, { ...ENV, PATH: SYSTEM_PATH }, pipeFolder);
  const confined = [
    "--die-with-parent",
    // Or `kill 0` would reach bubblewrap itself, and pass for a stop from outside.
    "--new-session",
    ...NAMESPACES,
    "--hostname",
    HOST_NAME,
    "--cap-drop",
    "ALL",
    ...view,
  ];

  async function overlayOptions(
    overlaid: PreparedFolder[],
    layerPaths: string[],
    writes: string,
  ): Promise<string[]> {
    const options = readOnly(writes, WRITES);
    await makeSandboxFolder(writes);
    for (const { folder, name, layers } of overlaid) {
      const [upper, work] = [join(writes, name), join(writes, `work${name}`)];
      await Promise.all([upper, work].map(makeSandboxFolder));
      const sources = layers
        .toReversed()
        .flatMap((index) => ["--overlay-src", `${layerPaths[index]}/${name}`]);
      options.push(...mountAt(folder, ...sources, "--overlay", upper, work));
    }
    return options;
  }

  /** It takes bubblewrap 0.11, and a cache folder on a file system that the kernel will overlay. */
  async function tryOverlay(): Promise<boolean> {
    const scratch = await makeScratch();
    try {
      await makeSandboxFolder(join(scratch, "lower"));
      const overlay = await overlayOptions(
        [{ folder: HOME, name: "lower", layers: [0] }],
        [scratch],
        join(scratch, "writes"),
      );
      await promisify(execFile)(bwrap as string, [
        ...confined,
        ...identity([]).options,
        ...overlay,
        "/bin/sh",
        "-c",
        ":",
      ]);
      return true;
    } catch {
      log("This bubblewrap cannot mount overlays here, so prepared files are copied into each sandbox.");
      return false;
    } finally {
      await removeScratch(scratch);
    }
  }
  let canOverlay: Promise<boolean> | undefined;

  async function launch(plan: BoxPlan, script: (layout: Layout) => string): Promise<Box> {
    const prepared = preparedFolders(plan);
    const preparedBytes = plan.prepared.reduce((sum, { bytes }) => sum + bytes, 0);
    const isLarge = preparedBytes > plan.limits.disk_bytes * COPIED_SHARE;
    if (isLarge) canOverlay ??= tryOverlay();
    const overlaid = isLarge && (await canOverlay) ? prepared : [];
    const writes = overlaid.length > 0 ? await makeScratch() : undefined;
    const layerPaths = plan.prepared.map(({ name }) => shelf.pathOf(name));
    const fresh = plan.folders.filter((folder) => !overlaid.some((other) => other.folder === folder));
    const sizeOf = (folder: string): string[] => {
      const copied = prepared.some((other) => other.folder === folder) ? preparedBytes : 0;
      return canSize ? ["--size", String(plan.limits.disk_bytes + copied)] : [];
    };
    const { options, prefix } = identity(fresh);
    const layout: Layout = {
      root: "",
      env: ENV,
      toolbox: [],
      guestNode: [`${NODE_FOLDER}/guest`],
      node: `${NODE_FOLDER}/node`,
      scratch: SHARED_MEMORY,
      overlay: workspaceOverlay(overlaid),
    };
    const line = `${copyScript(overlaid.length > 0 ? [] : prepared, layout)}${script(layout)}`;
    const args = [
      ...[...confined, ...options, "--proc", "/proc", "--dev", "/dev"],
      ...[TEMP, SHARED_MEMORY].flatMap((folder) => ["--perms", "1777", ...sizeOf(folder), "--tmpfs", folder]),
      ...fresh.flatMap((folder) => mountAt(folder, ...sizeOf(folder), "--tmpfs")),
      ...Object.entries(plan.tools).flatMap(([tool, { name }]) =>
        readOnly(shelf.pathOf(name), `${TOOLS}/${tool}`),
      ),
      ...layerPaths.flatMap((path, index) => readOnly(path, preparedPath(index))),
      ...(writes ? await overlayOptions(overlaid, layerPaths, writes) : []),
      ...(plan.filling ? mountAt(FILLING, "--bind", shelf.pathOf(plan.filling)) : []),
      ...["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/", ...prefix, "/bin/sh", "-c", line],
    ];
    return localBox(await start(args), layout, async () => void (writes && (await removeScratch(writes))));
  }

  return {
    isolation: "namespace",
    platform: { os: process.platform, arch: process.arch },
    unenforced: ["memory_bytes", "cpus", "processes", ...(canSize ? [] : ["disk_bytes" as const])],
    shelf,
    image: hostImage,
    launch,
  };
}
