import { once } from "node:events";
import { createServer as createHttpServer, request } from "node:http";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { createGateway } from "../../worker/gateway/gateway.ts";
import { loadOperator } from "../../worker/operator/load.ts";
import { startScriptedServer } from "../../worker/scripted/server.ts";
import { scratchFolder } from "../support/services.ts";

export const PROTOCOLS = ["messages", "chat", "responses"];
const PATHS = { messages: "/v1/messages", chat: "/v1/chat/completions", responses: "/v1/responses" };

export async function listen(server) {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return server.address().port;
}

export async function webServer(handler) {
  const port = await listen(createHttpServer(handler));
  return { port, url: `http://127.0.0.1:${port}` };
}

export function operatorWith(file, env = {}, mode = { embedded: true }) {
  const folder = scratchFolder({ "operator.yaml": typeof file === "string" ? file : stringify(file) });
  return loadOperator({ ...env, FAIRTRIAL_CONFIG: join(folder, "operator.yaml") }, mode);
}

/** Every address is a fiction: whatever is dialled, the connection goes to the test's own server. */
export function fakeNetwork(hosts = {}, port = undefined) {
  const network = {
    resolved: [],
    dialled: [],
    async resolve(host) {
      network.resolved.push(host);
      if (!hosts[host]) throw new Error(`ENOTFOUND ${host}`);
      return hosts[host];
    },
    async dial(address, asked) {
      network.dialled.push(`${address}:${asked}`);
      if (!port) throw new Error("ECONNREFUSED");
      return connect(port, "127.0.0.1");
    },
  };
  return network;
}

export function fundingOf(allowance = null) {
  const funding = {
    allowance,
    spent: 0,
    live: true,
    isLive: () => funding.live,
    remainingUsd: () => (funding.allowance === null ? null : funding.allowance - funding.spent),
    askForMore: async () => false,
    charge(usd) {
      funding.spent += usd;
    },
  };
  return funding;
}

/** Stands where a sandbox would: a loopback port whose connections go to the channel. */
export async function attach(channel) {
  const port = await listen(createServer((socket) => channel.accept(socket)));
  const env = channel.variables(port);
  const url = `http://127.0.0.1:${port}`;
  const post = (path, body, init = {}) =>
    fetch(url + path, { method: "POST", body: JSON.stringify(body), ...init });
  return {
    env,
    url,
    post,
    /** Sends a model request, and reads the answer to its end or its cut. */
    async ask(protocol, { prompt = "Hello", ...fields } = {}, init = {}) {
      const said = [{ role: "user", content: prompt }];
      const body = { model: "my-model", [protocol === "responses" ? "input" : "messages"]: said, ...fields };
      const response = await post(PATHS[protocol], body, init);
      const text = await response.text().catch(() => null);
      return { status: response.status, headers: response.headers, text };
    },
    /** Sends the target as it is written, which `fetch` would not. */
    async raw(path, { body = undefined, ...options } = {}) {
      const [response] = await once(
        request({ host: "127.0.0.1", port, path, agent: false, ...options }).end(body),
        "response",
      );
      const bytes = Buffer.concat(await response.toArray());
      return { status: response.statusCode, headers: response.headers, bytes, text: bytes.toString() };
    },
    async tunnel(path) {
      const [response, socket] = await once(
        request({ host: "127.0.0.1", port, method: "CONNECT", path, agent: false }).end(),
        "connect",
      );
      onTestFinished(() => socket.destroy());
      return { status: response.statusCode, socket };
    },
  };
}

/** A gateway in front of the scripted provider, with one trial open. `open` opens further ones. */
export async function setUp({
  reply,
  script,
  operator = {},
  env = {},
  network = fakeNetwork(),
  ...first
} = {}) {
  const provider = await startScriptedServer({ reply, script });
  const { defaults: settings, proxies } = await operatorWith(operator, { ...provider.env, ...env });
  const gateway = createGateway(proxies, network);
  onTestFinished(async () => {
    gateway.close();
    await provider.close();
  });
  async function open({ egress = {}, prices, funding = fundingOf(), ...options } = {}) {
    const design = { egress: { allow: [], data: "internal", ...egress }, prices };
    const trial = gateway.openTrial({ settings, design, choice: {}, limits: {}, funding, ...options });
    return { trial, funding, design, ...(await attach(trial)) };
  }
  return { provider, gateway, settings, network, open, ...(await open(first)) };
}

export function tokensOf({ input_tokens, output_tokens, cache_read_tokens, cache_write_tokens }) {
  return { input_tokens, output_tokens, cache_read_tokens, cache_write_tokens };
}

export function latch() {
  let open = () => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
