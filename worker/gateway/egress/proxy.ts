import { once } from "node:events";
import { request as httpRequest, type IncomingMessage, type ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { pipeline } from "node:stream/promises";
import { allowsHost, type Destination } from "../../../shared/admission/egress-rules.ts";
import type { EgressEvent } from "../../../shared/evidence/trajectory.ts";
import { messageOf } from "../../logger.ts";
import type { ProjectSettings } from "../../operator/settings.ts";
import { Refusal } from "../refusal.ts";
import { label, type TrialState } from "../trial-state.ts";
import { closedRange, type EgressLists, literalAddress, type Routes } from "./destination.ts";
import { endToEnd } from "./headers.ts";

export interface ProxyRules {
  /** Which of the lists is in force, for the remedy. */
  list: "allow" | "prepare";
  lists: EgressLists;
  operator: ProjectSettings["egress"];
}

/** The way to hosts, for CONNECT and for plain HTTP. */
export class HostProxy {
  readonly #rules: ProxyRules;
  readonly #network: Routes;
  readonly #state: TrialState;

  constructor(rules: ProxyRules, network: Routes, state: TrialState) {
    this.#rules = rules;
    this.#network = network;
    this.#state = state;
  }

  async tunnel(destination: Destination, client: Duplex, gone: AbortSignal): Promise<void> {
    const { socket } = await this.#open("connect", destination, gone);
    client.write("HTTP/1.1 200 Connection Established\r\n\r\n");
    // Either side may drop a tunnel at any time, and the other then learns of it by being closed.
    await pipeline(client, socket, client).catch(() => {});
  }

  async forward(
    url: URL,
    destination: Destination,
    request: IncomingMessage,
    response: ServerResponse,
    gone: AbortSignal,
  ): Promise<void> {
    const { socket, event } = await this.#open("http", destination, gone);
    const upstream = httpRequest({
      method: request.method,
      path: url.pathname + url.search,
      // The agent's own Host header could name another site on the same server.
      headers: { ...endToEnd(request.headers), host: url.host },
      createConnection: () => socket,
      signal: gone,
    });
    // An error is noticed below, before the answer or in its body. A later one must not end the worker.
    upstream.on("error", () => {});
    try {
      const [answer]: IncomingMessage[] = await once(request.pipe(upstream), "response");
      event.status = answer?.statusCode ?? 502;
      if (answer) await pipeline(answer, response.writeHead(event.status, endToEnd(answer.headers)));
    } catch (error) {
      throw this.#unreachable(event, error);
    } finally {
      socket.destroy();
    }
  }

  /** Checks the name before resolving it, since a look-up carries data out too. Dials only what was checked. */
  async #open(
    kind: "connect" | "http",
    destination: Destination,
    gone: AbortSignal,
  ): Promise<{ socket: Duplex; event: EgressEvent }> {
    const { list, lists, operator } = this.#rules;
    const state = this.#state;
    const target = `${destination.host}:${destination.port}`;
    await state.mayForward();
    if (!lists.every((rules) => allowsHost(rules, destination))) {
      throw state.deny(kind, target, `it is not in egress.${list}`);
    }
    const literal = literalAddress(destination.host);
    const spelledOut = operator[list].filter((rule) => !rule.startsWith("*"));
    const isSpelledOut = allowsHost(spelledOut, destination);
    const proxy = await this.#network.proxies.to(`${kind === "http" ? "http" : "https"}://${target}`);
    // A proxy looks a name up anew, so it is given only names that the operator chose, and that no agent controls.
    const byName = proxy !== undefined && isSpelledOut && !literal;
    const addresses = literal
      ? [literal]
      : await this.#network.resolve(destination.host).catch((error) => {
          if (byName) return [];
          throw this.#unreachable(state.log(kind, target), error);
        });
    const isNamed = literal !== undefined && isSpelledOut;
    const range = isNamed
      ? undefined
      : addresses.map((address) => closedRange(address, operator.private)).find(Boolean);
    if (range)
      throw state.deny(kind, target, `its address is ${range}, and not in the operator's egress.private`);

    const event = state.log(kind, target);
    let failure: unknown = "it has no address";
    const { host, port } = destination;
    for (const address of byName ? [host] : addresses) {
      try {
        const socket = proxy
          ? await proxy.tunnel(`${address.includes(":") ? `[${address}]` : address}:${port}`, gone)
          : await this.#network.dial(address, port, gone);
        return { socket, event };
      } catch (error) {
        failure = error;
      }
    }
    throw this.#unreachable(event, failure);
  }

  #unreachable(event: EgressEvent, error: unknown): Refusal {
    event.reason = label(messageOf(error));
    return new Refusal(502, `${event.target} could not be reached: ${event.reason}`, "api_error");
  }
}
