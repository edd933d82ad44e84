import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { connect } from "node:net";
import type { Duplex } from "node:stream";
import ipaddr from "ipaddr.js";
import { type Destination, normalHost } from "../../../shared/admission/egress-rules.ts";
import type { Proxies } from "../../outbound/proxies.ts";

/** A request must be allowed by each: the experiment's list, and the operator's. */
export type EgressLists = string[][];

export interface Network {
  resolve(host: string): Promise<string[]>;
  /** `address` is an IP address, so nothing is resolved a second time. */
  dial(address: string, port: number, signal: AbortSignal): Promise<Duplex>;
}

export interface Routes extends Network {
  proxies: Proxies;
}

const DIAL_MS = 10_000;
/** The only part of IPv6 that is given out. It leaves out the forms that embed an IPv4 address. */
const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");

export const realNetwork: Network = {
  resolve: async (host) =>
    (await lookup(host, { all: true, order: "ipv4first" })).map(({ address }) => address),
  async dial(host, port, signal) {
    const socket = connect({ host, port, noDelay: true, allowHalfOpen: true });
    const timer = setTimeout(() => socket.destroy(new Error("no connection within 10s")), DIAL_MS);
    try {
      await once(socket, "connect", { signal });
      return socket;
    } catch (error) {
      socket.destroy();
      throw error;
    } finally {
      clearTimeout(timer);
    }
  },
};

export function destinationOf(url: URL | null): Destination | undefined {
  const host = url && /^https?:$/.test(url.protocol) && normalHost(url.hostname);
  return host ? { host, port: Number(url.port) || (url.protocol === "https:" ? 443 : 80) } : undefined;
}

/** The address that a normal host spells out, if it is not a name. */
export function literalAddress(host: string): string | undefined {
  const bare = host.replace(/^\[|\]$/g, "");
  return ipaddr.IPv4.isValidFourPartDecimal(bare) || ipaddr.IPv6.isValid(bare) ? bare : undefined;
}

/** What kind of address this is, such as `loopback`, unless it is public or within one of the `named` ranges. */
export function closedRange(text: string, named: string[]): string | undefined {
  const address = ipaddr.parse(text);
  const isWithin = (range: string): boolean => {
    const [base, bits] = range.includes("/") ? ipaddr.parseCIDR(range) : [ipaddr.parse(range), undefined];
    return base.kind() === address.kind() && address.match(base, bits ?? base.toByteArray().length * 8);
  };
  if (named.some(isWithin)) return undefined;
  if (address.range() !== "unicast") return address.range();
  return address.kind() === "ipv6" && !address.match(GLOBAL_IPV6) ? "reserved" : undefined;
}
