import { type Duplex, Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type Docker from "dockerode";
import { type Box, keepEnd } from "../driver.ts";
import { Channel, readFrames } from "../frames.ts";
import { SandboxError } from "../sandbox.ts";
import { type EngineInfo, statusOf } from "./connect.ts";

export type Container = Omit<Box, "layout"> & { inspect(): Promise<Docker.ContainerInspectInfo> };

/** `Error` is set when the container could not be removed. */
type Exit = { StatusCode: number; Error?: { Message: string } | null };

const REMOVAL_TIMEOUT_MS = 60_000;
const GRACE_MS = 1000;

function post(modem: Docker["modem"], request: { path: string } & Record<string, unknown>): Promise<Duplex> {
  const statusCodes = { 200: true, 404: "no such container", 500: "server error" };
  return new Promise((resolve, reject) => {
    modem.dial({ method: "POST", isStream: true, statusCodes, ...request }, (error, stream) =>
      error ? reject(error) : resolve(stream as Duplex),
    );
  });
}

function attach({ modem, id }: Docker.Container): Promise<Duplex> {
  return post(modem, {
    path: `/containers/${id}/attach?`,
    options: { stream: true, stdin: true, stdout: true, stderr: true },
    hijack: true,
    // dockerode's own `attach` sends the options as a body too, which can end up on the container's stdin.
    file: Buffer.alloc(0),
  });
}

/** dockerode's own `wait` never returns if the engine dies meanwhile, and the trial would fail as if it had hung. */
async function waitUntilRemoved({ modem, id }: Docker.Container, abortSignal?: AbortSignal): Promise<Exit> {
  const answer = await post(modem, {
    path: `/containers/${id}/wait?`,
    options: { condition: "removed" },
    abortSignal,
    file: Buffer.alloc(0),
  });
  return (await json(answer)) as Exit;
}

/** The container has removed itself by now, so only the engine's recent events still know what happened to it. */
async function diagnose(docker: Docker, id: string): Promise<SandboxError | undefined> {
  let actions: string[];
  try {
    const { SystemTime }: EngineInfo = await docker.info();
    const until = (Date.parse(SystemTime) + 1) / 1000;
    const events = await docker.getEvents({
      since: 1,
      until,
      filters: { container: [id], event: ["oom", "kill"] },
    });
    const lines = (await Readable.from(events).toArray()).join("").split("\n").filter(Boolean);
    actions = lines.map((line) => JSON.parse(line).Action);
  } catch (cause) {
    return new SandboxError("engine", `The Docker engine failed: ${(cause as Error).message}`, { cause });
  }
  if (actions.includes("kill"))
    return new SandboxError("engine", "The sandbox was stopped from outside, through Docker.");
  if (actions.includes("oom"))
    return new SandboxError(
      "out_of_memory",
      "The sandbox ran out of memory, which its files count against too.",
    );
}

export async function removeContainer(container: Docker.Container): Promise<void> {
  const abortSignal = AbortSignal.timeout(REMOVAL_TIMEOUT_MS);
  try {
    await container.remove({ force: true, v: true, abortSignal } as Docker.ContainerRemoveOptions);
  } catch (error) {
    // 409: it is removing itself. Anything else: it is gone, or the engine is, and the next start reaps it.
    if (statusOf(error) === 409) await waitUntilRemoved(container, abortSignal).catch(() => {});
  }
}

/** Its stdin closes when this process goes, however that happens, and it removes itself when it exits. */
export async function startContainer(
  docker: Docker,
  options: Docker.ContainerCreateOptions,
): Promise<Container> {
  const container = await docker.createContainer({
    ...options,
    OpenStdin: true,
    StdinOnce: true,
    AttachStdin: true,
    AttachStdout: true,
    AttachStderr: true,
    Tty: false,
    HostConfig: { ...options.HostConfig, AutoRemove: true, LogConfig: { Type: "none", Config: {} } },
  });
  let socket: Duplex | undefined;
  try {
    socket = await attach(container);
    // A broken connection also ends the output, which is what readers act on.
    socket.on("error", () => {});
    await container.start();
  } catch (error) {
    socket?.destroy();
    await removeContainer(container);
    throw error;
  }

  const attached = socket;
  const stderr = keepEnd();
  async function* stdout(): AsyncGenerator<Buffer> {
    try {
      for await (const { kind, bytes } of readFrames(attached)) {
        if (kind === Channel.data) yield bytes;
        else stderr.add(bytes);
      }
    } catch {
      // `exitCode` and `diagnose` say why.
    }
  }
  let ended = false;
  let waitFailure: Error | undefined;
  let isGone = false;
  const exitCode = waitUntilRemoved(container)
    .then((exit) => {
      isGone = !exit.Error;
      return exit.StatusCode;
    })
    .catch((error) => {
      if (statusOf(error) !== 404) waitFailure = error;
      return null;
    })
    .finally(() => {
      ended = true;
    });

  return {
    stdin: attached,
    stdout: Readable.from(stdout(), { objectMode: false }),
    stderr: stderr.read,
    exitCode,
    hasEnded: () => ended,
    inspect: () => container.inspect(),
    diagnose: async () =>
      waitFailure
        ? new SandboxError("engine", `The Docker engine failed: ${waitFailure.message}`)
        : diagnose(docker, container.id),
    async remove() {
      attached.destroy();
      // It now ends by itself, whereas a kill costs the engine several more runs of its runtime.
      await Promise.race([exitCode, sleep(GRACE_MS, null, { ref: false })]);
      if (!isGone) await removeContainer(container);
    },
  };
}
