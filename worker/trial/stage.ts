import {
  type Backend,
  DEFAULT_LIMITS,
  type Image,
  type Layer,
  type Limit,
  type Limits,
  type SandboxSpec,
} from "../../sandbox/sandbox.ts";
import { untilAborted } from "../../sandbox/until-aborted.ts";
import type { Pins } from "../../shared/evidence/measurement.ts";
import { imagePin } from "../../shared/evidence/pin-keys.ts";
import type { Adapter, Installation } from "../adapters/adapter.ts";
import { blameExperiment } from "./endings.ts";
import { agreeOnPins } from "./pins.ts";
import { prepareAgent, prepareCase } from "./prepare.ts";
import type { Trial } from "./trial.ts";

/** What a sandbox starts from. */
interface Start {
  spec: SandboxSpec;
  /** Whether a prepared layer already holds the agent's `files`, and the case's workspace. */
  holds: { files: boolean; workspace: boolean };
}

export interface Stage {
  backend: Backend;
  agent: Start;
  verifier: Start;
  pins: Pins;
}

function limitsOf({ case: { sandbox }, settings }: Trial): Limits {
  const limit = (key: Limit): number =>
    Math.min(sandbox?.[key] ?? DEFAULT_LIMITS[key], settings.ceilings[key] ?? Number.POSITIVE_INFINITY);
  return {
    memory_bytes: limit("memory_bytes"),
    cpus: limit("cpus"),
    processes: limit("processes"),
    disk_bytes: limit("disk_bytes"),
  };
}

function pinnedImage(trial: Trial, backend: Backend): Promise<{ image: Image; pins: Pins }> {
  const name = trial.case.sandbox?.image;
  const key = imagePin(name);
  return trial.memory.once(key, async () => {
    const pin = trial.memory.pins[key];
    const logins = Object.entries(trial.settings.registries).map(([registry, login]) => ({
      registry,
      ...login,
    }));
    const finding = backend.image(name, { logins, pin });
    // An image that another worker has pinned does exist, so the lack of it is this worker's fault.
    const image = await (pin ? finding : finding.catch(blameExperiment));
    const pins = { isolation: backend.isolation, [key]: image.pin };
    await agreeOnPins(trial, pins);
    return { image, pins };
  });
}

export async function setStage(trial: Trial): Promise<Stage> {
  const { backend } = trial.workshop;
  if (!backend) throw new Error("This worker has no sandbox, and the trial needs one.");
  const { image, pins } = await untilAborted(pinnedImage(trial, backend), trial.held.signal);
  const bare: SandboxSpec = { image, limits: limitsOf(trial) };
  const places = (trial.agent.files ?? [])
    .map(({ place }) => place)
    .filter((place) => !/^(?:~|\/workspace)(?:\/|$)/.test(place));
  const ofAgent = await prepareAgent(trial, backend, { ...bare, places });
  const ofCase = await prepareCase(trial, backend, bare);
  const startFrom = (workspace?: Layer): Start => ({
    spec: { ...bare, places, prepared: [ofAgent, workspace].filter((layer) => layer !== undefined) },
    holds: { files: ofAgent !== undefined, workspace: workspace !== undefined },
  });
  // Layers are slow to read, so the agent gets none for the tests' sake.
  return {
    backend,
    agent: startFrom(trial.case.prepare ? ofCase : undefined),
    verifier: startFrom(ofCase),
    pins,
  };
}

export function installAgent(trial: Trial, { backend }: Stage, { install }: Adapter): Promise<Installation> {
  const { workshop, memory, held, agent } = trial;
  return memory.once(`install:${held.lease.arm}`, async () => {
    if (!install) return { tools: {}, pins: {} };
    const log = (message: string): void => workshop.log.info({}, message);
    const host = { backend, cacheFolder: workshop.cacheFolder, pins: memory.pins, log };
    const installation = await install(agent, host).catch(blameExperiment);
    for (const layer of Object.values(installation.tools)) memory.defer(() => layer.release());
    await agreeOnPins(trial, installation.pins);
    return installation;
  });
}
