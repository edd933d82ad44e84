import { StringDecoder } from "node:string_decoder";
import {
  type Limit,
  type Limits,
  type Sandbox,
  SandboxError,
  type SandboxSpec,
} from "../../sandbox/sandbox.ts";
import { untilAborted } from "../../sandbox/until-aborted.ts";
import { modelFor } from "../../shared/manifest/agent.ts";
import type { Adapter, AgentContext } from "../adapters/adapter.ts";
import { watchBehaviour } from "../behaviour/watch.ts";
import { endOf } from "../excerpts.ts";
import { textFiles, textOf } from "../files/files.ts";
import { packFiles } from "../files/pack.ts";
import type { TrialGateway } from "../gateway/types.ts";
import { AgentFailed, blameExperiment, InvalidExperiment } from "./endings.ts";
import { exportWork } from "./export-work.ts";
import { placeAgentFiles, placeWorkspace, unpackTree } from "./fill-sandbox.ts";
import type { Session } from "./session.ts";
import { installAgent, type Stage } from "./stage.ts";
import type { Trial } from "./trial.ts";

const KEPT_LOG = 16_000;
const HALT_MS = 30_000;
const EXPORT_MS = 600_000;

function limitFailure(limit: Limit, limits: Limits): AgentFailed {
  const mib = `${Math.round(limits[limit] / 1024 ** 2)} MiB`;
  if (limit === "memory_bytes")
    return new AgentFailed("out_of_memory", `The agent ran out of its ${mib} of memory.`);
  const what =
    limit === "disk_bytes" ? `filled its ${mib} of disk` : `reached its limit of ${limits[limit]} ${limit}`;
  return new AgentFailed("limit", `The agent ${what}.`);
}

/** Once one call has hung, every later one fails at once. */
function watchdog(trial: Trial): <T>(ms: number, call: () => Promise<T>) => Promise<T> {
  const hung = new AbortController();
  const signal = AbortSignal.any([hung.signal, trial.held.signal]);
  return (ms, call) => {
    const timer = setTimeout(
      () => hung.abort(new AgentFailed("crashed", "The sandbox stopped answering.")),
      ms,
    );
    return untilAborted(call(), signal).finally(() => clearTimeout(timer));
  };
}

async function startSandbox(
  trial: Trial,
  { backend, agent: { holds } }: Stage,
  spec: SandboxSpec,
): Promise<Sandbox> {
  const sandbox = await backend.start(spec, trial.held.signal);
  trial.defer(() => sandbox.close());
  try {
    if (!holds.workspace) await placeWorkspace(trial, sandbox);
    if (!holds.files) await placeAgentFiles(trial, sandbox);
  } catch (error) {
    if (!(error instanceof SandboxError) || !["limit", "out_of_memory"].includes(error.fault)) throw error;
    const remedy = "Raise `sandbox.disk` and `sandbox.memory`.";
    throw new InvalidExperiment(
      `The case ${trial.case.name} does not fit its sandbox. ${error.message} ${remedy}`,
    );
  }
  await sandbox.snapshot();
  return sandbox;
}

/** `signal` kills the agent's process. */
export async function openSandboxSession(
  trial: Trial,
  stage: Stage,
  adapter: Adapter,
  gateway: TrialGateway,
  signal: AbortSignal,
): Promise<Session> {
  const { agent, design } = trial;
  const { tools, pins } = await untilAborted(installAgent(trial, stage, adapter), trial.held.signal);
  const spec = { ...stage.agent.spec, tools };
  const { standby } = trial.workshop;
  const verifier = trial.case.verify && stage.verifier.spec;
  // No sandbox waits with this case's layer, since the next trial is of another case. The verifier's starts at once.
  const hasOwnLayer = stage.verifier.holds.workspace;
  if (hasOwnLayer) standby.ahead({ verifier, count: 1 });
  const sandbox = await startSandbox(trial, stage, spec).catch(blameExperiment);
  const port = sandbox.forward((connection) => gateway.accept(connection));
  const { model } = modelFor(agent, trial.case.category);
  const env = { ...agent.env, ...gateway.variables(port), ...(model && { MODEL: model }) };

  let log = "";
  const decoder = new StringDecoder();
  const runAgent: AgentContext["runAgent"] = async (command) => {
    const onStderr = (chunk: Buffer): void => {
      log = (log + decoder.write(chunk)).slice(-KEPT_LOG);
      command.onStderr?.(chunk);
    };
    const result = await sandbox.run({ ...command, env: { ...env, ...command.env }, onStderr, signal });
    if (result.end === "output_limit")
      throw new AgentFailed("limit", "The agent passed its limit of output.");
    return result;
  };
  const conversation = await adapter
    .start({
      agent,
      model,
      sandbox,
      env,
      solution: agent.adapter === "solution" ? trial.case.solution : undefined,
      // Dated now, for a solution must look newer than what `prepare` compiled.
      unpackTree: (tree, place) => unpackTree(trial, sandbox, tree, place, new Date()),
      writeFiles: (place, files) => sandbox.unpack(place, packFiles({ files: textFiles(files) })),
      runAgent,
    })
    .catch(blameExperiment);
  const watch = await watchBehaviour({
    sandbox,
    agent,
    arms: design.arms,
    readTreeFile: async (tree, path) => (await textOf((await trial.readTree(tree)).get(path))) ?? null,
  });

  const agentEnded = hasOwnLayer
    ? undefined
    : standby.whileRunning({ agent: spec, verifier, count: trial.memory.trials });
  trial.defer(async () => agentEnded?.());
  const within = watchdog(trial);
  return {
    conversation,
    sandbox: {
      pins,
      observe: watch.observe,
      log: () => endOf(log, KEPT_LOG),
      halt: () =>
        within(HALT_MS, async () => {
          agentEnded?.();
          const limit = await sandbox.halt();
          if (limit) throw limitFailure(limit, spec.limits);
        }),
      behaviour: (trajectory, finished) => within(EXPORT_MS, () => watch.finish({ trajectory, finished })),
      exportWork: () => within(EXPORT_MS, () => exportWork(trial, sandbox)),
      close: () => sandbox.close(),
    },
  };
}
