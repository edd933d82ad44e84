import type { Environment } from "../operator/secret-reader.ts";
import type { ProxyClient } from "./proxy-client.ts";
import { proxyFor } from "./proxy-for.ts";

/** The ways out that HTTPS_PROXY, HTTP_PROXY and NO_PROXY prescribe. */
export interface Proxies {
  /** Undefined for an address that is reached directly. */
  to(address: string): Promise<ProxyClient> | undefined;
  fetch(url: string, init?: RequestInit): Promise<Response>;
}

export function proxiesOf(env: Environment): Proxies {
  const clients = new Map<string, Promise<ProxyClient>>();

  function to(address: string): Promise<ProxyClient> | undefined {
    const proxy = proxyFor(env, address);
    if (!proxy) return undefined;
    const client =
      clients.get(proxy) ?? import("./proxy-client.ts").then((loaded) => new loaded.ProxyClient(proxy));
    clients.set(proxy, client);
    return client;
  }

  return { to, fetch: async (url, init) => (await to(url))?.fetch(url, init) ?? fetch(url, init) };
}
