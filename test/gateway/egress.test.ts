import { once } from "node:events";
import { createServer } from "node:net";
import { describe, expect, test } from "vitest";
import { realNetwork } from "../../worker/gateway/egress/destination.ts";
import { attach, fakeNetwork, fundingOf, listen, setUp, webServer } from "./harness.ts";

// No address here is ever dialled: `fakeNetwork` only notes it.
const PUBLIC = "8.1.2.3";

async function withSite(hosts, options) {
  const site = await webServer((request, response) => {
    response.end(JSON.stringify({ url: request.url, headers: request.headers }));
  });
  return setUp({ network: fakeNetwork(hosts, site.port), ...options });
}

describe("hosts", () => {
  test("are closed by default, without so much as a look-up", async () => {
    const { raw, tunnel, trial, network } = await withSite({ "example.com": [PUBLIC] });
    expect((await raw("http://example.com/a")).status).toBe(403);
    expect((await tunnel("example.com:443")).status).toBe(403);
    expect(network.resolved).toEqual([]);
    expect((await trial.close()).egress).toMatchObject([
      { kind: "http", target: "example.com:80", allowed: false, reason: "it is not in egress.allow" },
      { kind: "connect", target: "example.com:443", allowed: false },
    ]);
  });

  test("are resolved once, and dialled at the address that was checked, under their own name", async () => {
    const { raw, trial, network } = await withSite(
      { "example.com": [PUBLIC] },
      { egress: { allow: ["example.com"] } },
    );
    const { text } = await raw("http://example.com/a?b=1", {
      headers: { host: "other.test", "proxy-authorization": "x" },
    });
    expect(JSON.parse(text)).toEqual({
      url: "/a?b=1",
      headers: { host: "example.com", connection: "close" },
    });
    expect([network.resolved, network.dialled]).toEqual([["example.com"], [`${PUBLIC}:80`]]);
    expect((await trial.close()).egress).toMatchObject([{ allowed: true, status: 200 }]);
  });

  test.each([
    ["docs.example.com:443", 200],
    ["DOCS.Example.com.:443", 200],
    ["docs.example.com:22", 403],
    ["a.docs.example.com:443", 403],
    ["a.b.example.org:80", 200],
    ["example.org:443", 403],
    ["badexample.org:443", 403],
    ["git.example.net:2222", 200],
    ["git.example.net:443", 403],
    ["docs.example.com@evil.test:443", 403],
    ["xn--bcher-kva.example:443", 200],
  ])("CONNECT %s gives %i", async (target, status) => {
    const allow = ["docs.example.com", "*.example.org", "git.example.net:2222", "bücher.example"];
    const { tunnel } = await withSite(new Proxy({}, { get: () => [PUBLIC] }), { egress: { allow } });
    expect((await tunnel(target)).status).toBe(status);
  });

  test("must be on the operator's list too", async () => {
    const hosts = { "a.test": [PUBLIC], "b.test": [PUBLIC] };
    const { tunnel } = await withSite(hosts, {
      egress: { allow: ["*"] },
      operator: { egress: { allow: ["a.test"] } },
    });
    expect([(await tunnel("a.test:443")).status, (await tunnel("b.test:443")).status]).toEqual([200, 403]);
  });

  test.each([
    "127.0.0.1",
    "0.0.0.0",
    "10.1.2.3",
    "172.16.0.1",
    "192.168.1.1",
    "169.254.7.7",
    "100.64.0.1",
    "224.0.0.1",
    "::1",
    "fe80::1",
    "fd00::1",
    "::ffff:10.1.2.3",
    "::ffff:8.1.2.3",
    "::a01:203",
    "64:ff9b::a01:203",
    "2002:a01:203::",
  ])("that resolve to %s are refused", async (address) => {
    const { tunnel, network } = await withSite(
      { "sly.test": [PUBLIC, address] },
      { egress: { allow: ["sly.test"] } },
    );
    expect((await tunnel("sly.test:443")).status).toBe(403);
    expect(network.dialled).toEqual([]);
  });

  test.each(["0x0a010203:80", "167838211:80", "10.1:80", "[::ffff:10.1.2.3]:80"])(
    "spelled %s are refused as what they are",
    async (target) => {
      const { tunnel, network, trial } = await withSite({}, { egress: { allow: ["*", "10.1.2.3"] } });
      expect((await tunnel(target)).status).toBe(403);
      expect([network.resolved, network.dialled]).toEqual([[], []]);
      expect((await trial.close()).egress[0].reason).toMatch(/private|ipv4Mapped/);
    },
  );

  test("may be private where the operator names the range", async () => {
    const operator = { egress: { private: ["10.1.0.0/16", "fd00::1"] } };
    const hosts = { "in.test": ["10.1.2.3", "fd00::1"], "out.test": ["10.2.0.1"] };
    const { tunnel } = await withSite(hosts, { operator, egress: { allow: ["*.test"] } });
    expect([(await tunnel("in.test:443")).status, (await tunnel("out.test:443")).status]).toEqual([200, 403]);
  });

  test("that cannot be reached give a 502, and are in the evidence", async () => {
    const network = fakeNetwork({ "down.test": [PUBLIC] });
    const { raw, trial } = await setUp({ network, egress: { allow: ["*.test"] } });
    expect([(await raw("http://down.test/")).status, (await raw("http://gone.test/")).status]).toEqual([
      502, 502,
    ]);
    const { egress, stop } = await trial.close();
    expect([stop, ...egress.map(({ reason }) => reason)]).toEqual([
      null,
      "ECONNREFUSED",
      "ENOTFOUND gone.test",
    ]);
  });

  test("a tunnel to a server that the operator spells out carries bytes both ways, until the trial ends", async () => {
    const echo = `127.0.0.1:${await listen(createServer((socket) => socket.on("error", () => {}).pipe(socket)))}`;
    const egress = { allow: [echo] };
    const { tunnel, trial } = await setUp({ network: realNetwork, egress, operator: { egress } });
    const { socket } = await tunnel(echo);
    socket.write("ping");
    expect(String(await once(socket, "data"))).toBe("ping");
    await Promise.all([trial.close(), once(socket, "close")]);
  });

  test("a client that ignores NO_PROXY still reaches the gateway", async () => {
    const { raw, tunnel, url, trial } = await setUp();
    expect((await raw(`${url}/v1/messages`, { method: "POST", body: "{}" })).status).toBe(200);
    const { socket } = await tunnel(new URL(url).host);
    socket.write("POST /v1/messages HTTP/1.1\r\nhost: x\r\ncontent-length: 2\r\n\r\n{}");
    expect(String(await once(socket, "data"))).toContain("200 OK");
    expect(await trial.close()).toMatchObject({ egress: [], measured: { num_turns: 2 } });
  });
});

describe("what the provider runs", () => {
  const link = "https://files.test/a.png";
  const content = (part) => [{ role: "user", content: [part] }];
  const hosted = [
    ["messages", { tools: [{ type: "web_search_20250305", name: "web_search" }] }, "provider:web_search"],
    [
      "messages",
      { tools: [{ type: "web_fetch_20250910", allowed_domains: ["a.files.test"] }] },
      "*.files.test",
    ],
    ["messages", { tools: [{ type: "code_execution_20250825" }] }, "provider:code_execution"],
    ["messages", { mcp_servers: [{ type: "url", url: link }] }, "files.test"],
    ["messages", { messages: content({ type: "image", source: { type: "url", url: link } }) }, "files.test"],
    ["chat", { web_search_options: {} }, "provider:web_search"],
    ["chat", { model: "vendor/model:online" }, "provider:web_search"],
    ["chat", { messages: content({ type: "image_url", image_url: { url: link } }) }, "files.test"],
    ["responses", { tools: [{ type: "web_search" }] }, "provider:web_search"],
    [
      "responses",
      { input: [{ type: "additional_tools", tools: [{ type: "web_search_preview" }] }] },
      "provider:web_search",
    ],
    ["responses", { tools: [{ type: "mcp", server_url: link }] }, "files.test"],
    ["responses", { tools: [{ type: "not_yet_invented" }] }, "provider:not_yet_invented"],
    ["responses", { background: true }, "provider:background"],
  ];

  test.each(hosted)("%s %j is refused unless egress has %s", async (protocol, fields, rule) => {
    const { open, provider } = await setUp();
    const closed = await open({ egress: { allow: ["other.test"] } });
    expect((await closed.ask(protocol, fields)).status).toBe(403);
    expect(provider.requests).toEqual([]);
    expect(await closed.trial.close()).toMatchObject({
      stop: null,
      egress: [{ kind: "provider", allowed: false }],
    });

    const opened = await open({ egress: { allow: [rule] } });
    for (const _ of [1, 2]) expect((await opened.ask(protocol, fields)).status).toBe(200);
    expect((await opened.trial.close()).egress).toMatchObject([{ kind: "provider", allowed: true }]);
  });

  test.each([
    ["messages", { tools: [{ name: "web_search" }, { type: "bash_20250124" }, { type: "custom" }] }],
    [
      "chat",
      {
        tools: [{ type: "function" }],
        messages: content({ image_url: { url: "data:image/png;base64,AA" } }),
      },
    ],
    [
      "responses",
      {
        tools: [
          { type: "namespace", tools: [{ type: "function" }] },
          { type: "custom" },
          { type: "local_shell" },
        ],
      },
    ],
  ])("%s: the agent's own tools are no egress", async (protocol, fields) => {
    const { ask } = await setUp();
    expect((await ask(protocol, fields)).status).toBe(200);
  });

  test("other endpoints are closed unless named, and no spelling of a model's gets past the meter", async () => {
    const seen = [];
    const { url } = await webServer((request, response) => response.end(`${seen.push(request.url)}`));
    const { open } = await setUp({ env: { OPENAI_BASE_URL: `${url}/v1`, ANTHROPIC_BASE_URL: url } });
    const some = await open({ egress: { allow: ["provider:embeddings"] } });
    expect([
      (await some.post("/v1/embeddings", {})).status,
      (await some.post("/v1/files", {})).status,
    ]).toEqual([200, 404]);
    expect((await some.trial.close()).egress).toMatchObject([
      { target: "POST /v1/embeddings", allowed: true, status: 200 },
      { target: "POST /v1/files", allowed: false },
    ]);
    const all = await open({ egress: { allow: ["provider:*"] } });
    for (const path of [
      "/v1/chat/completions/",
      "/v1//responses",
      "/v1/Messages",
      "/v1/%6dessages",
      "/v1/messages/batches",
    ]) {
      expect((await all.raw(path, { method: "POST", body: "{}" })).status).toBe(404);
    }
    expect(seen).toEqual(["/v1/embeddings"]);
  });

  test("a model that is called at another endpoint is charged, and stopped at the cap", async () => {
    const { url } = await webServer((_, response) => response.end('{"usage":{"prompt_tokens":1000000}}'));
    const { post, trial } = await setUp({
      env: { OPENAI_BASE_URL: url },
      egress: { allow: ["provider:embeddings"] },
      prices: { small: { input: 2, output: 0 } },
      funding: fundingOf(3),
    });
    const embed = async () => (await post("/v1/embeddings", { model: "small", input: "Hi" })).status;
    expect([await embed(), await embed(), await embed()]).toEqual([200, 200, 429]);
    expect((await trial.close()).spent_usd).toBe(4);
  });

  test("secret data does not reach a cloud model through another endpoint of a local provider", async () => {
    const { url } = await webServer((_, response) => response.end("{}"));
    const { post } = await setUp({
      env: { OPENAI_BASE_URL: url },
      operator: { providers: { openai: { location: "local" } } },
      egress: { allow: ["provider:completions"], data: "secret" },
    });
    const statusFor = async (model) => (await post("/v1/completions", { model })).status;
    expect([await statusFor("m"), await statusFor("m:cloud")]).toEqual([200, 403]);
  });

  test.each([
    ["GET", "models", 15, 0.000015],
    ["POST", "missing", 15, 0.000015],
    ["POST", "embeddings", 15, null],
    ["POST", "completions", null, null],
  ])(
    "after %s /%s a trial's tokens are %s and its cost is %s",
    async (method, path, input_tokens, cost_usd) => {
      const answer = JSON.stringify({ choices: [], usage: { prompt_tokens: 15, completion_tokens: 0 } });
      const { url } = await webServer(({ url }, response) =>
        response.writeHead(url === "/missing" ? 404 : 200).end(answer),
      );
      const { ask, raw, trial } = await setUp({
        env: { OPENAI_BASE_URL: url },
        egress: { allow: ["provider:*"] },
        prices: { "my-model": { input: 1, output: 1 } },
      });
      await ask("chat");
      await raw(`/v1/${path}`, { method });
      expect((await trial.close()).measured.usage).toMatchObject({ input_tokens, cost_usd });
    },
  );
});

test.each([
  ["internal", {}, "m", 200],
  ["personal", {}, "m", 403],
  ["personal", { trusted_for: ["personal"] }, "m", 200],
  ["secret", { trusted_for: ["personal"] }, "m", 403],
  ["secret", { location: "local" }, "m", 200],
  ["secret", { location: "local" }, "gpt-oss:120b-cloud", 403],
])("%s data to a provider with %j and the model %s gives %i", async (data, openai, model, status) => {
  const { ask, post } = await setUp({ egress: { data }, operator: { providers: { openai } } });
  expect((await ask("chat", { model })).status).toBe(status);
  expect((await post("/v1/responses/input_tokens", { model })).status).toBe(status);
});

test("`prepare` reaches any public host unless narrowed, and no model, key or service", async () => {
  const hosts = { "packages.test": [PUBLIC], "other.test": [PUBLIC], "inner.test": ["10.1.2.3"] };
  const { gateway, settings, design, provider } = await withSite(hosts);
  const statuses = async ({ raw }) =>
    Promise.all(Object.keys(hosts).map(async (host) => (await raw(`http://${host}/`)).status));
  const prepare = gateway.openPrepare({ settings, design });
  const wide = await attach(prepare);
  expect(await statuses(wide)).toEqual([200, 200, 403]);
  expect([(await wide.ask("chat")).status, (await wide.raw("/services/orders")).status]).toEqual([403, 403]);
  expect(Object.keys(wide.env).filter((name) => !/proxy/i.test(name))).toEqual([]);
  expect([prepare.close().length, provider.requests]).toEqual([3, []]);

  const narrow = gateway.openPrepare({
    settings,
    design: { egress: { ...design.egress, prepare: ["packages.test"] } },
  });
  expect(await statuses(await attach(narrow))).toEqual([200, 403, 403]);
});
