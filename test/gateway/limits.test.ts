import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { trialLimits } from "../../worker/gateway/limits.ts";
import { waitUntil } from "../support/services.ts";
import { fundingOf, latch, PROTOCOLS, setUp } from "./harness.ts";

const prices = { "my-model": { input: 1000, output: 1000 } };
const usage = { input_tokens: 900, output_tokens: 100 };
/** Each call uses 1,000 tokens, or one dollar, whatever it asked for. */
const reply = () => setImmediate({ usage });
const times = (count, call) => Promise.all(Array.from({ length: count }, call));

test.each([
  ["tokens", { limits: { total_tokens: 4500 } }, "total tokens 5000 reached limits.trial.total_tokens 4500"],
  ["cost", { limits: { cost_usd: 4.5 }, prices }, "cost $5 reached limits.trial.cost_usd $4.5"],
  ["the allowance", { funding: fundingOf(4.5), prices }, "the trial's lease has ended"],
])("50 parallel calls overshoot a limit on %s by one at most", async (_, options, cause) => {
  const { ask, provider, trial } = await setUp({ reply, ...options });
  const answers = await times(50, (_, index) => ask(PROTOCOLS[index % 3], { stream: true, max_tokens: 1 }));
  expect(provider.ledger.calls).toBe(5);
  expect(answers.filter(({ status }) => status === 200)).toHaveLength(5);
  expect(trial.stopped.reason.cause).toBe(cause);
  expect((await trial.close()).measured.usage.input_tokens).toBe(4500);
});

test("far from any limit, calls run side by side", async () => {
  const all = latch();
  const { ask, provider } = await setUp({ reply: () => all.opened });
  const answers = times(30, () => ask("chat", { stream: true }));
  await waitUntil("every call to be open", () => provider.requests.length === 30);
  all.open();
  expect(new Set((await answers).map(({ status }) => status))).toEqual(new Set([200]));
});

test("a limit of 0 refuses the first call, in the way that real agents do not retry", async () => {
  const { ask, provider, trial } = await setUp({ limits: { total_tokens: 0 } });
  const { status, headers, text } = await ask("responses");
  expect([status, headers.get("x-should-retry")]).toEqual([429, "false"]);
  expect(JSON.parse(text).error).toMatchObject({ type: "insufficient_quota", code: "insufficient_quota" });
  expect((await trial.close()).stop.kind).toBe("limit");
  expect(provider.requests).toEqual([]);
});

test("answers with no usage still run into the limit", async () => {
  const { ask, trial } = await setUp({
    reply: () => ({ usage: null, text: "x".repeat(900) }),
    limits: { total_tokens: 500 },
  });
  const statuses = [];
  for (let call = 0; call < 3; call++) statuses.push((await ask("chat", { stream: true })).status);
  expect(statuses).toEqual([200, 200, 429]);
  expect((await trial.close()).measured.usage.output_tokens).toBeNull();
});

test("absent limits take defaults, within the operator's ceilings", () => {
  expect(trialLimits({ cost_usd: 0 }, { total_tokens: 5 })).toEqual({
    timeout_ms: 900_000,
    total_tokens: 5,
    cost_usd: 0,
  });
});

test("an experiment's lower price is reported, but gets it past neither a ceiling nor an allowance", async () => {
  const free = { "my-model": { input: 0, output: 0 } };
  const { ask, trial, funding } = await setUp({
    reply,
    prices: free,
    operator: { prices, ceilings: { cost_usd: 2 } },
  });
  await times(5, () => ask("chat"));
  const { measured, stop } = await trial.close();
  expect(measured).toMatchObject({ num_turns: 2, usage: { cost_usd: 0 } });
  expect(stop.cause).toContain("the operator's ceiling of $2");
  expect(funding.spent).toBe(2);
});

test("under a limit on cost, a model with no price is never called", async () => {
  const { ask, provider, trial } = await setUp({ limits: { cost_usd: 1 } });
  const { status, text } = await ask("chat", { model: "unheard-of" });
  expect(status).toBe(403);
  expect(JSON.parse(text).error.message).toContain('prices: { "unheard-of": { input: 1, output: 5 } }');
  expect(provider.requests).toEqual([]);
  expect((await trial.close()).stop.kind).toBe("invalid");
});

test.each([
  [false, 403],
  [true, 200],
])("under a cap that is a default (%s), a model with no price gets a %i", async (capIsDefault, status) => {
  const { ask } = await setUp({ funding: Object.assign(fundingOf(1), { capIsDefault }) });
  expect((await ask("chat", { model: "unheard-of" })).status).toBe(status);
});

test("a spent allowance pauses the agent's clock until it grows", async () => {
  const granted = latch();
  const funding = Object.assign(fundingOf(0), { askForMore: () => granted.opened });
  const { ask, provider, trial } = await setUp({ reply, prices, funding });
  const answer = ask("chat");
  await waitUntil("the clock to pause", () => trial.waitedMs() > 20);
  expect(provider.requests).toEqual([]);
  funding.allowance = 5;
  granted.open(true);
  expect((await answer).status).toBe(200);
});

test("with no live lease, nothing is forwarded", async () => {
  const { ask, raw, post, tunnel, provider, funding, network, trial } = await setUp({
    egress: { allow: ["example.com"] },
  });
  funding.live = false;
  const answers = [
    ask("chat"),
    post("/v1/messages/count_tokens", {}),
    raw("http://example.com/"),
    tunnel("example.com:443"),
  ];
  expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([429, 429, 429, 429]);
  expect([provider.requests, network.resolved]).toEqual([[], []]);
  expect(trial.stopped.reason.kind).toBe("lease");
});

test("a provider's cap on parallel calls holds across trials, and only a wait for others is not the agent's time", async () => {
  const first = latch();
  const { open, provider, ...busy } = await setUp({
    reply: () => first.opened,
    operator: { providers: { openai: { max_parallel: 2 } } },
  });
  const own = times(4, () => busy.ask("chat"));
  await waitUntil("both slots to be taken", () => provider.requests.length === 2);
  const other = await open();
  const queued = other.ask("chat");
  const before = busy.trial.waitedMs();
  await waitUntil("the other trial to be queued", () => other.trial.waitedMs() > 30);
  expect(provider.requests).toHaveLength(2);
  expect(busy.trial.waitedMs()).toBe(before);
  first.open();
  expect([...(await own), await queued].map(({ status }) => status)).toEqual([200, 200, 200, 200, 200]);
});

test("a call that gives up in the queue leaves its place to others", async () => {
  const first = latch();
  const { open, provider, ask } = await setUp({
    reply: () => first.opened,
    operator: { providers: { openai: { max_parallel: 1 } } },
  });
  const held = ask("chat");
  await waitUntil("the slot to be taken", () => provider.requests.length === 1);
  const quitter = await open({ choice: { model: "m" } });
  const abandoned = quitter.trial.chat({ messages: [] });
  await waitUntil("the call to be queued", () => quitter.trial.waitedMs() > 0);
  expect((await quitter.trial.close()).stop).toBeNull();
  expect((await abandoned).error).not.toBeNull();
  first.open();
  await held;
  expect((await ask("chat")).status).toBe(200);
  expect(provider.requests).toHaveLength(2);
});
