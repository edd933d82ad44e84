import { BlockList, isIP } from "node:net";
import type { Environment } from "../operator/secret-reader.ts";

const ALWAYS_DIRECT = ["localhost", "127.0.0.0/8", "::1"];
const ENTRY = /^(?:\*?\.)?\[?(.+?)\]?(?:(?<=^[^:]*|\]):(\d+))?$/;

function isWithin(address: string, range: string): boolean {
  const [base = "", bits] = range.split("/");
  const [family, widest] = isIP(address) === 4 ? (["ipv4", 32] as const) : (["ipv6", 128] as const);
  const prefix = Number(bits ?? widest);
  if (isIP(base) !== isIP(address) || !Number.isInteger(prefix) || prefix < 0 || prefix > widest)
    return false;
  const list = new BlockList();
  list.addSubnet(base, prefix, family);
  return list.check(address, family);
}

/** As curl reads NO_PROXY: a name covers those below it, and an address may be a range. */
function covers(entry: string, { hostname, port, protocol }: URL): boolean {
  const [, name = "", only] = ENTRY.exec(entry) ?? [];
  if (only && only !== (port || (protocol === "https:" ? "443" : "80"))) return false;
  const host = hostname.replace(/^\[|\]$/g, "");
  return name === "*" || (isIP(host) ? isWithin(host, name) : `.${host}`.endsWith(`.${name}`));
}

/** The proxy that the environment names for this address, if any. */
export function proxyFor(env: Environment, address: string): string | undefined {
  const read = (name: string): string | undefined => (env[name.toLowerCase()] || env[name])?.trim();
  const variable = /^https:/i.test(address) ? "HTTPS_PROXY" : "HTTP_PROXY";
  const given = read(variable);
  if (!given) return undefined;
  const url = new URL(address);
  const direct = [
    ...ALWAYS_DIRECT,
    ...(read("NO_PROXY")
      ?.toLowerCase()
      .match(/[^\s,]+/g) ?? []),
  ];
  if (direct.some((entry) => covers(entry, url))) return undefined;
  const proxy = URL.parse(given.includes("://") ? given : `http://${given}`);
  if (proxy && /^https?:$/.test(proxy.protocol)) return proxy.href;
  // The value is left out, since it may hold a password.
  throw new Error(`${variable} must be an HTTP proxy's address, such as http://proxy.example.com:3128`);
}
