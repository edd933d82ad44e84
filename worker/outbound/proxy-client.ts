import { unescape as decode } from "node:querystring";
import type { Duplex } from "node:stream";
import { Client, type Dispatcher, fetch, type RequestInit as Init, ProxyAgent, request } from "undici";
import type { Outgoing } from "../gateway/upstream/transport.ts";

const TUNNEL_MS = 10_000;

/** Connections through one proxy. */
export class ProxyClient {
  readonly #url: URL;
  readonly #dispatcher: ProxyAgent;

  constructor(uri: string) {
    this.#url = new URL(uri);
    // Proxies commonly open tunnels to port 443 alone, so plain HTTP is not tunnelled.
    this.#dispatcher = new ProxyAgent({ uri, proxyTunnel: false });
  }

  /** Node's own `fetch` takes only the dispatchers of the undici that it was built with. */
  async fetch(url: string, init: RequestInit | undefined): Promise<Response> {
    return (await fetch(url, { ...(init as Init), dispatcher: this.#dispatcher })) as unknown as Response;
  }

  request({ url, stallMs = 0, ...rest }: Outgoing): Promise<Dispatcher.ResponseData> {
    return request(url, {
      ...rest,
      headersTimeout: stallMs,
      bodyTimeout: stallMs,
      dispatcher: this.#dispatcher,
    });
  }

  /** `target` is HOST:PORT. */
  async tunnel(target: string, signal: AbortSignal): Promise<Duplex> {
    const { origin, username, password } = this.#url;
    const login = Buffer.from(`${decode(username)}:${decode(password)}`).toString("base64");
    const headers = { host: target, ...(username && { "proxy-authorization": `Basic ${login}` }) };
    const client = new Client(origin, { headersTimeout: TUNNEL_MS });
    try {
      const { statusCode, socket } = await client.connect({ path: target, headers, signal });
      if (statusCode === 200) return Object.assign(socket, { allowHalfOpen: true });
      socket.on("error", () => {}).destroy();
      throw new Error(`the proxy answered ${statusCode}`);
    } finally {
      await client.destroy();
    }
  }
}
