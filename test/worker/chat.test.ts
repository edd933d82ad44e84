import { beforeAll, expect, test } from "vitest";
import { describeWith } from "../support/services.ts";
import { type Api, providerOf, startApi } from "./harness.ts";

describeWith(["postgres"], "the chat adapter", () => {
  let api: Api;
  beforeAll(async () => {
    api = await startApi();
  });

  async function runWith(
    provide: Parameters<typeof providerOf>[0],
    experiment: object,
    config?: (url: string) => object,
  ) {
    const team = await api.team();
    const provider = await providerOf(provide);
    await team.worker({ env: provider.env, config: config?.(provider.url) });
    return { provider, result: await team.run(experiment) };
  }
  const oneCase = {
    agent: { adapter: "chat", model: "gpt-test" },
    cases: [{ name: "a", prompt: "Hi", expected: { contains: ["yes"] } }],
  };

  test.each([
    ["claude-test", "messages"],
    ["gpt-test", "chat"],
  ])("keeps one conversation with %s over tools and turns", async (model, protocol) => {
    const call = (name: string) => ({ tool_calls: [{ name, arguments: { id: 7 } }] });
    const { provider, result } = await runWith(
      { script: [{ replies: [call("lookup"), call("escalate"), { text: "It has shipped." }] }] },
      {
        agent: {
          adapter: "chat",
          model,
          system: "Be brief.",
          params: { temperature: 0.25 },
          tools: [{ name: "lookup", result: "shipped" }, { name: "escalate" }],
        },
        cases: [
          { name: "a", turns: [{ prompt: "Where is it?" }, { prompt: "Well?" }], expected_tool: "lookup" },
        ],
      },
    );
    const last = provider.requests.at(-1);
    expect(last).toMatchObject({ protocol, body: { temperature: 0.25 } });
    expect(last?.messages.map(({ text }) => text)).toEqual([
      "Be brief.",
      "Where is it?",
      "",
      "shipped",
      "",
      "(no result)",
      "Well?",
    ]);
    const { input_tokens, output_tokens } = provider.ledger;
    expect(result.trial("a")).toMatchObject({
      status: "passed",
      answer: "It has shipped.",
      isolation: "none",
      tool_calls: 2,
      num_turns: 3,
      usage: { input_tokens, output_tokens },
    });
  });

  test("ends the turn at a tool call when the experiment declares no tools", async () => {
    const { result } = await runWith(
      { reply: () => ({ tool_calls: [{ name: "lookup", arguments: {} }] }) },
      { ...oneCase, cases: [{ name: "a", prompt: "Hi", expected_tool: "lookup" }] },
    );
    expect(result.trial("a")).toMatchObject({ status: "passed", num_turns: 1 });
  });

  test("sends a category to the model of its route", async () => {
    const { result } = await runWith(
      { reply: ({ model }) => ({ text: model }) },
      {
        agent: { adapter: "chat", model: "gpt-large", routes: { easy: { model: "claude-small" } } },
        expected: { matches: ["."] },
        cases: ["easy", "hard"].map((name) => ({ name, category: name, prompt: "Hi" })),
      },
    );
    expect([result.trial("easy").answer, result.trial("hard").answer]).toEqual(["claude-small", "gpt-large"]);
  });

  test("fails a model that never stops calling tools", async () => {
    const { result } = await runWith(
      { reply: () => ({ tool_calls: [{ name: "missing", arguments: {} }] }) },
      { ...oneCase, agent: { ...oneCase.agent, tools: [{ name: "other" }] } },
    );
    expect(result.trial("a")).toMatchObject({ status: "failed", end: "limit", attempts: 1 });
  });

  test("counts backing off toward neither duration nor timeout", async () => {
    let calls = 0;
    const { result } = await runWith(
      { reply: () => (++calls === 1 ? { status: 429, headers: { "retry-after": "4" } } : { text: "yes" }) },
      { ...oneCase, limits: { trial: { timeout: "3s" } } },
    );
    expect(result.trial("a")).toMatchObject({ status: "passed", attempts: 1 });
    expect(result.trial("a").duration_ms).toBeLessThan(3000);
  });

  test("loses a trial, after further tries, when the provider is down", async () => {
    const { result } = await runWith(
      { reply: () => ({ status: 500 }) },
      { ...oneCase, agent: { ...oneCase.agent, provider: "down" } },
      (url) => ({ providers: { down: { url: `${url}/v1`, location: "local", retry_for: "1ms" } } }),
    );
    expect(result.trial("a")).toMatchObject({ status: "lost", end: "provider_error", attempts: 3 });
  });

  test("fails a trial, with no further try, whose first request the provider chokes on", async () => {
    const { result } = await runWith(
      { reply: ({ messages }) => (messages[0]?.text === "Too long" ? { status: 500 } : { text: "yes" }) },
      { ...oneCase, cases: [{ ...oneCase.cases[0], prompt: "Too long" }] },
      () => ({ providers: { openai: { retry_for: "1ms" } } }),
    );
    expect(result.trial("a")).toMatchObject({ status: "failed", attempts: 1 });
  });

  test("runs a trial again whose time went on one hung connection", async () => {
    let calls = 0;
    const { result } = await runWith(
      { reply: () => (++calls === 1 ? { cut: "stall" } : { text: "yes" }) },
      { ...oneCase, limits: { trial: { timeout: "4s" } } },
    );
    expect(result.trial("a")).toMatchObject({ status: "passed", attempts: 2 });
  });

  test("makes the experiment invalid when the key is rejected", async () => {
    const { result } = await runWith({ reply: () => ({ status: 401 }) }, oneCase);
    expect(result.verdict).toBe("invalid");
    expect(result.reasons.join()).toMatch(/key/);
  });

  test("meters the judge apart from the agent", async () => {
    const scores = JSON.stringify([{ criterion: "kind", score: 1, reasoning: "It is." }]);
    const usage = (input_tokens: number) => ({ input_tokens, output_tokens: 1 });
    const { result } = await runWith(
      {
        reply: ({ model }) =>
          model === "gpt-judge" ? { text: scores, usage: usage(900) } : { text: "yes", usage: usage(5) },
      },
      {
        ...oneCase,
        judge: { model: "gpt-judge" },
        cases: [{ ...oneCase.cases[0], rubric: [{ criterion: "kind", weight: 1, scoring: "binary" }] }],
      },
    );
    expect(result.trial("a")).toMatchObject({ judge_score: 1, usage: usage(5), judge_usage: usage(900) });
  });
});
