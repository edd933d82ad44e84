import { rootMessage } from "../../shared/protocol/root-message.ts";
import { type Comments, commentsOn } from "./comments.ts";
import type { Job } from "./job.ts";
import { connectToGitHub, isRefusal, patiently } from "./rest.ts";
import type { Step } from "./step.ts";

/** How long rate limits and outages are waited out: for a verdict, and for a word that there is none. */
export const PATIENCE_MS = { verdict: 180_000, notice: 15_000 };

const NO_TOKEN = "GITHUB_TOKEN is not set.";
const PERMISSION_ADVICE =
  "The token for a pull request from a fork or from Dependabot cannot write. For others, give the job `pull-requests: write`.";

/** Never rejects, since the verdict stands whatever GitHub answers. Gives the reason when the change was not made. */
export async function changeComments(
  job: Job,
  change: (comments: Comments) => Promise<void>,
  patienceMs: number,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (!job.pull_request) return undefined;
  if (!job.token) return NO_TOKEN;
  const comments = commentsOn(connectToGitHub(job, signal), job, job.pull_request.number);
  try {
    await patiently(() => change(comments), patienceMs, signal);
    return undefined;
  } catch (error) {
    const { status, response } = error as { status?: number; response?: unknown };
    if (!response) return `GitHub could not be reached (${rootMessage(error)}).`;
    const advice = isRefusal(error) && (status === 403 || status === 404) ? ` ${PERMISSION_ADVICE}` : "";
    return `GitHub answered ${status} (${rootMessage(error)}).${advice}`;
  }
}

export interface Post {
  experiment: string;
  text: string;
  mayCreate: boolean;
  patienceMs: number;
  signal: AbortSignal;
}

/** The summary comes first: it needs no permission, and a cancelled job may be killed before GitHub answers. */
export async function post(
  job: Job,
  step: Step,
  { experiment, text, mayCreate, patienceMs, signal }: Post,
): Promise<void> {
  await step.summarise(text);
  const write = async (comments: Comments): Promise<void> => {
    if (await comments.write(experiment, text, mayCreate)) return;
    step.annotate(
      "notice",
      "A newer run has the pull request's comment, so this one is in the job's summary only.",
    );
  };
  const problem = await changeComments(job, write, patienceMs, signal);
  if (problem) step.annotate("warning", `The comment was not posted, so see the job's summary. ${problem}`);
}
