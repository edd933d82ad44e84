import { json } from "node:stream/consumers";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { waitUntil } from "../support/services.ts";
import { latch, PROTOCOLS, setUp, tokensOf, webServer } from "./harness.ts";

const quick = { retry_for: "20ms" };
const operator = { providers: { openai: quick, anthropic: quick } };
const prices = { "my-model": { input: 1, output: 5 } };
/** Gives these answers in turn, and then sound ones. */
const inTurn =
  (...behaviours) =>
  () =>
    behaviours.shift();

/** From now on the gateway's clock moves only as the test says, however loaded the machine is. */
function stopTime() {
  let now = performance.now();
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  return (ms) => {
    now += ms;
  };
}

describe("the provider's faults", () => {
  test.each([
    { status: 409 },
    { status: 429 },
    { status: 498 },
    { status: 500 },
    { status: 529 },
    { cut: "reset" },
    { cut: "end" },
  ])("%j is tried again, unseen by the agent", async (fault) => {
    const { ask, trial, provider } = await setUp({ reply: inTurn(fault, fault), operator });
    expect((await ask("messages")).status).toBe(200);
    const { measured, trajectory, stop } = await trial.close();
    expect(provider.requests).toHaveLength(3);
    expect([measured.num_turns, trajectory.steps.length, stop]).toEqual([1, 1, null]);
    expect(trajectory.steps[0].error).toBeUndefined();
    expect(measured.usage.output_tokens).toBeGreaterThan(0);
    expect(trial.waitedMs()).toBeGreaterThan(15);
  });

  test("a 429 holds back every trial on that provider for as long as it asks, and no other provider's", async () => {
    const { open, ask, trial, provider } = await setUp({
      reply: inTurn({ status: 429, headers: { "retry-after": "100" } }),
    });
    ask("chat").catch(() => {});
    await waitUntil("the back-off", () => provider.requests.length === 1 && trial.waitedMs() > 0);
    const other = await open({ choice: { model: "m" } });
    other.trial.chat({ messages: [] });
    await waitUntil("the other trial to be held", () => other.trial.waitedMs() > 600);
    expect(provider.requests).toHaveLength(1);
    await other.trial.close();
    const elsewhere = await open({ choice: { provider: "scripted" } });
    expect((await elsewhere.ask("chat")).status).toBe(200);
    expect((await other.trial.close()).stop.kind).toBe("provider_error");
    // The agent ran out of patience, or time, while the provider was failing it.
    expect((await trial.close()).stop.kind).toBe("provider_error");
  });

  test("an outage ends the attempt as the provider's, with the cause", async () => {
    const { ask, trial } = await setUp({ reply: () => ({ status: 503 }), operator });
    expect((await ask("chat")).headers.get("x-should-retry")).toBe("false");
    expect(trial.stopped.reason).toMatchObject({
      kind: "provider_error",
      cause: expect.stringContaining("status 503"),
    });
    expect(await trial.close()).toMatchObject({ spent_usd: 0, measured: { num_turns: 0 } });
  });

  test("so does a provider that drops every connection", async () => {
    const { url } = await webServer((request) => request.destroy());
    const { trial } = await setUp({ operator, env: { OPENAI_BASE_URL: url }, choice: { model: "m" } });
    expect((await trial.chat({ messages: [] })).error).toContain("socket hang up");
    expect((await trial.close()).stop.kind).toBe("provider_error");
  });

  describe.each(PROTOCOLS)("a %s stream", (protocol) => {
    test.each(["reset", "end", "error", "stall"])(
      "that is broken off (%s) is charged, unmeasured and not the agent's fault",
      async (cut) => {
        const stalls = { stall_after: cut === "stall" ? "300ms" : "1m" };
        const seen = latch();
        const reply = () => ({
          cut,
          text: "word ".repeat(40),
          beforeEvent: (index) => index === 1 && seen.opened,
        });
        const { post, trial } = await setUp({
          reply,
          prices,
          operator: { providers: { openai: stalls, anthropic: stalls } },
        });
        const response = await post(`/v1/${protocol === "chat" ? "chat/completions" : protocol}`, {
          model: "my-model",
          stream: true,
        });
        seen.open();
        await response.text().catch(() => {});
        const { stop, measured, spent_usd } = await trial.close();
        expect(stop.kind).toBe("provider_error");
        expect(measured.usage).toMatchObject({ output_tokens: null, cost_usd: null });
        expect(spent_usd).toBeGreaterThan(0);
      },
    );

    test("that the agent asks for again counts once in its usage, and twice in the spend", async () => {
      const broken = await setUp({ reply: inTurn({ cut: "end" }), prices });
      const sound = await setUp({ prices });
      for (const { ask } of [broken, broken, sound]) await ask(protocol, { stream: true });
      const [twice, once] = [await broken.trial.close(), await sound.trial.close()];
      expect(twice.stop).toBeNull();
      expect(twice.measured.usage).toEqual(once.measured.usage);
      expect(twice.measured.num_turns).toBe(1);
      expect(twice.spent_usd).toBeGreaterThan(once.spent_usd);
    });
  });

  test.each([
    [{ status: 401 }],
    [{ status: 402 }],
    [{ status: 400, error: { code: 400, message: "API key not valid. Please pass a valid API key." } }],
    [{ status: 403, error: { type: "forbidden", message: "Request not allowed" } }],
    [{ status: 403, error: { type: "request_forbidden", code: "unsupported_country_region_territory" } }],
    [{ status: 429, error: { type: "insufficient_quota", message: "You exceeded your quota" } }],
    [{ status: 400, error: { type: "invalid_request_error", message: "Your credit balance is too low." } }],
  ])("a rejected key or empty account (%j) is final at once", async (fault) => {
    const { ask, trial, provider } = await setUp({ reply: () => fault });
    const { text } = await ask("messages");
    const closed = await trial.close();
    expect(provider.requests).toHaveLength(1);
    expect(closed.stop).toMatchObject({
      kind: "invalid",
      cause: expect.stringContaining(`anthropic rejected the call (status ${fault.status}`),
    });
    expect(text + JSON.stringify(closed)).not.toContain(provider.env.ANTHROPIC_API_KEY);
  });

  test("an answer that the provider ended for want of capacity is tried again", async () => {
    const reasons = ["insufficient_system_resource", "stop"];
    const { url } = await webServer((_, response) =>
      response.end(
        JSON.stringify({ choices: [{ message: { content: reasons[0] }, finish_reason: reasons.shift() }] }),
      ),
    );
    const { trial } = await setUp({ operator, env: { OPENAI_BASE_URL: url }, choice: { model: "m" } });
    expect(await trial.chat({ messages: [] })).toMatchObject({ text: "stop" });
  });

  test.each([
    ['{"detail":"Not Found"}', "invalid"],
    ["404 page not found", "invalid"],
    ['{"error":{"message":"Invalid URL (POST /chat/completions)"}}', "invalid"],
    ['{"object":"error","message":"The model `m` does not exist."}', undefined],
    ['{"error":{"message":"No endpoints found that support tool use"}}', undefined],
  ])("a 404 with %s stops the trial as %s", async (body, kind) => {
    const { url } = await webServer((_, response) => response.writeHead(404).end(body));
    const { ask, trial } = await setUp({ env: { OPENAI_BASE_URL: url } });
    expect((await ask("chat")).status).toBe(404);
    expect((await trial.close()).stop?.kind).toBe(kind);
  });

  /** An ingress in front of the model `m`, which answers as `isUp` says. */
  async function behindIngress(isUp) {
    const { url } = await webServer(async (request, response) =>
      isUp((await json(request)).model)
        ? response.end(JSON.stringify({ choices: [{ message: { content: "hi" }, finish_reason: "stop" }] }))
        : response.writeHead(404).end("404 page not found"),
    );
    return setUp({ operator, env: { OPENAI_BASE_URL: url }, choice: { model: "m" } });
  }

  test("a bare 404 for a model that has answered before is tried again, and then an outage", async () => {
    const states = [true, false, true];
    const { trial } = await behindIngress(() => states.shift());
    expect(await trial.chat({ messages: [] })).toMatchObject({ text: "hi" });
    expect(await trial.chat({ messages: [] })).toMatchObject({ text: "hi" });
    await trial.chat({ messages: [] });
    expect((await trial.close()).stop?.kind).toBe("provider_error");
  });

  test("a bare 404 for another model stays the agent's", async () => {
    const { ask, trial } = await behindIngress((model) => model === "m");
    await trial.chat({ messages: [] });
    expect((await ask("chat", { model: "other" })).status).toBe(404);
    expect((await trial.close()).stop).toBeNull();
  });

  test("a proxy's page that forbids every call makes the trial invalid", async () => {
    const { url } = await webServer((_, response) => response.writeHead(403).end("<h1>Access Denied</h1>"));
    const { ask, trial } = await setUp({ env: { OPENAI_BASE_URL: url } });
    await ask("chat");
    expect((await trial.close()).stop?.kind).toBe("invalid");
  });

  test("a provider with no key is never called, and the cause names the variable", async () => {
    const operator = { providers: { openai: { key_env: "UNSET_KEY" } } };
    const { ask, trial, provider } = await setUp({ operator });
    expect((await ask("chat")).status).toBe(403);
    expect(provider.requests).toEqual([]);
    expect((await trial.close()).stop).toMatchObject({
      kind: "invalid",
      cause: expect.stringContaining("Set UNSET_KEY"),
    });
  });
});

describe("nothing that the agent does voids its trial", () => {
  test.each([
    { status: 400 },
    { status: 403 },
    { status: 404, error: { message: "model: Your credit balance is too low, insufficient_quota" } },
    { status: 413 },
    { status: 429, error: { code: "rate_limit_exceeded", message: "Request too large for this model" } },
  ])("%j goes back to it, once", async (fault) => {
    const { ask, trial, provider } = await setUp({ reply: () => fault });
    const { status, text } = await ask("chat");
    const closed = await trial.close();
    expect([status, provider.requests.length, closed.stop]).toEqual([fault.status, 1, null]);
    expect(closed.measured).toMatchObject({ num_turns: 0, usage: { input_tokens: 0 } });
    expect(text + JSON.stringify(closed)).not.toContain(provider.env.OPENAI_API_KEY);
  });

  test("hanging up during a 429 sooner than any model answers", async () => {
    const pass = stopTime();
    const { ask, trial, provider } = await setUp({
      reply: () => ({ status: 429, headers: { "retry-after": "100" } }),
    });
    ask("chat").catch(() => {});
    await waitUntil("the back-off", () => {
      pass(1);
      return provider.requests.length === 1 && trial.waitedMs() > 0;
    });
    expect((await trial.close()).stop).toBeNull();
  });

  test("a 401 from an endpoint that the key is not meant for", async () => {
    const { url } = await webServer((_, response) => response.writeHead(401).end());
    const { post, trial } = await setUp({ env: { OPENAI_BASE_URL: url }, egress: { allow: ["provider:*"] } });
    expect((await post("/v1/organization/users", {})).status).toBe(401);
    expect((await trial.close()).stop).toBeNull();
  });

  test("an error in a stream that its own request caused", async () => {
    const error = { code: "context_length_exceeded", message: "Too long" };
    const { ask, trial } = await setUp({ reply: () => ({ cut: "error", error }) });
    expect((await ask("responses", { stream: true })).text).toContain("context_length_exceeded");
    expect((await trial.close()).stop).toBeNull();
  });

  test.each([true, false])("hanging up on an answer (stream: %s), which is still charged", async (stream) => {
    const { ask, trial, provider } = await setUp({ reply: inTurn({ cut: "stall" }), prices });
    const quit = new AbortController();
    ask("messages", { stream }, { signal: quit.signal }).catch(() => {});
    await waitUntil("the answer to begin", () => provider.ledger.calls === 1);
    quit.abort();
    const { stop, spent_usd, measured } = await trial.close();
    expect([stop, measured.usage.output_tokens]).toEqual([null, null]);
    expect(spent_usd).toBeGreaterThan(0);
  });

  test("asking only for another model than its arm names, from a provider with no key", async () => {
    const { ask, trial } = await setUp({
      operator: { providers: { openai: { key_env: "UNSET_KEY" } } },
      choice: { model: "claude-haiku-4-5" },
    });
    expect((await ask("chat")).status).toBe(403);
    expect((await trial.close()).stop).toBeNull();
  });

  test("asking for a provider that it may not use, beside one that answers it", async () => {
    const { ask, trial, provider } = await setUp({
      operator: { providers: { openai: { key_env: "UNSET_KEY" } } },
    });
    await ask("chat");
    await ask("messages");
    const { stop, measured } = await trial.close();
    expect(stop).toBeNull();
    expect(tokensOf(measured.usage)).toEqual(tokensOf(provider.ledger));
  });

  test.each(["", "not json", "[1]", `{"messages":${"[".repeat(100_000)}${"]".repeat(100_000)}}`])(
    "a malformed body (%#)",
    async (body) => {
      const { raw, ask, trial } = await setUp();
      expect((await raw("/v1/messages", { method: "POST", body })).status).toBe(400);
      expect((await ask("messages")).status).toBe(200);
      expect((await trial.close()).stop).toBeNull();
    },
  );
});

describe("a fault that could be either side's is put to the test", () => {
  /** A provider whose status depends on the request. With none it stays silent. */
  async function setUpWith(statusOf, retry_for = "20ms") {
    const bodies = [];
    const { url } = await webServer(async (request, response) => {
      bodies.push(String(Buffer.concat(await request.toArray())));
      const status = statusOf(bodies.at(-1), bodies.length);
      const answer = { choices: [], usage: { prompt_tokens: 10, completion_tokens: 5 } };
      if (status === "blank") response.end('{"choices":[]}');
      else if (status === "blank stream")
        response.writeHead(200, { "content-type": "text/event-stream" }).end("data: [DONE]\n\n");
      else if (status) response.writeHead(status).end(JSON.stringify(answer));
    });
    const operator = { providers: { openai: { retry_for } } };
    return { bodies, ...(await setUp({ operator, env: { OPENAI_BASE_URL: url }, prices })) };
  }
  const choking = (body) => (body.includes("too long") ? 500 : 200);

  const slowOnHard = (body) => (body.includes("hard") ? undefined : 200);
  const hungOnce = (_, count) => (count > 1 ? 200 : undefined);

  test.each([
    ["silent to all", () => undefined, 0, "provider_error", 2],
    ["slow on this request, each time", slowOnHard, 5000, undefined, 3],
    ["hung on one connection", hungOnce, 600_000, "provider_error", 3],
    ["given no time to answer", hungOnce, 0, undefined, 2],
  ])("a provider that is %s", async (_, statusOf, silentMs, kind, requests) => {
    const { ask, trial, bodies } = await setUpWith(statusOf);
    const pass = stopTime();
    ask("chat", { prompt: "hard" }).catch(() => {});
    await waitUntil("the call", () => bodies.length === 1);
    pass(silentMs);
    expect((await trial.close()).stop?.kind).toBe(kind);
    expect(bodies).toHaveLength(requests);
  });

  test.each([
    [409, "every time", "provider_error"],
    [409, "for one request alone", undefined],
    ["blank", "every time", "provider_error"],
    ["blank", "for one request alone", undefined],
    ["blank stream", "every time", "provider_error"],
  ])("an answer of %s %s stops the trial as %s", async (fault, _, kind) => {
    const { ask, trial } = await setUpWith((body) => (kind || body.includes("hard") ? fault : 200));
    await ask("chat", { prompt: "hard" });
    expect((await trial.close()).stop?.kind).toBe(kind);
  });

  test("a 500 for the very first request alone goes back to the agent", async () => {
    const { ask, trial } = await setUpWith(choking);
    expect((await ask("chat", { prompt: "too long" })).status).toBe(500);
    expect((await trial.close()).stop).toBeNull();
  });

  test("a 500 for one request alone goes back to the agent, but not for ever", async () => {
    const { ask, trial } = await setUpWith(choking);
    const statuses = [(await ask("chat")).status];
    for (let times = 0; times < 4; times++) statuses.push((await ask("chat", { prompt: "too long" })).status);
    expect(statuses).toEqual([200, 500, 500, 500, 429]);
    const { stop, measured, spent_usd } = await trial.close();
    expect([stop.kind, measured.usage.input_tokens]).toEqual(["limit", 10]);
    expect(spent_usd).toBeGreaterThan(measured.usage.cost_usd);
  });

  test.each([
    ["for that request alone", choking, undefined],
    ["for every request", (_, count) => (count > 1 ? 500 : 200), "provider_error"],
    ["that does not come again", (_, count) => (count === 2 ? 500 : 200), "provider_error"],
  ])("an agent that quits in the back-off after a 500 %s", async (_, statusOf, kind) => {
    const pass = stopTime();
    const { ask, trial } = await setUpWith((body, count) => {
      if (count === 2) pass(1000);
      if (count === 2) void trial.close();
      return statusOf(body, count);
    }, "1m");
    await ask("chat");
    await ask("chat", { prompt: "too long" }).catch(() => {});
    expect((await trial.close()).stop?.kind).toBe(kind);
  });
});
