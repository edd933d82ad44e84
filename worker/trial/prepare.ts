import {
  type Backend,
  type Layer,
  type Sandbox,
  SandboxError,
  type SandboxSpec,
} from "../../sandbox/sandbox.ts";
import { hashValue } from "../../shared/hash.ts";
import { endOf } from "../excerpts.ts";
import { gitUseOf } from "../verify/repository.ts";
import { InvalidExperiment } from "./endings.ts";
import { placeAgentFiles, placeWorkspace } from "./fill-sandbox.ts";
import type { Trial } from "./trial.ts";

const TIMEOUT_MINUTES = 30;
const LARGEST_OUTPUT_BYTES = 64 * 1024 * 1024;
const KEPT_LOG = 4000;

interface Recipe {
  /** Whose it is, for the message of a failure. */
  owner: string;
  run: string;
  env?: Record<string, string>;
  /** Names all that `place` puts in the sandbox. */
  inputs: unknown;
  place(trial: Trial, sandbox: Sandbox): Promise<void>;
}

async function runRecipe(trial: Trial, sandbox: Sandbox, { owner, run, env }: Recipe): Promise<void> {
  const gateway = trial.workshop.gateway.openPrepare(trial);
  const timeout = AbortSignal.timeout(TIMEOUT_MINUTES * 60_000);
  let log = "";
  const keep = (chunk: Buffer): void => {
    log = endOf(log + chunk, KEPT_LOG);
  };
  let failure: string | undefined;
  try {
    const port = sandbox.forward((connection) => gateway.accept(connection));
    const { end, exitCode } = await sandbox.run({
      run,
      env: { ...env, ...gateway.variables(port) },
      maxOutputBytes: LARGEST_OUTPUT_BYTES,
      onStdout: keep,
      onStderr: keep,
      signal: AbortSignal.any([trial.held.signal, timeout]),
    });
    trial.held.signal.throwIfAborted();
    if (timeout.aborted) failure = `it took over ${TIMEOUT_MINUTES} minutes`;
    else if (end === "output_limit") failure = "it printed without end";
    else if (exitCode !== 0) failure = `it exited with code ${exitCode}`;
  } catch (error) {
    if (!(error instanceof SandboxError) || error.fault === "engine") throw error;
    failure = error.message.replace(/\.$/, "");
  } finally {
    const refused = gateway.close().map(({ target, reason }) => `\nRefused: ${target} (${reason})`);
    log = log.trim() + [...new Set(refused)].slice(0, 10).join("");
  }
  if (!failure) return;
  // Noted at once, so that the trials that wait for this layer do not each try it in turn.
  trial.memory.invalid = new InvalidExperiment(
    `The \`prepare\` of ${owner} failed: ${failure}.\n$ ${run}\n${log}`.trim(),
  );
  throw trial.memory.invalid;
}

async function layerOf(trial: Trial, backend: Backend, spec: SandboxSpec, recipe: Recipe): Promise<Layer> {
  const { project, settings, design, workshop, held } = trial;
  const { run, env, inputs, owner } = recipe;
  // A layer made with more hosts open must not serve an experiment that allows fewer.
  const hosts = [design.egress.prepare, settings.egress.prepare];
  const key = await hashValue({ run, env, inputs, hosts, image: spec.image.pin });
  let sandbox: Sandbox | undefined;
  try {
    const layer = await backend.layer(
      { key, project, projectBytes: settings.prepare_cache_bytes },
      async () => {
        if (trial.memory.invalid) throw trial.memory.invalid;
        workshop.log.info({ project }, `Preparing ${owner}.`);
        sandbox = await backend.start(spec, held.signal);
        await recipe.place(trial, sandbox);
        await runRecipe(trial, sandbox, recipe);
        await sandbox.halt();
        trial.memory.preparedAt = Date.now();
        return sandbox.capture();
      },
    );
    trial.defer(() => layer.release());
    return layer;
  } finally {
    await sandbox?.close();
  }
}

export async function prepareAgent(
  trial: Trial,
  backend: Backend,
  spec: SandboxSpec,
): Promise<Layer | undefined> {
  const { prepare: run, env, files } = trial.agent;
  if (!run) return undefined;
  return layerOf(trial, backend, spec, {
    owner: "the agent",
    run,
    env,
    inputs: { files },
    place: placeAgentFiles,
  });
}

export async function prepareCase(
  trial: Trial,
  backend: Backend,
  spec: SandboxSpec,
): Promise<Layer | undefined> {
  const { name, prepare, workspace, repository } = trial.case;
  // A layer is the one way in which the starting commit reaches a verifier that asks git.
  const run = prepare ?? (repository && (await gitUseOf(trial)) ? "true" : undefined);
  if (!run) return undefined;
  // A layer made where git is missing has no repository, and must not serve tests that need one.
  const inputs = { workspace, repository, needsGit: (await gitUseOf(trial)) !== undefined };
  return layerOf(trial, backend, spec, { owner: `the case ${name}`, run, inputs, place: placeWorkspace });
}
