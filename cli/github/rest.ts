import { Octokit } from "@octokit/rest";
import { pause } from "../../shared/protocol/pause.ts";
import type { Job } from "./job.ts";

interface Failure {
  status?: number;
  message: string;
  response?: { headers: Record<string, string | undefined> };
}

const REQUEST_MS = 20_000;
/** GitHub asks for this when a secondary rate limit names no time. */
const UNNAMED_LIMIT_MS = 60_000;
const MOST_TRIES = 5;

export function connectToGitHub({ apiUrl: baseUrl, token, proxies }: Job, signal: AbortSignal): Octokit {
  const silent = (): void => {};
  const bounded: typeof fetch = (url, init) => {
    // Within `AbortSignal.any`, Node 20 can collect an `AbortSignal.timeout` before it fires.
    const late = new AbortController();
    setTimeout(() => late.abort(new Error("it did not answer in time")), REQUEST_MS).unref();
    return proxies.fetch(String(url), { ...init, signal: AbortSignal.any([signal, late.signal]) });
  };
  return new Octokit({
    baseUrl,
    auth: token,
    userAgent: "fairtrial",
    request: { fetch: bounded },
    log: { debug: silent, info: silent, warn: silent, error: silent },
  });
}

/** How long GitHub wants us to wait. A 403 is a rate limit or a refusal, and only its headers and text say which. */
function rateLimitMs({ status, message, response }: Failure): number | undefined {
  if (status !== 403 && status !== 429) return undefined;
  const headers = response?.headers ?? {};
  if (headers["retry-after"]) return Number(headers["retry-after"]) * 1000;
  if (headers["x-ratelimit-remaining"] === "0") {
    // By GitHub's clock, which the runner's may not match.
    return Number(headers["x-ratelimit-reset"]) * 1000 - (Date.parse(headers.date ?? "") || Date.now());
  }
  return status === 429 || /rate limit/i.test(message) ? UNNAMED_LIMIT_MS : undefined;
}

/** Whether asking again would get the same answer. Octokit gives a network fault the status 500. */
export function isRefusal(error: unknown): boolean {
  const failure = error as Failure;
  return (failure.status ?? 0) < 500 && rateLimitMs(failure) === undefined;
}

/**
 * Tries all of `step` again, and not just the request that failed: what it read before a wait is out of date after it,
 * and a write that was answered with a 502 may have been made.
 */
export async function patiently<T>(
  step: () => Promise<T>,
  patienceMs: number,
  signal: AbortSignal,
): Promise<T> {
  const giveUpAt = Date.now() + patienceMs;
  for (let tries = 1; ; tries++) {
    try {
      return await step();
    } catch (error) {
      const delay = Math.max(rateLimitMs(error as Failure) || 0, 250 * 2 ** tries);
      if (isRefusal(error) || tries === MOST_TRIES || Date.now() + delay > giveUpAt) throw error;
      await pause(delay, signal);
      if (signal.aborted) throw error;
    }
  }
}

function unlessRefused(error: unknown): undefined {
  if (!isRefusal(error)) throw error;
  return undefined;
}

/** The login that this token's comments get. An app's token, such as a job's own, may ask only through GraphQL. */
export async function ownLogin(github: Octokit): Promise<string> {
  const user = await github.users.getAuthenticated().catch(unlessRefused);
  if (user) return user.data.login;
  const answer = await github
    .graphql<{ viewer?: { login: string } } | undefined>("{ viewer { login } }")
    .catch(unlessRefused);
  return `${answer?.viewer?.login.replace(/\[bot\]$/, "") ?? "github-actions"}[bot]`;
}
