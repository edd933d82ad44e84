import { object, parseJson } from "../protocols/json.ts";
import type { Call } from "./call-provider.ts";
import { NOWHERE } from "./read-answer.ts";
import { type Try, tryProvider } from "./try-provider.ts";

const SHORTEST_WAIT_MS = 2000;
/** A shorter silence is ordinary, and so is one answer that takes a few times as long as the next. */
const SHORTEST_HANG_MS = 2000;
const HANG_FACTOR = 5;

/** A request to the same model that takes it next to no time. */
function smallestRequest({ provider, exchange: { protocol, request } }: Call): string {
  const { model } = object(parseJson(String(request.body)));
  if (protocol?.name === "responses") return JSON.stringify({ model, input: "Hi", max_output_tokens: 16 });
  // OpenAI's reasoning models refuse the older name, and many other servers know no other.
  const limit = provider.price_list === "openai" ? "max_completion_tokens" : "max_tokens";
  return JSON.stringify({ model, messages: [{ role: "user", content: "Hi" }], [limit]: 16 });
}

/** It passes the queue, whose slots may all be held by calls that hang. */
async function tryAside(
  { provider, exchange, state, onAside }: Call,
  body: string | Buffer,
  waitMs = Math.max(provider.retry_ms, SHORTEST_WAIT_MS),
): Promise<Try> {
  await state.mayForward();
  const request = { ...exchange.request, body, signal: AbortSignal.timeout(Math.ceil(waitMs)) };
  const tried = await tryProvider({ ...exchange, request, sink: NOWHERE });
  onAside?.(tried, Buffer.byteLength(body));
  return tried;
}

/**
 * A silent provider looks like a slow model, and a doubtful fault may be its answer to a bad request. So the provider
 * is at fault only if it also fails a small request of ours, or if the fault or the silence does not come again.
 */
export async function isProvidersFault(call: Call, { fault, silentMs }: Try): Promise<boolean> {
  const { body } = call.exchange.request;
  const askedAt = performance.now();
  const small = await tryAside(call, smallestRequest(call));
  const { status = 0 } = small;
  const answers = !small.fault || (status >= 400 && status < 500 && !small.fault.doubtful);
  if (fault?.doubtful) return !answers || !(await tryAside(call, body)).fault?.doubtful;
  if (!answers && call.queue.servedAt < askedAt) return true;
  return silentMs >= SHORTEST_HANG_MS && !(await tryAside(call, body, silentMs / HANG_FACTOR)).fault;
}
