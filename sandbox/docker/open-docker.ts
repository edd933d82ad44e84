import type Docker from "dockerode";
import { assembleBackend } from "../assemble-backend.ts";
import { openLayerCache } from "../layer-cache.ts";
import type { BackendOptions } from "../open-backend.ts";
import { isRunning, PROCESS_TOKEN } from "../process-token.ts";
import { type Backend, SandboxError } from "../sandbox.ts";
import { selfTest } from "../self-test.ts";
import { connect, type EngineInfo, engineHost } from "./connect.ts";
import { removeContainer } from "./container.ts";
import { dockerDriver, type Quirks } from "./docker-driver.ts";
import { createImages } from "./images.ts";
import { startJanitor } from "./janitor.ts";
import { openVolumeShelf } from "./volume-shelf.ts";

const OWNER = "fairtrial.owner";
const PROCESS = "fairtrial.process";
const GVISOR_RUNTIME = "runsc";

const QUIRK_TEST = `case $(bash -c ': > /dev/tcp/localhost/1' 2>&1) in *refused*) echo loopback;; esac
if /bin/ls -ld / >/dev/null 2>&1; then echo ls; fi
if grep -q '^Seccomp:.0' /proc/self/status; then echo unfiltered; fi`;

/** What remains when a worker and its janitor were killed together. */
async function reap(docker: Docker, owner: string): Promise<void> {
  const containers = await docker.listContainers({ all: true, filters: { label: [`${OWNER}=${owner}`] } });
  const orphans = containers.filter(({ Labels }) => !isRunning(Labels[PROCESS] ?? ""));
  await Promise.all(orphans.map(({ Id }) => removeContainer(docker.getContainer(Id))));
}

export async function openDocker(
  isolation: "gvisor" | "container",
  options: BackendOptions,
): Promise<Backend> {
  const { owner, cacheFolder, log } = options;
  const env = { ...options.env, DOCKER_HOST: await engineHost(options.env) };
  const docker = await connect(env);
  const info: EngineInfo = await docker.info();
  if (info.OSType !== "linux") {
    throw new SandboxError(
      "engine",
      `The Docker engine runs ${info.OSType} containers. Switch it to Linux containers.`,
    );
  }
  if (isolation === "gvisor" && !info.Runtimes?.[GVISOR_RUNTIME]) {
    throw new SandboxError(
      "engine",
      `The Docker engine has no ${GVISOR_RUNTIME} runtime. Install gVisor, run \`runsc install\` and restart Docker.`,
    );
  }

  const shelf = openVolumeShelf(docker, info.ID, cacheFolder);
  const layers = await openLayerCache(shelf, cacheFolder, options.cacheBytes);
  const engine = {
    docker,
    info,
    shelf,
    layers,
    log,
    images: createImages(docker, options),
    labels: { [OWNER]: owner, [PROCESS]: PROCESS_TOKEN },
  };
  const quirks: Quirks = { needsNetworkSetUp: false, needsStandIns: false, ignoresFilter: false };
  const driver = dockerDriver(engine, isolation === "gvisor" ? GVISOR_RUNTIME : undefined, quirks);
  const assembled = assembleBackend(driver, layers, cacheFolder);
  const dismissJanitor = startJanitor(env, engine.labels);
  const backend = { ...assembled, close: () => assembled.close().then(dismissJanitor) };
  const [output] = await Promise.all([
    selfTest(backend, QUIRK_TEST),
    reap(docker, owner),
    shelf.collectAbandoned(),
  ]);
  const works = output.split("\n");
  quirks.needsNetworkSetUp = !works.includes("loopback");
  quirks.needsStandIns = !works.includes("ls");
  quirks.ignoresFilter = works.includes("unfiltered");
  return backend;
}
