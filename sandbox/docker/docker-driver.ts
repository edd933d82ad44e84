import { Readable } from "node:stream";
import type Docker from "dockerode";
import type { Box, BoxPlan, Driver, Layout, Stored } from "../driver.ts";
import { fillLayer } from "../fill-layer.ts";
import { SYSTEM_PATH } from "../find-program.ts";
import type { LayerCache } from "../layer-cache.ts";
import { AGENT_ENV, FILLING, HOST_NAME, RUNTIME, TOOLS, USER_ID } from "../places.ts";
import { copyScript, preparedFolders, preparedPath, workspaceOverlay } from "../prepared-folders.ts";
import { asEngineFault, DEFAULT_LIMITS, type Log, SandboxError } from "../sandbox.ts";
import { confinement, GVISOR_THREADS, REFUSING_FILTER, unenforcedBy, volume } from "./confinement.ts";
import type { EngineInfo } from "./connect.ts";
import { type Container, startContainer } from "./container.ts";
import { architectureOf } from "./default-image.ts";
import type { Images } from "./images.ts";
import { mountOverlays, type Overlays } from "./overlays.ts";
import type { VolumeShelf } from "./volume-shelf.ts";

/** What differs between engines and runtimes, found by trying. */
export interface Quirks {
  /** Skipping the engine's network set-up saves most of a start's time, but can leave no loopback device. */
  needsNetworkSetUp: boolean;
  /** gVisor from before 2023 refuses the call with which GNU `ls` and `stat` look at a file. */
  needsStandIns: boolean;
  /** Unless it is told otherwise, gVisor has no use for the engine's filter of system calls: it answers them itself. */
  ignoresFilter: boolean;
}

export interface Engine {
  docker: Docker;
  info: EngineInfo;
  images: Images;
  shelf: VolumeShelf;
  layers: LayerCache;
  labels: Record<string, string>;
  log: Log;
}

const GNU_TAR = "/bin/tar --blocking-factor=128";
const BUSYBOX = `${RUNTIME}/busybox`;
/** gVisor's kernel is a Go program, and this is how one exits when it cannot have another thread. */
const GO_FATAL_EXIT = 2;

export function dockerDriver(engine: Engine, runtime: string | undefined, quirks: Quirks): Driver {
  const { docker, info, images, shelf, layers, labels, log } = engine;
  const isolation = runtime ? "gvisor" : "container";
  let canOverlay = true;

  function start(
    plan: Pick<BoxPlan, "image">,
    script: string,
    host: Docker.HostConfig,
    env: Layout["env"] = {},
  ): Promise<Container> {
    return startContainer(docker, {
      Image: plan.image.id,
      Entrypoint: [BUSYBOX, "sh", "-c"],
      Cmd: [script],
      Env: Object.entries(env).map(([name, value]) => `${name}=${value}`),
      User: `${USER_ID}:${USER_ID}`,
      Hostname: HOST_NAME,
      WorkingDir: "/",
      Labels: labels,
      Healthcheck: { Test: ["NONE"] },
      // The set-up also writes /etc/hosts, without which users' images do not know `localhost`.
      NetworkDisabled: images.factsOf(plan.image).isDefault && !quirks.needsNetworkSetUp,
      HostConfig: host,
    });
  }

  /** The default image's runtime, for other images. It stays held until the back end closes. */
  async function runtimeLayer(): Promise<Stored> {
    const image = await images.resolve();
    async function* copy(): AsyncGenerator<Buffer> {
      const source = await start(
        { image },
        `${BUSYBOX} tar -cf - -C ${RUNTIME} . && read -r _`,
        confinement(info, DEFAULT_LIMITS, []),
      );
      source.stdin.write("\n");
      try {
        yield* source.stdout;
        if ((await source.exitCode) !== 0)
          throw new Error(`the runtime could not be copied: ${source.stderr()}`);
      } finally {
        await source.remove();
      }
    }
    const layer = await layers.acquire({ key: `runtime ${image.id}` }, (name) =>
      fillLayer(driver, name, async () => Readable.from(copy())),
    );
    return layers.hold(layer.id).stored;
  }

  async function launch(plan: BoxPlan, script: (layout: Layout) => string, overlay: boolean): Promise<Box> {
    const { isDefault, env: imageEnv, volumes } = images.factsOf(plan.image);
    const shown = [
      ...(isDefault ? [] : [{ stored: await runtimeLayer(), target: RUNTIME }]),
      ...Object.entries(plan.tools).map(([name, stored]) => ({ stored, target: `${TOOLS}/${name}` })),
      ...plan.prepared.map((stored, index) => ({ stored, target: preparedPath(index) })),
    ];
    const paths = await Promise.all(shown.map(({ stored }) => shelf.pathOf(stored.name)));
    const prepared = preparedFolders(plan);
    const overlaid = overlay ? prepared : [];
    const path = `${quirks.needsStandIns ? `${RUNTIME}/stand-ins:` : ""}${imageEnv.PATH ?? SYSTEM_PATH}`;
    const layout: Layout = {
      root: "",
      env: { ...imageEnv, ...AGENT_ENV, PATH: path },
      toolbox: [BUSYBOX],
      bulkTar: isDefault ? GNU_TAR : undefined,
      guestNode: isDefault ? [`${RUNTIME}/lib/guest`] : [`${RUNTIME}/node`],
      node: `${RUNTIME}/node`,
      scratch: "/dev/shm",
      overlay: workspaceOverlay(overlaid),
    };

    // A volume that the image declares would be an unlimited disk.
    const writable = [...plan.folders, ...volumes].filter(
      (folder) => !overlaid.some((other) => other.folder === folder),
    );
    // Filling runs only our own tar, and gVisor would make many small files slowly.
    const underGvisor = runtime !== undefined && !plan.filling;
    const limits = { ...plan.limits, processes: plan.limits.processes + (underGvisor ? GVISOR_THREADS : 0) };
    const host = confinement(info, limits, writable);
    if (underGvisor && quirks.ignoresFilter) host.SecurityOpt?.push(REFUSING_FILTER);
    const mounts = shown.map(({ stored, target }) => volume(stored.name, target));
    if (plan.filling) mounts.push(volume(plan.filling, FILLING, true));

    let overlays: Overlays | undefined;
    if (overlaid.length > 0) {
      const image = await images.resolve();
      overlays = await mountOverlays(
        overlaid,
        paths.slice(-plan.prepared.length),
        limits.disk_bytes,
        (line, mount) =>
          start({ image }, line, { ...confinement(info, DEFAULT_LIMITS, []), Mounts: [mount] }),
      );
    }
    const container = await start(
      plan,
      copyScript(overlay ? [] : prepared, layout) + script(layout),
      {
        ...host,
        Runtime: underGvisor ? runtime : undefined,
        Mounts: [...mounts, ...(overlays?.mounts ?? [])],
        VolumesFrom: overlays?.volumesFrom,
      },
      layout.env,
    ).catch(async (error) => {
      await overlays?.letGo();
      throw error;
    });
    const holderGone = overlays?.letGo();

    return {
      ...container,
      layout,
      async diagnose() {
        const cause = await container.diagnose();
        if (cause || !underGvisor || (await container.exitCode) !== GO_FATAL_EXIT) return cause;
        return new SandboxError(
          "limit",
          `The sandbox reached its process limit of ${plan.limits.processes}.`,
        );
      },
      remove: async () => void (await Promise.all([holderGone, container.remove()])),
    };
  }

  const driver: Driver = {
    isolation,
    platform: { os: "linux", arch: architectureOf(info) },
    unenforced: unenforcedBy(info),
    shelf,
    image: images.resolve,
    async launch(plan, script) {
      const overlay = canOverlay;
      try {
        return await launch(plan, script, overlay);
      } catch (error) {
        const { message } = error as Error;
        if (/memory limit|range of cpus/i.test(message))
          throw new SandboxError("request", `The sandbox's limits are too low: ${message}`);
        if (!overlay || !/mount local volume.*lowerdir=/s.test(message)) throw asEngineFault(error);
        if (canOverlay)
          log("This engine cannot mount overlay volumes, so prepared files are copied into each sandbox.");
        canOverlay = false;
        return driver.launch(plan, script);
      }
    },
  };
  return driver;
}
