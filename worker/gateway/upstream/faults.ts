import type { IncomingHttpHeaders } from "node:http";
import { count, type Json, object, parseJson, string } from "../protocols/json.ts";

const LONGEST_RETRY_AFTER_MS = 120_000;
const NO_ACCESS =
  /^(insufficient_quota|billing_error|billing_hard_limit_reached|unsupported_country_region_territory)$/;
const SAYS_NO_ACCESS =
  /^(Your credit balance is too low|You have reached your specified .*usage limits|API key not valid|Request not allowed$)/;
const NO_ENDPOINT = /^(not found$|invalid url|unknown request url|$)/i;
const BUSY = /^(overloaded_error|rate_limit_error|rate_limit_exceeded|server_is_overloaded|slow_down)$/;
const BROKEN =
  /^(api_error|timeout_error|server_error|internal_error|internal_server_error|InternalServerError)$/;

/**
 * `request`: the agent's own doing, to be passed on. `account`: the key, its credit or its region.
 * `busy`: all calls to this provider should wait. `broken`: this call should be tried again.
 */
export type Blame = "request" | "account" | "busy" | "broken";

export interface Fault {
  blame: Blame;
  description: string;
  retryAfterMs?: number | undefined;
  /** Nothing serves this path, whatever the model. */
  noEndpoint?: boolean;
  /** Some providers answer so to a request that they cannot serve, and others when they are failing. */
  doubtful?: boolean;
}

/** An error message may quote the request, so only codes and the start of a message are believed. */
function blameFor(status: number | undefined, error: Json): Blame {
  const is = (pattern: RegExp): boolean =>
    pattern.test(string(error.type)) || pattern.test(string(error.code));
  const message = string(error.message);
  if (status === 401 || status === 402 || is(NO_ACCESS) || SAYS_NO_ACCESS.test(message)) return "account";
  // OpenAI's 429 for one request that is over the whole rate limit: no wait would let it through.
  if (message.startsWith("Request too large")) return "request";
  if (status === undefined) return is(BUSY) ? "busy" : is(BROKEN) ? "broken" : "request";
  // 498 is Groq's, for a tier that is full.
  if ([429, 498, 503, 529].includes(status)) return "busy";
  return status === 408 || status === 409 || (status >= 500 && status !== 501) ? "broken" : "request";
}

function retryAfter(headers: IncomingHttpHeaders): number | undefined {
  const after = headers["retry-after"] ?? "";
  const ms = Number(headers["retry-after-ms"]) || Number(after) * 1000 || Date.parse(after) - Date.now();
  return ms > 0 ? Math.min(ms, LONGEST_RETRY_AFTER_MS) : undefined;
}

/** `wasServed`: this model has answered at this endpoint before. */
export function faultOfStatus(
  status: number,
  headers: IncomingHttpHeaders,
  body: string,
  wasServed = false,
): Fault {
  if (status < 400) {
    return { blame: "account", description: `status ${status}, a redirect, which is never followed` };
  }
  // Gemini puts its error in a list.
  const error = object(object([parseJson(body)].flat()[0]).error);
  const description = `status ${status}: ${string(error.message) || body}`;
  const isUnknown =
    (status === 404 || status === 405) && NO_ENDPOINT.test(string(error.message)) && !/model/i.test(body);
  // So an ingress answers while the server behind it is being replaced.
  if (isUnknown && wasServed) return { blame: "broken", description, doubtful: true };
  // A page of HTML is from a proxy or a firewall on the way.
  const isBarred = status === 403 && body.trimStart().startsWith("<");
  return {
    blame: blameFor(status, error),
    description,
    retryAfterMs: retryAfter(headers),
    noEndpoint: isUnknown || isBarred,
    doubtful: status === 500 || status === 409,
  };
}

/** An error inside an answer with status 200. OpenRouter and vLLM give the real status as its `code`. */
export function faultOfError(error: Json): Fault {
  const description = string(error.message) || string(error.type) || "an error with no message";
  const isNamed = error.type !== undefined || error.code !== undefined;
  return { blame: isNamed ? blameFor(count(error.code), error) : "broken", description };
}
