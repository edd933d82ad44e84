import { stripVTControlCharacters } from "node:util";
import type { Job } from "../../sandbox/sandbox.ts";
import type { AgentRun, Changes, Verification } from "../../shared/evidence/evidence.ts";
import { needsSandbox } from "../../shared/manifest/agent.ts";
import type { Case } from "../../shared/manifest/case.ts";
import { pause } from "../../shared/protocol/pause.ts";
import { endOf } from "../excerpts.ts";
import { type Files, filterFiles, fitsBeside, isWithin, NO_FILES, textFiles } from "../files/files.ts";
import { packFiles } from "../files/pack.ts";
import type { Outcome } from "../trial/run-agent.ts";
import type { Stage } from "../trial/stage.ts";
import type { Trial } from "../trial/trial.ts";
import { outcomeOf } from "./outcome.ts";
import { type Scene, sceneOf } from "./scene.ts";
import { type Sifted, siftChanges } from "./sift-changes.ts";
import { RECORDS, testimonyOf, type Witness, witnessOf } from "./witness/witness.ts";

type Command = NonNullable<Case["verify"]>;

const KEPT_OUTPUT = 32_000;
const LISTED_RESTORED = 200;
const FOLDER = "tmp/verify";
const UNCHANGED: Changes = { files: [], archive: null, diff: "" };

function witnessFor(line: string, scene: Scene, { written }: Sifted): Witness {
  const { plan, start, hidden, isTestFile, checkers } = scene;
  const changed = [...written.keys()].filter((path) => !isTestFile(path));
  return witnessOf(line, plan, changed, [
    ...hidden.keys(),
    ...[...start.keys(), ...written.keys()].filter(isTestFile),
    ...checkers.filter((path) => !written.has(path)),
  ]);
}

/** One tar, in which no entry replaces another or lies below a symlink. */
function jobFiles(
  { verifier }: Stage,
  scene: Scene,
  sifted: Sifted,
  run: AgentRun,
  witness: Files,
): Pick<Job, "tar" | "remove"> {
  const fits = fitsBeside(new Map([...sifted.written, ...scene.hidden]));
  const removed = new Set(sifted.removed);
  const start = verifier.holds.workspace ? NO_FILES : scene.start;
  const ofRun = textFiles({
    answer: run.turns.at(-1)?.answer ?? "",
    "trajectory.json": JSON.stringify(run.trajectory),
  });
  // Build tools and Python's cache go by whole seconds: the hidden files must be newer than what the agent built.
  const changedAt = Date.now() - 1000;
  return {
    remove: verifier.spec.prepared?.length ? sifted.removed : [],
    tar: packFiles(
      {
        folder: "workspace/",
        files: filterFiles(start, (path, entry) => !isWithin(path, removed) && fits(path, entry)),
      },
      { folder: "workspace/", files: sifted.written, mtime: new Date(changedAt) },
      { folder: "workspace/", files: scene.hidden, mtime: new Date(changedAt + 1000) },
      { folder: `${FOLDER}/`, files: new Map([...ofRun, ...witness]) },
    ),
  };
}

async function runTests(
  trial: Trial,
  stage: Stage,
  command: Command,
  { run, written }: Outcome,
): Promise<Verification> {
  const { run: line, timeout_ms: timeoutMs } = command;
  const scene = await sceneOf(trial, line, written);
  const wanted = new Set(trial.case.expected?.files_changed?.map(({ path }) => path));
  const sifted = await siftChanges(run.changes ?? UNCHANGED, written, scene, wanted);
  const witness = witnessFor(line, scene, sifted);

  // For the same reason as in `jobFiles`, the changes must be a whole second newer than what `prepare` built.
  if (stage.verifier.holds.workspace)
    await pause(Math.max(0, trial.memory.preparedAt + 2000 - Date.now()), trial.held.signal);
  const result = await stage.backend.runOnce(stage.verifier.spec, {
    ...jobFiles(stage, scene, sifted, run, witness.files),
    run: witness.run,
    collect: `/${FOLDER}/${RECORDS}`,
    pathEnv: {
      WITNESS: `/${FOLDER}`,
      ANSWER_FILE: `/${FOLDER}/answer`,
      TRAJECTORY_FILE: `/${FOLDER}/trajectory.json`,
    },
    timeoutMs,
    signal: trial.held.signal,
  });
  const output = stripVTControlCharacters(result.output);
  const testimony = testimonyOf(result.collected && stripVTControlCharacters(result.collected));
  const undone = sifted.restored.filter((path) => scene.start.has(path));
  return {
    command: line,
    ...outcomeOf({ line, timeoutMs, plan: scene.plan, result, output, testimony }, undone),
    exit_code: result.exitCode,
    output: endOf(output, KEPT_OUTPUT),
    restored: sifted.restored.slice(0, LISTED_RESTORED),
    duration_ms: Math.round(result.durationMs),
  };
}

function notRun({ run }: Command, cause: string): Verification {
  return {
    command: run,
    passed: false,
    cause,
    exit_code: null,
    tests_reported: null,
    output: "",
    restored: [],
    duration_ms: 0,
  };
}

/** Runs the hidden tests in a fresh sandbox, on the start with those of the agent's changes that are its to make. */
export async function verify(
  trial: Trial,
  stage: Stage,
  command: Command,
  outcome: Outcome,
): Promise<Verification | null> {
  if (!outcome.run.changes && needsSandbox(trial.agent))
    return notRun(command, "the agent left no workspace to test");
  try {
    return await runTests(trial, stage, command, outcome);
  } catch (error) {
    // The agent can nest JSON until our stack overflows, and must not be `lost` for it.
    if (error instanceof RangeError)
      return notRun(command, `what the agent left could not be read: ${error.message}`);
    // An agent that has failed already stays failed, whatever becomes of the verifier.
    if (outcome.run.measurement.end === "finished" || trial.held.signal.aborted) throw error;
    return null;
  }
}
