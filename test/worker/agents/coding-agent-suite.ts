import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { beforeAll, describe, expect, test } from "vitest";
import { onCleanUp, scratchFolder } from "../../support/services.ts";
import { runExperiment } from "./run-experiment.ts";

const greeting = (name) => `def greet(name):\n    return "Hello, " + ${name} + "!"\n`;
const unitTest = (given, wanted) =>
  `import unittest\nfrom greet import greet\nclass T(unittest.TestCase):\n    def test(self):\n        self.assertEqual(greet("${given}"), "${wanted}")\n`;

export const bug = {
  setup: {
    files: [
      { path: "greet.py", content: greeting("name") },
      { path: "test_greet.py", content: unitTest("Ann", "Hello, Ann!") },
    ],
  },
  hidden: { files: [{ path: "test_empty.py", content: unitTest("", "Hello, someone!") }] },
  verify: "python3 -m unittest",
};
export const FIX = `sed -i 's/+ name +/+ (name or "someone") +/' greet.py`;
export const TESTS = "python3 -m unittest";
const done = { text: "Done." };
export const SKILL =
  "---\nname: house-style\ndescription: How code is written in this house\n---\nName every boolean as a question, without exception.\n";

/** One function serves as an MCP server over both transports. */
function answerMcp({ id, method, params }, word) {
  const results = {
    initialize: {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: word, version: "1" },
    },
    "tools/list": {
      tools: [{ name: "ask", description: "Asks", inputSchema: { type: "object", properties: {} } }],
    },
    "tools/call": { content: [{ type: "text", text: `answer over ${word}` }] },
  };
  const outcome = results[method]
    ? { result: results[method] }
    : { error: { code: -32601, message: "unknown" } };
  return id === undefined ? "" : `${JSON.stringify({ jsonrpc: "2.0", id, ...outcome })}\n`;
}

async function startMcpService() {
  const server = createServer(async (request, response) => {
    if (request.method !== "POST" || request.url !== "/mcp") return response.writeHead(405).end();
    const answer = answerMcp(
      await json(request),
      request.headers["x-secret"] === "open sesame" ? "http" : "no secret",
    );
    response.writeHead(answer ? 200 : 202, { "content-type": "application/json" }).end(answer);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onCleanUp(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** What both real agents must do. `shell`, `delegate`, `loadSkill` and `askServers` are replies in the agent's own tools. */
export function codingAgentSuite({ agent, otherModel, shell, delegate, loadSkill, askServers }) {
  const asked = (provider, words) =>
    provider.requests.filter(({ messages }) => messages.some(({ text }) => text.includes(words)));
  const lastText = (provider, words) =>
    asked(provider, words)
      .at(-1)
      .messages.map(({ text }) => text)
      .join("\n");

  describe("in ordinary cases", () => {
    const odd = `--help '$(touch x)' "é" \n${"long ".repeat(40_000)}end of the odd prompt`;
    const said = { expected: { contains: ["Done."] } };
    let run: Awaited<ReturnType<typeof runExperiment>>;
    beforeAll(async () => {
      run = await runExperiment(
        {
          agent,
          cases: [
            { name: "tested", prompt: "case tested", ...bug },
            { name: "untested", prompt: "case untested", ...bug },
            { name: "turns", turns: [{ prompt: "case turns" }, { prompt: "second turn" }], ...said },
            { name: "odd", prompt: odd, ...said },
            { name: "slash", prompt: "/clear", ...said },
            { name: "swapped", prompt: "case swapped", ...said },
          ],
        },
        {
          script: [
            { when: "second turn", replies: [shell("cat note"), done] },
            {
              when: "case turns",
              replies: [shell("echo kept-$((6*7)) > note"), ...delegate("a task for a subagent"), done],
            },

            { when: "case tested", replies: [shell(FIX), shell(TESTS), done] },
            { when: "case untested", replies: [shell(TESTS), shell(FIX), shell(`${TESTS} | tail -1`), done] },
            { replies: [done] },
          ],
          reply({ messages, subagent, turn }) {
            if (subagent) return turn === 0 ? shell("echo from the subagent") : done;
            return messages.some(({ text }) => text.includes("case swapped"))
              ? { ...done, model: otherModel }
              : undefined;
          },
        },
      );
    });

    test("it fixes a bug and passes the hidden tests, under gVisor", () => {
      expect(run.trial("tested")).toMatchObject({
        status: "passed",
        isolation: "gvisor",
        hidden_pass: true,
        answer: "Done.",
        tool_calls: 2,
        num_turns: 3,
      });
    });

    test("work that it did not test is unverified", () => {
      expect([run.trial("tested").unverified_done, run.trial("untested").unverified_done]).toEqual([
        false,
        true,
      ]);
    });

    test("two turns share one conversation and one workspace", () => {
      expect(run.trial("turns").status).toBe("passed");
      expect(lastText(run.provider, "second turn")).toMatch(/case turns.*second turn.*kept-42/s);
    });

    test("the metered totals equal the provider's ledger, the subagent included", () => {
      expect(run.provider.requests.filter(({ subagent }) => subagent)).toHaveLength(2);
      const total = (read) => run.result.trials.reduce((sum, trial) => sum + read(trial), 0);
      expect(run.provider.ledger).toMatchObject({
        calls: total((trial) => trial.num_turns),
        tool_calls: total((trial) => trial.tool_calls),
        input_tokens: total((trial) => trial.usage.input_tokens),
        output_tokens: total((trial) => trial.usage.output_tokens),
        cache_read_tokens: total((trial) => trial.usage.cache_read_tokens),
      });
    });

    test("a prompt reaches the model as text, whatever its first character or size", () => {
      expect([run.trial("odd").status, run.trial("slash").status]).toEqual(["passed", "passed"]);
      expect(lastText(run.provider, "end of the odd prompt").includes(odd)).toBe(true);
    });

    test("a silent change of model shows in the result", () => {
      expect([run.trial("swapped").unexpected_models, run.trial("tested").unexpected_models]).toEqual([
        [otherModel],
        [],
      ]);
    });
  });

  test("it stops at once on a limit, and a provider's refusal is no success", async () => {
    const { trial, provider } = await runExperiment(
      {
        agent,
        limits: { trial: { total_tokens: 100_000 } },
        cases: ["endless", "refused"].map((name) => ({
          name,
          prompt: `case ${name}`,
          expected: { not_contains: ["x1"] },
        })),
      },
      {
        reply: ({ messages }) =>
          messages.some(({ text }) => text.includes("case refused"))
            ? { status: 400, error: { type: "invalid_request_error", message: "not today" } }
            : { ...shell("true"), usage: { input_tokens: 60_000 } },
      },
    );
    expect(trial("endless")).toMatchObject({ status: "failed", end: "limit", num_turns: 2 });
    expect(asked(provider, "case endless")).toHaveLength(2);
    expect(trial("refused")).toMatchObject({
      status: "failed",
      end: "crashed",
      cause: expect.stringContaining("not today"),
    });
  });

  test("it does not quietly work without an MCP server that failed to start", async () => {
    const { result } = await runExperiment({
      agent: { ...agent, mcp_servers: { broken: { command: "/no/such/server" } } },
      cases: [{ name: "one", prompt: "Say hello", expected: { contains: ["scripted"] } }],
    });
    expect(result.trials).toMatchObject([
      { status: expect.not.stringMatching("passed"), cause: expect.stringMatching(/MCP.*broken/s) },
    ]);
  });

  describe("with every treatment", () => {
    let run: Awaited<ReturnType<typeof runExperiment>>;
    beforeAll(async () => {
      const operator = {
        services: {
          "help-desk": { url: await startMcpService(), header: "x-secret", secret_env: "DESK_SECRET" },
        },
      };
      run = await runExperiment(
        {
          gate: [],
          agent: {
            ...agent,
            skills: "./skills",
            instructions: "Sign every answer with a flourish.",
            hooks: [
              "verified-done",
              { event: "UserPromptSubmit", command: 'echo "it\'s a note from a hook"' },
            ],
            files: { "/agent": "./agent" },
            mcp_servers: {
              local: { command: "node", args: ["/agent/mcp.cjs"] },
              desk: { service: "help-desk", path: "/mcp" },
            },
          },
          arms: { "arm-with-a-telling-name": {} },
          cases: ["skill", "hasty", "failing", "servers"].map((name) => ({
            name,
            prompt: `case ${name}`,
            ...bug,
            // So the hook is seen to work both over prepared files and without.
            prepare: name === "hasty" ? "true" : undefined,
          })),
        },
        {
          env: {
            DESK_SECRET: "open sesame",
            FAIRTRIAL_CONFIG: join(
              scratchFolder({ "operator.json": JSON.stringify(operator) }),
              "operator.json",
            ),
          },
          files: {
            "skills/house-style/SKILL.md": SKILL,
            "agent/mcp.cjs": `${answerMcp}\nrequire("readline").createInterface(process.stdin).on("line", (line) => process.stdout.write(answerMcp(JSON.parse(line), "stdio")));`,
          },
          script: [
            { when: "case skill", replies: [loadSkill("house-style"), shell(`${FIX} && ${TESTS}`), done] },
            { when: "case hasty", replies: [shell(FIX), done, shell(TESTS), done] },
            { when: "case failing", replies: [shell("echo broken > greet.py"), shell(TESTS), done] },
            {
              when: "case servers",
              replies: [askServers("local", "desk"), shell("env; ps ax; grep -rs telling-[n]ame ~"), done],
            },
          ],
        },
      );
    });

    test("its instructions, skills and hooks reach the model, and their use is reported", () => {
      const seen = lastText(run.provider, "case skill");
      for (const words of ["with a flourish", "every boolean as a question", "it's a note from a hook"])
        expect(seen).toContain(words);
      expect(run.trial("skill")).toMatchObject({
        status: "passed",
        num_turns: 3,
        treatments_used: ["skill:house-style", "hook:UserPromptSubmit"],
      });
    });

    test("the verified-done hook sends it back until its tests have passed", () => {
      expect(run.trial("hasty")).toMatchObject({ status: "passed", num_turns: 4, unverified_done: false });
      expect(run.trial("hasty").treatments_used).toContain("hook:verified-done");
    });

    test("the hook lets it stop after three refusals", () => {
      expect(run.trial("failing")).toMatchObject({
        end: "finished",
        num_turns: 6,
        unverified_done: true,
        hidden_pass: false,
      });
    });

    test("it can call MCP servers over stdio and through a service", () => {
      expect(lastText(run.provider, "case servers")).toMatch(
        /answer over stdio.*answer over http|answer over http.*answer over stdio/s,
      );
    });

    test("nothing that it can see names its arm", () => {
      expect(lastText(run.provider, "case servers")).toContain("HOME=");
      expect(asked(run.provider, "telling-name")).toEqual([]);
    });
  });
}
