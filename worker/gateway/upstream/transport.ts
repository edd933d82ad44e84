import http, { type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import https from "node:https";
import { pipeline, type Readable } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import type { Proxies } from "../../outbound/proxies.ts";
import type { ProxyClient } from "../../outbound/proxy-client.ts";

const UNKNOWN_ENCODING = "the answer is in an unknown encoding";
const CONNECT_MS = 10_000;

export interface Outgoing {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: string | Buffer;
  /** Never through a proxy. */
  direct?: boolean;
  /** Gives up after this much silence. */
  stallMs?: number;
  signal: AbortSignal;
}

export interface Incoming {
  status: number;
  headers: IncomingHttpHeaders;
  /** Already decompressed. */
  body: AsyncIterable<Buffer>;
}

export type Transport = (request: Outgoing) => Promise<Incoming>;

/** Undefined for an encoding that cannot be read, and so cannot be metered or searched for secrets. */
export function decompressed(message: Readable & Pick<IncomingMessage, "headers">): Readable | undefined {
  const encoding = message.headers["content-encoding"]?.toLowerCase() ?? "identity";
  if (encoding === "identity") return message;
  if (!["gzip", "deflate", "br"].includes(encoding)) return undefined;
  // An error destroys the last stream, and so reaches whoever reads it.
  return pipeline(message, encoding === "br" ? createBrotliDecompress() : createUnzip(), () => {});
}

async function sendThrough(proxy: ProxyClient, outgoing: Outgoing): Promise<Incoming> {
  const { statusCode: status, headers, body } = await proxy.request(outgoing);
  const readable = decompressed(Object.assign(body, { headers }));
  if (readable) return { status, headers, body: readable };
  await body.dump({ limit: 1 });
  throw new Error(UNKNOWN_ENCODING);
}

/** Kept-alive connections to providers and services. Redirects are not followed: they would carry the key. */
export function createPool(proxies: Proxies): { send: Transport; close(): void } {
  const plain = new http.Agent({ keepAlive: true });
  const secure = new https.Agent({ keepAlive: true });

  const sendDirectly: Transport = ({ method, url, headers, body, stallMs, signal }) =>
    new Promise((resolve, reject) => {
      const [client, agent] = url.startsWith("https:") ? [https, secure] : [http, plain];
      const request = client.request(url, {
        method,
        agent,
        signal,
        headers,
      });
      let answer: IncomingMessage | undefined;
      request.on("socket", (socket) => {
        if (!socket.connecting) return;
        const timer = setTimeout(() => request.destroy(new Error("no connection within 10s")), CONNECT_MS);
        socket.once("connect", () => clearTimeout(timer)).once("close", () => clearTimeout(timer));
      });
      if (stallMs) {
        request.setTimeout(stallMs, () =>
          (answer ?? request).destroy(new Error(`silent for ${stallMs / 1000}s`)),
        );
      }
      request.on("error", reject).on("response", (response) => {
        answer = response;
        const readable = decompressed(response);
        if (readable)
          resolve({ status: response.statusCode ?? 502, headers: response.headers, body: readable });
        else request.destroy(new Error(UNKNOWN_ENCODING));
      });
      request.end(body);
    });

  return {
    async send(given) {
      const outgoing = { ...given, headers: { ...given.headers, "accept-encoding": "identity" } };
      const proxy = !outgoing.direct && proxies.to(outgoing.url);
      return proxy ? sendThrough(await proxy, outgoing) : sendDirectly(outgoing);
    },
    close() {
      plain.destroy();
      secure.destroy();
    },
  };
}
