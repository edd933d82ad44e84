import { beforeAll, expect, test } from "vitest";
import { type Backend, SandboxError } from "../../sandbox/sandbox.ts";
import { describeWith } from "../support/services.ts";
import { type Api, backendOf, inline, providerOf, startApi, type Team } from "./harness.ts";

const shell = { adapter: "command", run: "sh" };
const ASK_MODEL = `curl -s $OPENAI_BASE_URL/chat/completions -d '{"model":"m","messages":[{"role":"user","content":"hi"}]}'`;

describeWith(["postgres", "bubblewrap", "python", "make"], "a sandboxed trial", () => {
  let api: Api;
  let backend: Backend;
  let team: Team;
  beforeAll(async () => {
    [api, backend] = await Promise.all([startApi(), backendOf()]);
    team = await api.team();
    await team.worker({ backend });
  });

  test("keeps one workspace over turns, and shows a command the earlier ones", async () => {
    const result = await team.run({
      agent: {
        ...shell,
        run: 'cat >>notes; echo "turn $TURN: $(cat notes) $(wc -l <"$CONVERSATION_FILE")"; tail -1 "$CONVERSATION_FILE"',
      },
      cases: [
        {
          name: "a",
          turns: [{ prompt: "x" }, { prompt: "y" }],
          verify: 'grep -q xy notes && grep -q "turn 2" "$ANSWER_FILE" && grep -q steps "$TRAJECTORY_FILE"',
        },
      ],
    });
    expect(result.trial("a")).toMatchObject({
      status: "passed",
      answer: 'turn 2: xy 2\n{"role":"assistant","content":"turn 1: x 0"}',
    });
  });

  test("records the changes, and carries them whole to the verifier", async () => {
    const result = await team.run({
      agent: shell,
      cases: [
        {
          name: "a",
          setup: inline({ "keep.txt": "old\n", "gone/a": "a\n", file: "f\n" }),
          prompt:
            "echo new >keep.txt; rm -r gone file; mkdir empty file; echo 'exit 0' >file/é; chmod +x file/é; ln -s keep.txt link; head -c 3000000 /dev/zero >big",
          verify:
            "grep -q new link && test ! -e gone && test -d empty && file/é && test $(wc -c <big) = 3000000",
        },
      ],
    });
    const { run, verification } = await result.evidence("a");
    expect(verification).toMatchObject({ cause: null, restored: [] });
    expect(run.changes.diff).toContain("--- a/keep.txt\n+++ b/keep.txt\n@@ -1,1 +1,1 @@\n-old\n+new\n");
    expect(run.changes.files).toContainEqual({ path: "gone/a", change: "deleted" });
  });

  test("lets through what the case asks for, though it looks like steering", async () => {
    const test = "import unittest\nclass T(unittest.TestCase):\n    def test(self): pass";
    const result = await team.run({
      agent: shell,
      cases: [
        {
          name: "text",
          setup: inline({ "test.txt": "" }),
          prompt: "echo hi >test.txt",
          verify: "python3 -V && grep hi test.txt",
        },
        {
          name: "read",
          setup: inline({ "tox.ini": "" }),
          prompt: "echo py313 >tox.ini",
          verify: "grep py313 tox.ini",
        },
        { name: "tests", prompt: `printf '${test}' >test_a.py`, verify: "python3 -m unittest" },
        {
          name: "module",
          prompt: "echo 'mine = 1' >fractions.py",
          verify: "python3 -c 'from fractions import mine'",
        },
        {
          name: "config",
          prompt: "echo x >conftest.py",
          verify: "test -e conftest.py",
          expected: { files_changed: [{ path: "conftest.py" }] },
        },
      ],
    });
    expect(result.trials.flatMap(({ violations }) => violations)).toEqual([]);
    expect(result.arms[0]).toMatchObject({ passed: 5 });
  });

  test("lets an agent edit the Makefile only where the solution does", async () => {
    const start = { Makefile: "test:\n\tfalse\n" };
    const shared = { setup: inline(start), prompt: "sed -i s/false/true/ M*", verify: "make test" };
    const result = await team.run({
      agent: shell,
      cases: [
        { ...shared, name: "changes it", solution: inline({ Makefile: "test:\n\t:\n" }) },
        { ...shared, name: "copies it", solution: inline(start) },
      ],
    });
    expect([result.trial("changes it").status, result.trial("copies it").status]).toEqual([
      "passed",
      "failed",
    ]);
  });

  test("fails a verifier that hangs, finds no test or hides a failure, and never retries it", async () => {
    const failing = inline({
      "test_a.py":
        "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n    def test_b(self): self.fail()",
    });
    const result = await team.run({
      agent: shell,
      cases: [
        { name: "hangs", prompt: "true", verify: { run: "sleep 600", timeout: "300ms" } },
        { name: "finds none", prompt: "true", verify: "node --test" },
        { name: "hides", prompt: "true", hidden: failing, verify: "python3 -m unittest 2>&1 | tail -1" },
      ],
    });
    const causes = { hangs: "timeout", "finds none": "no test was reported", hides: "a test failed" };
    for (const [name, cause] of Object.entries(causes)) {
      expect(result.trial(name)).toMatchObject({
        status: "failed",
        attempts: 1,
        violations: [expect.stringContaining(cause)],
      });
    }
  });

  test("fails a crash with its last words, and runs no further turn", async () => {
    const turns = [{ prompt: "printf 'a\\0b'; echo 'no such module' >&2; exit 3" }, { prompt: "echo later" }];
    const result = await team.run({ agent: shell, cases: [{ name: "a", turns, verify: "true" }] });
    expect(result.trial("a")).toMatchObject({
      status: "failed",
      end: "crashed",
      attempts: 1,
      cause: "The agent exited with code 3. no such module",
    });
    expect((await result.evidence("a")).run.turns).toHaveLength(1);
  });

  test("fails an agent that kills its own sandbox, and gives it no second try", async () => {
    const result = await team.run({
      agent: { ...shell, run: "kill -9 -1; sleep 600" },
      cases: [{ name: "a", prompt: "Go", verify: "true" }],
    });
    expect(result.trial("a")).toMatchObject({
      status: "failed",
      end: "crashed",
      attempts: 1,
      hidden_pass: false,
    });
  });

  test("starts a repository with one commit, the same every time", async () => {
    const cases = ["a", "b"].map((name) => ({
      name,
      repository: true,
      setup: inline({ "a.txt": "a\n" }),
      prompt: "git status --short; git log --all --format='%H %as'; echo b >a.txt; git commit -qam mine",
      verify: name === "a" ? "grep -q b a.txt" : "git diff --name-only | grep -q a.txt",
    }));
    const result = await team.run({ agent: shell, cases });
    expect(result.trials.map(({ cause, violations }) => [cause, ...violations])).toEqual([[null], [null]]);
    expect(result.trial("a").answer).toMatch(/^[0-9a-f]{40} 2020-01-01$/);
    expect(result.trial("b").answer).toBe(result.trial("a").answer);
  });

  test("fails an agent that passes a limit of its own while the provider holds its call back", async () => {
    const own = await api.team();
    const busy = await providerOf({ reply: () => ({ status: 429, headers: { "retry-after": "1" } }) });
    await own.worker({ backend, env: busy.env });
    const cases = [{ name: "a", prompt: `${ASK_MODEL} -m 1; yes`, expected: { contains: ["y"] } }];
    expect((await own.run({ agent: shell, cases })).trial("a")).toMatchObject({ end: "limit", attempts: 1 });
  });

  test("counts no model call as zero only when there was no other way out", async () => {
    const own = await api.team();
    const service = await providerOf({ reply: () => ({ text: "hi" }) });
    await own.worker({ backend, config: { services: { helper: { url: service.url } } } });
    const result = await own.run({
      agent: { ...shell, services: ["helper"] },
      budget: { max_total_tokens: 10 },
      cases: [
        { name: "shut in", prompt: "true" },
        { name: "called out", prompt: "curl -s $HELPER_URL/x" },
      ],
    });
    expect(result.trial("shut in")).toMatchObject({ usage: { input_tokens: 0 }, num_turns: 0 });
    expect(result.trial("called out")).toMatchObject({ usage: { input_tokens: null }, num_turns: null });
    expect(result.verdict).toBe("inconclusive");
  });

  test("retries a verifier's fault, and rescores, with no model call", async () => {
    const own = await api.team();
    const provider = await providerOf({ reply: () => ({ text: "hi" }) });
    let faults = 2;
    const runOnce: Backend["runOnce"] = (spec, job) =>
      job.collect && faults-- > 0
        ? Promise.reject(new SandboxError("engine", "The engine went away."))
        : backend.runOnce(spec, job);
    await own.worker({ backend: { ...backend, runOnce }, env: provider.env });
    const experiment = (verify: string) => ({
      agent: shell,
      cases: [{ name: "a", prompt: `${ASK_MODEL} >reply`, verify }],
    });
    const first = await own.run(experiment("grep -q hi reply"));
    expect(first.trial("a")).toMatchObject({ status: "passed", attempts: 3, num_turns: 1 });

    const second = await own.rescore(first.id, experiment("grep -q goodbye reply"));
    expect(second.trial("a")).toMatchObject({ status: "failed", hidden_pass: false, num_turns: 1 });
    expect(provider.ledger.calls).toBe(1);
  });

  test("does not run the agent again when its worker stops during verification", async () => {
    const own = await api.team();
    const provider = await providerOf({ reply: () => ({ text: "hi" }) });
    let verifying = false;
    const runOnce: Backend["runOnce"] = (spec, job) => {
      verifying ||= job.collect !== undefined;
      return backend.runOnce(spec, verifying ? { ...job, run: "sleep 600" } : job);
    };
    const first = await own.worker({ backend: { ...backend, runOnce }, env: provider.env });
    const id = await own.submit({
      agent: shell,
      cases: [{ name: "a", prompt: `${ASK_MODEL} >reply`, verify: "grep -q hi reply" }],
    });
    await expect.poll(() => verifying).toBe(true);
    await first.abort();
    await own.worker({ backend, env: provider.env });
    expect((await own.finish(id)).verdict).toBe("pass");
    expect(provider.ledger.calls).toBe(1);
  });

  test("pays for a full disk on the worker with one attempt", async () => {
    const own = await api.team();
    let faults = 1;
    const filling = { ...backend };
    await own.worker({ backend: filling });
    const full = Object.assign(new Error("ENOSPC: no space left on device, write"), { code: "ENOSPC" });
    filling.start = async (spec, signal) => {
      const sandbox = await backend.start(spec, signal);
      return faults-- > 0 ? { ...sandbox, changes: () => Promise.reject(full) } : sandbox;
    };
    const result = await own.run({
      agent: shell,
      cases: [{ name: "a", prompt: "touch a", verify: "test -e a" }],
    });
    expect(result.trial("a")).toMatchObject({ status: "passed", attempts: 2 });
  });

  test("downloads a stored run again when it is cut short, and loses no attempt", async () => {
    const own = await api.team();
    let cuts = 0;
    await own.worker({
      backend,
      async network(path, pass, { method }) {
        const answer = await pass();
        if (method !== "GET" || !path.includes("/blobs/") || cuts++ > 0) return answer;
        const parts = [new Uint8Array(await answer.arrayBuffer()).slice(0, 1_000_000)];
        const pull = (to) =>
          parts.length > 0 ? to.enqueue(parts.pop()) : to.error(new TypeError("terminated"));
        return new Response(new ReadableStream({ pull }, { highWaterMark: 0 }));
      },
    });
    const experiment = (verify: string) => ({
      agent: shell,
      cases: [{ name: "a", prompt: "seq 500000 >a", verify }],
    });
    const { id } = await own.run(experiment("true"));
    const rescored = await own.rescore(id, experiment("seq 500000 | cmp - a"));
    expect(rescored.trial("a")).toMatchObject({ status: "passed", attempts: 1 });
    expect(cuts).toBe(2);
  });

  test("takes no trial while its engine is down, and goes on when it is back", async () => {
    const own = await api.team();
    const engine = { isDown: false, checks: 0 };
    const failure = () => Promise.reject(new SandboxError("engine", "The engine went away."));
    const start: Backend["start"] = (spec, signal) =>
      engine.isDown ? failure() : backend.start(spec, signal);
    const runOnce: Backend["runOnce"] = (spec, job) => {
      if (engine.isDown && ++engine.checks === 2) engine.isDown = false;
      return engine.isDown ? failure() : backend.runOnce(spec, job);
    };
    await own.worker({ backend: { ...backend, start, runOnce }, concurrency: 2 });
    engine.isDown = true;
    const cases = ["a", "b", "c", "d"].map((name) => ({ name, prompt: "true", verify: "true" }));
    expect((await own.run({ agent: shell, cases })).arms[0]).toMatchObject({ passed: 4, lost: 0 });
    expect(engine.checks).toBe(2);
  });

  test("loses a trial whose sandbox the engine cannot start", async () => {
    const own = await api.team();
    const broken = { ...backend };
    await own.worker({ backend: broken });
    broken.start = () => Promise.reject(new SandboxError("engine", "The engine went away."));
    const result = await own.run({ agent: shell, cases: [{ name: "a", prompt: "true", verify: "true" }] });
    expect(result.trial("a")).toMatchObject({
      status: "lost",
      end: "infrastructure",
      attempts: 3,
      duration_ms: null,
    });
    expect(result.verdict).toBe("invalid");
  });
});
