import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { mean, median } from "simple-statistics";
import { freezeFromDisk } from "../../cli/freeze/freeze-from-disk.ts";
import { createClient } from "../../shared/client/index.ts";
import type { Isolation } from "../../shared/isolation.ts";
import { project } from "../cli/project.ts";
import { startServer, startWorker } from "../support/fairtrial.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";
import { AT_ONCE, floorOf } from "./floor.ts";
import { inTurns, timed } from "./measure.ts";
import type { Benchmark, Row } from "./row.ts";

const TRIALS = 200;
const ROUNDS = 7;
/** Long enough for a worker to tidy up after one experiment, and to start a sandbox for the next. */
const IDLE_MS = 1500;
const WORKSPACE_FILES = 5000;

/** 300 MB in 10,000 files. */
const MAKE_MODULES = `python3 -c "
import os
for package in range(1000):
    os.makedirs(f'node_modules/{package}')
    for file in range(10): open(f'node_modules/{package}/{file}.js', 'wb').write(bytes(30000))"`;

const INSTALL = `python3 -c "
import os
for package in range(250):
    os.makedirs(f'node_modules/{package}')
    for file in range(20): open(f'node_modules/{package}/{file}.js', 'w').write(os.urandom(1500).hex())"`;

/** The agent writes one file, and a hidden test checks it. */
function experimentOf(trials: number, { agent = {}, ...ofCase }: Record<string, unknown> = {}) {
  return {
    name: "bench",
    agent: { run: 'read -r word; echo "$word" > answer', ...(agent as object) },
    verify: "sh test.sh",
    cases: Array.from({ length: trials }, (_, index) => ({
      prompt: `word${index}`,
      hidden: { files: [{ path: "test.sh", content: `read -r word < answer; test "$word" = word${index}` }] },
      ...ofCase,
    })),
  };
}

function assertAllPassed({ arms }, trials: number): void {
  if (arms[0].passed !== trials) throw new Error(`Only ${arms[0].passed} of ${trials} trials passed.`);
}

/** The whole command, with its start, probe and report, in a home that has been used before. */
export function trials(isolation: Isolation, atMost: number): Benchmark {
  return async function* () {
    const floor = await floorOf(isolation);
    const user = project();
    function run(count: number): Promise<number> {
      user.write(experimentOf(count));
      const args = ["run", "--isolation", isolation, "--concurrency", String(AT_ONCE)];
      return timed(async () => assertAllPassed((await user.json(args)).value, count));
    }
    await run(1);
    yield { work: `fairtrial run of one trial, ${isolation}`, value: await run(1), unit: "ms" };
    const before = await floor.perTrial(TRIALS / 4);
    const value = (await run(TRIALS)) / TRIALS;
    const after = await floor.perTrial(TRIALS / 4);
    yield {
      work: `Per trial of ${TRIALS} with hidden tests, ${isolation}`,
      value,
      unit: "ms",
      baseline: {
        name: isolation === "namespace" ? "runc's floor" : "the floor",
        value: mean([before, after]),
      },
      target: { atMost },
    };
  };
}

/** A server and a gVisor worker that has run some trials. Each submission finds the worker idle. */
async function idleFleet() {
  const { url, adminToken } = await startServer();
  const client = createClient({ url, token: adminToken });
  const { token } = await client.tokens.create({ name: "bench", role: "worker" });
  await startWorker({ url, token, env: { FAIRTRIAL_HOME: scratchFolder() } });
  async function submitter(experiment: object, files = {}) {
    const cwd = scratchFolder(files);
    writeFiles(cwd, { "experiment.yaml": JSON.stringify(experiment) });
    const frozen = await freezeFromDisk(".", { cwd, home: cwd });
    return async () => {
      await sleep(IDLE_MS);
      const submittedAt = Date.now();
      const { id } = await client.experiments.submit(frozen);
      await client.experiments.wait(id);
      const tookMs = Date.now() - submittedAt;
      const result = await client.experiments.result(id);
      assertAllPassed(result, frozen.manifest.cases.length);
      const [{ answer, duration_ms }] = result.trials;
      return { submittedAt, tookMs: tookMs - duration_ms, answer };
    };
  }
  await (await submitter(experimentOf(2 * AT_ONCE)))();
  return submitter;
}

export async function* warmWorker(): AsyncIterable<Row> {
  const [floor, submitter] = await Promise.all([floorOf("gvisor"), idleFleet()]);
  const run = 'date +%s%3N; read -r word; echo "$word" > answer';
  const submit = await submitter(experimentOf(1, { agent: { run } }));
  const firstInstruction = async () => {
    const { submittedAt, answer } = await submit();
    return Number(answer) - submittedAt;
  };
  const coldStart = () => sleep(IDLE_MS).then(floor.coldStart);
  const [warm, cold] = (await inTurns(ROUNDS, firstInstruction, coldStart)).map(median);
  yield {
    work: "Submit to the agent's first instruction, idle gVisor worker",
    value: warm,
    unit: "ms",
    baseline: { name: "a cold container's start", value: cold },
    target: { atMost: 0.5 },
  };
}

export async function* largeTrials(): AsyncIterable<Row> {
  const submitter = await idleFleet();
  async function warmTrial(...inputs: Parameters<typeof submitter>) {
    const submit = await submitter(...inputs);
    const first = (await submit()).tookMs;
    const [later] = await inTurns(3, async () => (await submit()).tookMs);
    return { first, later: median(later) };
  }
  const plain = await warmTrial(experimentOf(1));
  yield {
    work: "One trial from submit to verdict, but for the agent's time, gVisor",
    value: plain.later,
    unit: "ms",
  };

  const prepared = await warmTrial(experimentOf(1, { prepare: MAKE_MODULES }));
  yield {
    work: "The first trial, whose prepare makes a 300 MB node_modules",
    value: prepared.first,
    unit: "ms",
  };
  yield {
    work: "What that node_modules adds to a later trial",
    value: prepared.later - plain.later,
    unit: "ms",
    target: { atMost: 500 },
  };

  const installing = await warmTrial(
    experimentOf(1, { agent: { run: `read -r word; echo "$word" > answer; ${INSTALL}` } }),
  );
  yield {
    work: "What 5,000 files that the agent installs add",
    value: installing.later - plain.later,
    unit: "ms",
  };

  const files = Array.from({ length: WORKSPACE_FILES }, (_, index) => [
    `start/src/${index % 200}/${index}.txt`,
    randomBytes(2000).toString("hex"),
  ]);
  const shapes = {
    "a 5,000-file workspace": {},
    "the same as a git repository": { repository: true },
    "the same as a git repository, with prepare": { repository: true, prepare: "true" },
  };
  for (const [shape, keys] of Object.entries(shapes)) {
    const large = await warmTrial(
      experimentOf(1, { workspace: "./start", ...keys }),
      Object.fromEntries(files),
    );
    yield { work: `The first trial on ${shape}`, value: large.first, unit: "ms" };
    yield { work: "What that adds to a later trial", value: large.later - plain.later, unit: "ms" };
  }
}
