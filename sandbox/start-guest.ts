import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { pack } from "tar-stream";
import { packageFile } from "../shared/package-file.ts";
import type { Box, Driver, Layout } from "./driver.ts";
import { fillLayer } from "./fill-layer.ts";
import { type GuestSettings, HOST_PORT } from "./guest/exchange.ts";
import { type GuestLink, linkToGuest } from "./guest-link.ts";
import type { LayerCache } from "./layer-cache.ts";
import { TOOLS, WORKSPACE } from "./places.ts";
import { type Layer, type LayerKey, SandboxError } from "./sandbox.ts";
import { commandLine } from "./shell.ts";

/** The name under which a sandbox is shown the layer from `makeSnapshot`. */
export const SNAPSHOT_TOOL = "guest";
/** The same in every sandbox, so that it tells an agent nothing, and far from the ports that servers default to. */
const FORWARDED_PORT = 28417;
const SNAPSHOT_FILE = "snapshot";
/**
 * The first three spare V8 work at the start that pays off only in a long, busy program. A Node that does not know
 * one of them makes no snapshot, and the guest then starts without them.
 */
const SNAPSHOT_OPTIONS = [
  "--no-sparkplug",
  "--no-short-builtin-calls",
  "--no-rehash-snapshot",
  "--snapshot-blob",
];
/** The shell makes these as empty here-documents, which takes no process. A fork of Node is dear under gVisor. */
const PIPES = [3, 4, 5, 6, 7, 8];

let guestSource: Buffer | undefined;

function readGuest(): Buffer {
  guestSource ??= readFileSync(packageFile("dist/guest.cjs"));
  return guestSource;
}

/** The line that starts the guest's Node, with `code` for its options, and the guest's settings. */
function guestLine({ root, guestNode, toolbox, scratch, overlay }: Layout, code: string[]): string {
  const pipes = root === "" ? PIPES : [];
  const settings: GuestSettings = {
    workspace: root + WORKSPACE,
    overlay,
    scratch,
    mkfifo: [...toolbox, "mkfifo"],
    pipes,
    ownsProcesses: root === "",
  };
  const line = commandLine([...guestNode, "--v8-pool-size=1", ...code, JSON.stringify(settings)]);
  return `${line}${pipes.map((fd) => ` ${fd}<<END`).join("")}${"\nEND".repeat(pipes.length)}`;
}

export async function snapshotKey(driver: Driver): Promise<LayerKey> {
  const hash = createHash("sha256").update(readGuest()).digest("hex");
  return { key: `guest ${hash} ${SNAPSHOT_OPTIONS} ${(await driver.image()).id} ${process.version}` };
}

/** A Node start-up snapshot with the guest loaded, which spares a gVisor sandbox half of its guest's work. */
export async function makeSnapshot(driver: Driver, layers: LayerCache): Promise<Layer> {
  const tar = pack();
  tar.entry({ name: "guest.cjs" }, readGuest());
  tar.finalize();
  const build = (layout: Layout): string =>
    guestLine(layout, [...SNAPSHOT_OPTIONS, SNAPSHOT_FILE, "--build-snapshot", "guest.cjs"]);
  return layers.acquire(await snapshotKey(driver), (name) =>
    fillLayer(driver, name, async () => tar as AsyncIterable<Buffer>, build),
  );
}

/** Without a snapshot, the guest's code comes first on stdin. Either way, no image depends on our version. */
export function guestScript(layout: Layout, fromSnapshot: boolean): string {
  const { root, toolbox } = layout;
  const loader = `{const b=Buffer.alloc(${readGuest().length});for(let n=0;n<b.length;)n+=fs.readSync(0,b,n,b.length-n)||process.exit(1);(0,eval)(b.toString())}`;
  const code = fromSnapshot
    ? [...SNAPSHOT_OPTIONS, `${root}${TOOLS}/${SNAPSHOT_TOOL}/${SNAPSHOT_FILE}`]
    : ["-e", loader];
  // With the variables below, which commands do not inherit, Node makes fewer system calls.
  // In a container the shell must stay as the first process, which reaps orphans. bubblewrap has its own.
  const start = toolbox.length > 0 ? "" : "exec ";
  return `unset NODE_OPTIONS LD_PRELOAD
export MALLOC_TOP_PAD_=8000000 MALLOC_ARENA_MAX=1 OPENSSL_CONF=/dev/null
${start}${guestLine(layout, code)}
exit $?`;
}

export async function startGuest(
  box: Box,
  fromSnapshot: boolean,
): Promise<{ link: GuestLink; port: number }> {
  if (!fromSnapshot) box.stdin.write(readGuest());
  const link = linkToGuest(box);
  try {
    const args = box.layout.root === "" ? { port: FORWARDED_PORT } : HOST_PORT;
    return { link, port: Number(await link.call({ name: "forward", args })) };
  } catch (cause) {
    const { fault, message } = cause as SandboxError;
    // Nothing of the agent's has run yet.
    if (fault === "crashed" || fault === "engine") {
      throw new SandboxError("engine", `The sandbox did not start. ${message}`, { cause });
    }
    throw new SandboxError("request", `The sandbox cannot start within its limits. Raise them. ${message}`, {
      cause,
    });
  }
}
