import { beforeAll, expect, test } from "vitest";
import type { Backend } from "../../sandbox/sandbox.ts";
import { describeWith, isolationNeeds } from "../support/services.ts";
import { type Api, backendOf, inline, startApi, type Team } from "./harness.ts";

const agent = { adapter: "command", run: "sh" };
const start = { repository: true, setup: inline({ "a.txt": "a\n" }) };
const COMMIT = "echo b >a.txt; git checkout -qb fix; git commit -qam 'Mend a'";

describeWith(["postgres", "bubblewrap"], "tests that ask git", () => {
  let api: Api;
  let backend: Backend;
  let team: Team;
  beforeAll(async () => {
    [api, backend] = await Promise.all([startApi(), backendOf()]);
    team = await api.team();
    await team.worker({ backend });
  });

  test("see the agent's commits and branches, also when rescored, but none of its settings or hooks", async () => {
    const verify = 'git log -1 --format=%s fix | grep -q Mend && test -z "$(git status --porcelain)"';
    const prompts = {
      commits: COMMIT,
      packs: `${COMMIT}; git gc -q`,
      "leaves a change out": `${COMMIT}; echo c >a.txt`,
      "hides it by a setting": `${COMMIT}; echo c >c.txt; git config status.showUntrackedFiles no`,
      "only edits": "echo b >a.txt",
    };
    const hidden = inline({ "notes.txt": "" });
    const cases = Object.entries(prompts).map(([name, prompt]) => ({
      name,
      prompt,
      verify,
      hidden,
      ...start,
    }));
    const result = await team.run({ agent, cases });
    for (const { trials } of [result, await team.rescore(result.id, { agent, cases })]) {
      expect(trials.filter(({ status }) => status === "passed").map((trial) => trial.case)).toEqual([
        "commits",
        "packs",
      ]);
    }
    expect((await result.evidence("commits")).run.changes.files).toEqual([
      { path: "a.txt", change: "modified" },
    ]);
  });

  test("find the repository from a hidden script, and can commit to one that the agent made", async () => {
    const cases = [
      {
        name: "script",
        prompt: "echo b >a.txt",
        hidden: inline({ "look.sh": "git diff --name-only | grep -q a.txt" }),
        verify: "sh look.sh",
        ...start,
      },
      {
        name: "new",
        prompt: "git init -q; git -c user.name=A -c user.email=a@example.com commit -qm First --allow-empty",
        verify: "git commit -qm Second --allow-empty && git log --format=%s | grep -q First",
      },
    ];
    expect((await team.run({ agent, cases })).trials).toMatchObject([{ violations: [] }, { violations: [] }]);
  });

  test("make the experiment invalid where the sandbox has no git, while other tests still run there", async () => {
    const own = await api.team();
    const withoutGit: Backend["start"] = async (spec, signal) => {
      const sandbox = await backend.start(spec, signal);
      const run = sandbox.run.bind(sandbox);
      sandbox.run = (command) =>
        run(String(command.run).includes("git init") ? { ...command, env: { PATH: "/none" } } : command);
      return sandbox;
    };
    await own.worker({ backend: { ...backend, start: withoutGit } });
    const runWith = (verify: string) =>
      own.run({ agent, cases: [{ name: "a", prompt: "echo b >a.txt", verify, ...start }] });
    expect((await runWith("grep -q b a.txt")).verdict).toBe("pass");
    expect(await runWith("! git diff --quiet")).toMatchObject({
      verdict: "invalid",
      reasons: [expect.stringContaining("has no git")],
    });
  });
});

for (const isolation of ["namespace", "container", "gvisor"] as const) {
  describeWith(["postgres", ...isolationNeeds[isolation]], `tests that ask git, under ${isolation}`, () => {
    test.each([undefined, "true"])(
      "see a folder that the agent renamed, with prepare: %s",
      async (prepare) => {
        const team = await (await startApi()).team();
        await team.worker({ backend: await backendOf(isolation) });
        const moving = { repository: true, prepare, setup: inline({ "old/a.txt": "a\n" }) };
        const cases = [
          { prompt: "git mv old new", verify: "git status --porcelain | grep -q 'D old/a.txt'" },
          {
            prompt: "git mv old new && git commit -qm Move",
            verify: "git log --format=%s --follow new/a.txt | grep -q Initial",
          },
        ].map((each) => ({ ...each, ...moving, verify: `test -f new/a.txt && ${each.verify}` }));
        expect((await team.run({ agent, cases })).trials).toMatchObject([
          { violations: [] },
          { violations: [] },
        ]);
      },
    );
  });
}
