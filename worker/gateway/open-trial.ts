import { addAbortListener } from "node:events";
import type { ServerResponse } from "node:http";
import { named } from "../../shared/admission/offer.ts";
import { ChannelServer, type Received } from "./channel.ts";
import type { Routes } from "./egress/destination.ts";
import { HostProxy } from "./egress/proxy.ts";
import { callService } from "./egress/services.ts";
import { ModelCalls } from "./models/model-calls.ts";
import { ownCall } from "./models/own-call.ts";
import { serveProvider } from "./models/serve-provider.ts";
import { TrialState } from "./trial-state.ts";
import type { Metered, TrialGateway, TrialOptions } from "./types.ts";
import { forwarder, type Upstreams } from "./upstream/forwarder.ts";
import { trialVariables } from "./variables.ts";

const SERVICE_PATH = /^\/services\/([^/]+)(.*)$/;

export function openTrial(options: TrialOptions, upstreams: Upstreams, network: Routes): TrialGateway {
  const { settings, services = [] } = options;
  const state = new TrialState(options.funding);
  const forward = forwarder(upstreams, state, options.script);
  const calls = new ModelCalls(options, state, forward);
  const { lists } = calls.permits;
  const open = new Set<Promise<unknown>>();
  const ownCalls = new Set<AbortController>();
  let closed: Promise<Metered> | undefined;

  function track<T>(work: Promise<T>): Promise<T> {
    open.add(work);
    return work.finally(() => open.delete(work));
  }

  function route(request: Received, response: ServerResponse): Promise<void> {
    const [, name, path = ""] = SERVICE_PATH.exec(request.path) ?? [];
    if (name === undefined) return track(serveProvider({ calls, state, forward }, request, response));
    const service = services.includes(name) ? named(settings.services, name) : undefined;
    return callService({ name, service, path, send: upstreams.send, state }, request, response);
  }

  const proxy = new HostProxy({ list: "allow", lists, operator: settings.egress }, network, state);
  const channel = new ChannelServer(proxy, route);

  async function close(): Promise<Metered> {
    channel.close();
    for (const call of ownCalls) call.abort();
    await Promise.allSettled(open);
    return calls.metered();
  }

  return {
    stopped: state.stopped,
    accept: (connection) => channel.accept(connection),
    variables(port) {
      channel.port = port;
      return trialVariables(port, services);
    },
    async chat(request, signal) {
      if (closed) return { error: "the trial has ended" };
      const call = new AbortController();
      const listener = signal && addAbortListener(signal, () => call.abort());
      ownCalls.add(call);
      const reply = await track(ownCall(calls, options, request, call.signal));
      listener?.[Symbol.dispose]();
      ownCalls.delete(call);
      return reply;
    },
    startTurn(turn) {
      calls.recorder.turn = turn;
    },
    waitedMs: () => state.clock.read(),
    close() {
      closed ??= close();
      return closed;
    },
  };
}
