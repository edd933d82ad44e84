import type { ServerResponse } from "node:http";
import { allowsFeature } from "../../../shared/admission/egress-rules.ts";
import type { Received } from "../channel.ts";
import { checkHostedTools } from "../egress/hosted-tools.ts";
import { isObject, type Json, object, parseJson, string } from "../protocols/json.ts";
import { protocolAt, protocolCountedAt } from "../protocols/protocols.ts";
import { LONGEST_MODEL_NAME } from "../protocols/reply.ts";
import { Refusal } from "../refusal.ts";
import type { TrialState } from "../trial-state.ts";
import type { Caller, Forward } from "../upstream/forwarder.ts";
import type { Sink } from "../upstream/read-answer.ts";
import type { Try } from "../upstream/try-provider.ts";
import { type Billable, bill, mostFor } from "./billing.ts";
import type { Meter } from "./meter.ts";
import type { ModelCalls } from "./model-calls.ts";

const MOST_UNREAD = 32 * 1024 * 1024;

/**
 * A provider is never made to wait for the agent to read. Otherwise an agent could hold a slot that others
 * need, or have the provider time out and be blamed for it.
 */
function sinkOf(response: ServerResponse): Sink {
  return {
    start: (status, headers) => response.writeHead(status, headers),
    write: (text) => (response.writableLength > MOST_UNREAD ? response.destroy() : response.write(text)),
    end: (text) => response.end(text),
    // Ending the socket, unlike destroying it, lets out what came before the cut.
    cut: () => response.socket?.end(),
  };
}

async function jsonBody(request: Received): Promise<Json> {
  const body = parseJson((await request.body()).toString());
  if (!isObject(body)) throw new Refusal(400, "the body must be a JSON object");
  return body;
}

/** A model's work at another endpoint counts towards the limits on cost, and not towards that on tokens. */
async function charged(
  meter: Meter,
  billable: Billable,
  gone: AbortSignal,
  send: (onTry: (tried: Try) => void) => Promise<Try>,
): Promise<Try> {
  const release = await meter.admit(() => ({ ...mostFor(billable, undefined), tokens: 0 }), gone);
  return send((tried) => meter.record({ ...bill(billable, tried).spend, tokens: 0 }, false)).finally(release);
}

/** Serves a request to a provider's API: a model call, a count of tokens, or another endpoint if it is allowed. */
export async function serveProvider(
  { calls, state, forward }: { calls: ModelCalls; state: TrialState; forward: Forward },
  request: Received,
  response: ServerResponse,
): Promise<void> {
  const { method, headers } = request;
  const { permits } = calls;
  // Clients differ in whether their base address includes /v1.
  const path = request.path.replace(/^(\/v1)+(?=\/)/, "");
  const caller: Caller = { ...request, path, sink: sinkOf(response) };
  const isAnthropics = path.startsWith("/messages") || (!protocolAt(path) && "anthropic-version" in headers);
  const fallback = isAnthropics ? "anthropic" : "openai";
  const protocol = method === "POST" ? protocolAt(path) : undefined;
  const counted = method === "POST" ? protocolCountedAt(path) : undefined;
  if (protocol || counted) {
    // The query could carry a key or a version of the agent's choosing. Anthropic's SDK needs only this one.
    caller.query = request.query === "?beta=true" ? request.query : "";
    caller.headers = { ...headers, "content-type": "application/json" };
  }

  if (protocol) return void (await calls.call(protocol, fallback, await jsonBody(request), caller));
  if (counted) {
    const body = await jsonBody(request);
    const provider = permits.provider(fallback, string(body.model));
    checkHostedTools(counted, body, permits.lists, state);
    return void (await forward(provider, caller, { body: JSON.stringify(body) }));
  }

  const target = `${method} ${request.path}`;
  const feature = path.slice(1);
  const allows = (rules: string[]): boolean => allowsFeature(rules, feature);
  // Another spelling of a model's endpoint must not get past the meter.
  const isPlain = /^[a-z0-9_-]+(\/[\w.:-]+)*$/.test(feature) && !/^(messages|chat|responses)\b/.test(feature);
  if (!isPlain || !permits.lists.every(allows)) {
    const reason = `it is not a model's endpoint${isPlain ? `, and egress.allow lacks provider:${feature}` : ""}`;
    // Claude Code and Codex carry on after a 404 from their optional endpoints.
    throw new Refusal(404, state.deny("provider", target, reason).message, "not_found_error");
  }
  const body = method === "POST" ? await request.body() : "";
  const model = string(object(parseJson(String(body))).model).slice(0, LONGEST_MODEL_NAME) || undefined;
  const provider = permits.provider(fallback, model);
  const event = state.log("provider", target);
  const send = (onTry?: (tried: Try) => void): Promise<Try> => forward(provider, caller, { body, onTry });
  const billable = model && {
    model,
    bytes: body.length,
    maxOutput: undefined,
    prices: permits.sources(provider),
  };
  const { status, billed } = await (billable ? charged(calls.meter, billable, caller.gone, send) : send());
  event.status = status;
  if (billed && method === "POST") calls.tally.noteUnmetered(feature);
}
