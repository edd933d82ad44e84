import { SCRIPTED } from "../../shared/admission/offer.ts";
import { BUILT_IN_SCRIPTED, type Provider } from "../operator/settings.ts";
import type { Proxies } from "../outbound/proxies.ts";
import { ChannelServer } from "./channel.ts";
import { type Network, type Routes, realNetwork } from "./egress/destination.ts";
import { HostProxy } from "./egress/proxy.ts";
import { openTrial } from "./open-trial.ts";
import { TrialState } from "./trial-state.ts";
import type { Funding, Gateway, PrepareGateway, TrialOptions } from "./types.ts";
import type { Upstreams } from "./upstream/forwarder.ts";
import { ProviderQueue } from "./upstream/provider-queue.ts";
import { createPool } from "./upstream/transport.ts";
import { proxyVariables } from "./variables.ts";

/** A large install makes a request for each of its packages. */
const MOST_PREPARE_REQUESTS = 200_000;

const UNFUNDED: Funding = {
  isLive: () => true,
  remainingUsd: () => null,
  askForMore: async () => false,
  charge() {},
};

function openPrepare(
  { settings, design }: Pick<TrialOptions, "settings" | "design">,
  network: Routes,
): PrepareGateway {
  const state = new TrialState(UNFUNDED, MOST_PREPARE_REQUESTS);
  const lists = [design.egress.prepare ?? settings.egress.prepare, settings.egress.prepare];
  const proxy = new HostProxy({ list: "prepare", lists, operator: settings.egress }, network, state);
  const channel = new ChannelServer(proxy, async ({ method, path }) => {
    throw state.deny("provider", `${method} ${path}`, "`prepare` has no model and no service");
  });
  return {
    accept: (connection) => channel.accept(connection),
    // 127.0.0.1 goes through the proxy here, so that an operator can name a package mirror on the worker.
    variables: (port) => proxyVariables(port, "localhost"),
    close() {
      channel.close();
      return state.egress.filter(({ allowed }) => !allowed);
    },
  };
}

export function createGateway(proxies: Proxies, direct: Network = realNetwork): Gateway {
  const network: Routes = { ...direct, proxies };
  const pool = createPool(proxies);
  const queues = new Map<string, ProviderQueue>();
  const upstreams: Upstreams = {
    send: pool.send,
    // Rate limits belong to an account, so projects share a queue exactly when they share a key.
    queueOf({ url, key, max_parallel }: Provider) {
      const account = `${url} ${key} ${max_parallel}`;
      const queue = queues.get(account) ?? new ProviderQueue(max_parallel);
      queues.set(account, queue);
      return queue;
    },
  };
  return {
    openTrial: (options) => openTrial(options, upstreams, network),
    openPrepare: (options) => openPrepare(options, network),
    openPrecheck(options) {
      const settings = { ...options.settings, providers: { [SCRIPTED]: BUILT_IN_SCRIPTED }, ceilings: {} };
      const choice = { ...options.choice, provider: SCRIPTED };
      const trial = openTrial(
        { ...options, settings, choice, limits: {}, funding: UNFUNDED },
        upstreams,
        network,
      );
      return { ...trial, close: async () => ({ ...(await trial.close()), spent_usd: 0 }) };
    },
    close: pool.close,
  };
}
