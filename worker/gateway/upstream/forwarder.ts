import { addAbortListener } from "node:events";
import { SCRIPTED } from "../../../shared/admission/offer.ts";
import type { Script } from "../../../shared/manifest/script.ts";
import type { Provider } from "../../operator/settings.ts";
import { scriptedProvider } from "../../scripted/provider.ts";
import type { TrialState } from "../trial-state.ts";
import { type AgentRequest, addressProvider } from "./address-provider.ts";
import { type Call, callProvider } from "./call-provider.ts";
import type { ProviderQueue } from "./provider-queue.ts";
import type { Sink } from "./read-answer.ts";
import type { Outgoing, Transport } from "./transport.ts";
import type { Exchange, Try } from "./try-provider.ts";

/** Clients hang up at the last word, just before the usage. So an answer is read on for this long. */
const GRACE_MS = 1000;
/** Some servers answer to any name of a model. */
const MOST_ROUTES = 1000;

export interface Upstreams {
  send: Transport;
  queueOf(provider: Provider): ProviderQueue;
}

export interface Caller extends AgentRequest {
  sink: Sink;
  gone: AbortSignal;
}

type Payload = Pick<Outgoing, "body" | "stallMs"> &
  Pick<Exchange, "protocol" | "isExtra"> &
  Pick<Call, "onTry" | "onAside" | "onHeldBack" | "beforeGivingUp"> & { model?: string };

/** Sends a request that has been checked to its provider, and the answer to the caller. */
export type Forward = (provider: Provider, caller: Caller, payload: Payload) => Promise<Try>;

export function forwarder(upstreams: Upstreams, state: TrialState, script: Script | undefined): Forward {
  return async (provider, caller, { body, stallMs, protocol, isExtra, model, ...listeners }) => {
    const { sink, gone } = caller;
    const cutter = new AbortController();
    let grace: NodeJS.Timeout | undefined;
    const listener = addAbortListener(gone, () => {
      grace = setTimeout(() => cutter.abort(), GRACE_MS);
    });
    const { send } = provider.name === SCRIPTED ? scriptedProvider({ script }) : upstreams;
    const request = { ...addressProvider(provider, caller), body, stallMs, signal: cutter.signal };
    const queue = upstreams.queueOf(provider);
    const route = `${protocol?.name} ${model}`;
    const wasServed = queue.served.has(route);
    const exchange: Exchange = { protocol, isExtra, send, request, key: provider.key, sink, wasServed };
    try {
      const tried = await callProvider({ provider, queue, exchange, state, gone, ...listeners });
      if (protocol && !tried.fault && queue.served.size < MOST_ROUTES) queue.served.add(route);
      return tried;
    } finally {
      listener[Symbol.dispose]();
      clearTimeout(grace);
    }
  };
}
