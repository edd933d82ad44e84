import { existsSync, statSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { excerptOf } from "../../shared/reports/excerpt.ts";
import { pageAddress } from "../../shared/reports/wording.ts";
import type { Experiment } from "../../shared/results/experiment.ts";
import { EXIT_CODES } from "../../shared/results/outcome.ts";
import type { Context } from "../context.ts";
import { explainFailure, Refusal } from "../failures.ts";
import { Interrupted, whenAborted } from "../interrupts.ts";
import { conclude, FILE_FORMATS, reportFile } from "../running/conclude.ts";
import { exitCodeOf } from "../running/fail-on.ts";
import { type Prepared, prepareRun } from "../running/prepare-run.ts";
import { type Baseline, defaultBaseline } from "./baseline.ts";
import type { Comments } from "./comments.ts";
import { experimentKey, type GitHubOptions, type Job, readJob } from "./job.ts";
import { failureMessage, footer, resultMessage, runningMessage } from "./messages.ts";
import { changeComments, PATIENCE_MS, post } from "./post.ts";
import { type Step, stepOf } from "./step.ts";
import { manifestFor } from "./submission.ts";

type Options = GitHubOptions & Required<Pick<GitHubOptions, "out" | "failOn">>;

/** The runner kills the step 2.5 seconds after its second signal. */
const LAST_WORDS_MS = 2000;

function nearestFolder(path: string): string {
  return existsSync(path) && statSync(path).isDirectory() ? path : nearestFolder(dirname(path));
}

async function prepare(
  context: Context,
  job: Job,
  file: string,
  options: Options,
): Promise<Prepared & { baseline: Baseline | undefined }> {
  const folder = nearestFolder(resolve(context.cwd, file));
  const named = options.baselineRef;
  const baseline = named ? undefined : await defaultBaseline(folder, job, options.baseline !== false);
  const prepared = await prepareRun(context, file, { ...options, baselineRef: named ?? baseline?.commit });
  return { ...prepared, baseline };
}

function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return Promise.race([work, whenAborted(signal).then(() => Promise.reject(signal.reason))]);
}

async function announce(
  context: Context,
  step: Step,
  result: Experiment,
  { out, failOn }: Options,
): Promise<void> {
  const cancelled = result.state === "cancelled";
  // The trials that a cancelled run got through can satisfy its gates, but it must not look green.
  const verdict =
    cancelled && result.verdict === "pass" ? "inconclusive" : (result.verdict ?? "inconclusive");
  if (cancelled && !context.interrupts().first.aborted) context.exitWith(EXIT_CODES[verdict]);
  const files = FILE_FORMATS.map((format) => [`report-${format}`, reportFile(out, format)]);
  await step.setOutputs({ verdict, reports: out, ...Object.fromEntries(files) });
  if (verdict === "pass") return;
  const level = cancelled || exitCodeOf(verdict, failOn) !== 0 ? "error" : "warning";
  step.annotate(
    level,
    [`${result.name}: ${cancelled ? "cancelled" : verdict}.`, ...result.reasons].join("\n"),
  );
}

/** `fairtrial run --github`. However the run ends, an earlier verdict is not left standing as if it were this one's. */
export async function runOnGitHub(context: Context, file: string, given: GitHubOptions): Promise<void> {
  const job = await readJob(context.env);
  const step = stepOf(context);
  const experiment = experimentKey(context, file, given);
  const signed = (message: string): string => `${message}\n\n${footer(job, given.commentKey)}`;
  const { first, second } = context.interrupts();

  function publish(message: string, mayCreate: boolean): Promise<void> {
    const patienceMs = PATIENCE_MS[mayCreate ? "verdict" : "notice"];
    const signal = second.aborted ? AbortSignal.timeout(LAST_WORDS_MS) : second;
    return post(job, step, { experiment, text: signed(message), mayCreate, patienceMs, signal });
  }

  let name = given.name ?? file;
  try {
    // A job that is killed outright can say nothing afterwards. This also keeps older runs from writing.
    const claim = async (comments: Comments): Promise<void> => {
      await comments.write(experiment, signed(runningMessage(name)), false);
    };
    await changeComments(job, claim, PATIENCE_MS.notice, first);
    first.throwIfAborted();
    const out = given.out ?? (await mkdtemp(join(context.env.RUNNER_TEMP ?? tmpdir(), "fairtrial-reports-")));
    const options: Options = { failOn: "invalid", ...given, out: resolve(context.cwd, out) };
    const { frozen, runner, baseline } = await unlessAborted(prepare(context, job, file, options), first);
    name = frozen.manifest.name;

    const manifest = await manifestFor(job, frozen.manifest, { client: runner.client, experiment, baseline });
    const submitted = await runner.submit({ manifest, blobs: frozen.blobs });
    const { id } = submitted;
    await step.setOutputs({ id, url: runner.url && pageAddress(runner.url, "experiments", id) });
    const result = await conclude(context, runner, submitted, options);
    if (!result) return;
    const excerpt = await excerptOf(result, () => runner.client.trials.pages(id));
    await announce(context, step, result, options);
    // What superseded a cancelled run will post, so that run only takes back its own "running".
    await publish(resultMessage(excerpt, runner.url), result.state !== "cancelled");
  } catch (error) {
    const interrupted = error instanceof Interrupted;
    if (!interrupted) step.annotate("error", explainFailure(error).message);
    await publish(failureMessage(name, error), !interrupted);
    throw error;
  }
}

/** With flags that cannot be read, it is not known which experiment was meant. */
export async function reportBadFlags(context: Context, { message }: Error): Promise<void> {
  const job = await readJob(context.env);
  const step = stepOf(context);
  const text = `${failureMessage("fairtrial run", new Refusal(message))}\n\n${footer(job)}`;
  step.annotate("error", message);
  await step.summarise(text);
  await changeComments(
    job,
    (comments) => comments.withdraw(text),
    PATIENCE_MS.notice,
    context.interrupts().first,
  );
}
