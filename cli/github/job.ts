import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { relative, resolve } from "node:path";
import { z } from "zod";
import { type Proxies, proxiesOf } from "../../worker/outbound/proxies.ts";
import type { Context } from "../context.ts";
import { Refusal } from "../failures.ts";
import { DEFAULT_FILE } from "../running/experiment-file.ts";
import type { RunOptions } from "../running/prepare-run.ts";

export interface GitHubOptions extends RunOptions {
  github?: boolean;
  /** False with --no-baseline. */
  baseline?: boolean;
  commentKey?: string;
}

const Variables = z.object({
  GITHUB_REPOSITORY: z.string().regex(/^[\w.-]+\/[\w.-]+$/),
  GITHUB_SHA: z.string(),
  GITHUB_RUN_ID: z.coerce.number().int().nonnegative(),
  GITHUB_RUN_ATTEMPT: z.coerce.number().int().nonnegative().default(1),
  GITHUB_EVENT_PATH: z.string(),
  GITHUB_API_URL: z.url().default("https://api.github.com"),
  GITHUB_SERVER_URL: z.url().default("https://github.com"),
});

const Branch = z.object({ sha: z.string(), ref: z.string().optional() });
const PullRequest = z.object({ number: z.int(), head: Branch, base: Branch });
export type PullRequest = z.infer<typeof PullRequest>;

const Event = z.object({
  pull_request: PullRequest.optional(),
  merge_group: z.object({ base_sha: z.string(), base_ref: z.string() }).optional(),
});

/** What the runner says about the job that this process is a step of. */
export interface Job extends z.infer<typeof Event> {
  /** The same in every run of this job of this workflow. */
  key: string;
  repository: string;
  event: string | undefined;
  /** GITHUB_SHA. For a pull request, that is not the commit that its author pushed. */
  sha: string;
  commit: string;
  branch: string | undefined;
  run: number;
  attempt: number;
  logUrl: string;
  apiUrl: string;
  token: string | undefined;
  proxies: Proxies;
}

function keyOf(parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 16);
}

async function readEvent(path: string): Promise<z.infer<typeof Event>> {
  try {
    return Event.parse(JSON.parse(await readFile(path, "utf8")));
  } catch (error) {
    const reason = error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message;
    throw new Refusal(`GITHUB_EVENT_PATH must name the event's JSON, and ${path} is not that: ${reason}`);
  }
}

export async function readJob(env: Context["env"]): Promise<Job> {
  const { data: given, error } = Variables.safeParse(env);
  if (!given) {
    const names = error.issues.map(({ path }) => path.join()).join(", ");
    throw new Refusal(
      `--github is for a step of GitHub Actions, and these variables are missing or wrong: ${names}. Elsewhere, use --out and --baseline-ref.`,
    );
  }
  const event = await readEvent(given.GITHUB_EVENT_PATH);
  const { GITHUB_REPOSITORY: repository, GITHUB_SHA: sha, GITHUB_RUN_ID: run } = given;
  return {
    ...{ ...event, repository, sha, run },
    key: keyOf([env.GITHUB_WORKFLOW, env.GITHUB_JOB]),
    event: env.GITHUB_EVENT_NAME,
    commit: event.pull_request?.head.sha ?? sha,
    branch: event.pull_request?.head.ref ?? env.GITHUB_REF_NAME,
    attempt: given.GITHUB_RUN_ATTEMPT,
    logUrl: `${given.GITHUB_SERVER_URL}/${repository}/actions/runs/${run}`,
    apiUrl: given.GITHUB_API_URL.replace(/\/+$/, ""),
    token: env.GITHUB_TOKEN?.trim(),
    proxies: proxiesOf(env),
  };
}

/** Tells a job's experiments apart without reading their files, since a broken one must find its comment too. */
export function experimentKey({ cwd, env }: Context, file: string, options: GitHubOptions): string {
  const path = relative(env.GITHUB_WORKSPACE ?? cwd, resolve(cwd, file));
  const { commentKey, name, model, judge, cases, category, limit } = options;
  const folderOrFile = `/${path}`.replace(`/${DEFAULT_FILE}`, "") || "/";
  return keyOf([folderOrFile, commentKey, name, model, judge, cases, category, limit, options.case]);
}
