import { chmodSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hashBytes } from "../../shared/hash.ts";
import { scratchFolder } from "../support/scratch.ts";
import { commit, entriesOf, filesOf, freezeIn, refusal, write } from "./freezing.ts";

function history(prefix = "") {
  const folder = scratchFolder();
  const at = (files) =>
    Object.fromEntries(Object.entries(files).map(([path, text]) => [prefix + path, text]));
  write(
    folder,
    at({
      "app.py": "broken",
      "old.py": "old",
      "lib/é.py": "same",
      "tests/a.py": "early",
      "tests/gone.py": "gone",
      ".env": "K=v",
    }),
  );
  symlinkSync("app.py", join(folder, prefix, "link"));
  const start = commit(folder);
  for (const path of ["old.py", "tests/gone.py"]) rmSync(join(folder, prefix, path));
  const fix = commit(folder, at({ "app.py": "fixed", "tests/a.py": "later", "tests/b.py": "new" }));
  const bug = {
    name: "bug",
    prompt: "p",
    workspace: { git: ".", ref: start },
    hidden: { ref: fix, paths: ["tests/"] },
    solution: { ref: fix },
  };
  return { folder, fix, bug };
}

function freezeWith(folder, cases, agent = { run: "x" }) {
  write(folder, { "evals/experiment.yaml": { agent, verify: "test", cases } });
  return freezeIn(folder, { file: "evals/experiment.yaml" });
}

test.each(["", "packages/shop/"])(
  "a case takes its start, hidden paths and solution from commits, below %j",
  async (prefix) => {
    const { folder, fix, bug } = history(prefix);
    const frozen = await freezeWith(folder, [
      { ...bug, workspace: { git: ".", ref: `${fix}^`, path: prefix || undefined } },
    ]);
    const [{ workspace, hidden, solution, repository }] = frozen.manifest.cases;
    expect(repository).toBe(true);
    expect(await filesOf(frozen, workspace)).toEqual({
      "app.py": "broken",
      "old.py": "old",
      "lib/é.py": "same",
      link: "-> app.py",
      "tests/a.py": "early",
    });
    expect(await filesOf(frozen, hidden)).toEqual({ "tests/a.py": "later", "tests/b.py": "new" });
    expect([await filesOf(frozen, solution.tree), solution.deleted]).toEqual([
      { "app.py": "fixed" },
      ["old.py"],
    ]);
  },
);

test("hidden tests that the start already has are taken out of it", async () => {
  const { folder, fix, bug } = history();
  const frozen = await freezeWith(folder, [{ ...bug, workspace: { ref: fix }, solution: undefined }]);
  expect(Object.keys(await filesOf(frozen, frozen.manifest.cases[0].workspace))).toEqual([
    "app.py",
    "lib/é.py",
    "link",
  ]);
});

test("a start from git leaves out the experiment and its case files", async () => {
  const { folder } = history();
  commit(folder, {
    "evals/experiment.yaml": "old",
    "evals/cases.yaml": [{ prompt: "p", workspace: { git: "..", ref: "HEAD" } }],
  });
  const frozen = await freezeWith(folder, "cases.yaml");
  expect(
    Object.keys(await filesOf(frozen, frozen.manifest.cases[0].workspace)).filter((path) =>
      path.startsWith("evals"),
    ),
  ).toEqual([]);
});

test("cases share what their commits share, and large files stream intact", async () => {
  const folder = scratchFolder({ large: Buffer.alloc(5 * 1024 ** 2, "ab\n"), empty: "" });
  const cases = ["1", "2", "3"].map((text) => ({
    prompt: "p",
    workspace: { ref: commit(folder, { text }) },
  }));
  const { blobs } = await freezeWith(folder, cases);
  expect(blobs.size).toBe(2 + 3 + 3);
  const check = async ([hash, blob]) =>
    expect(await hashBytes(new Uint8Array(await new Response(blob.open()).arrayBuffer()))).toBe(hash);
  await Promise.all([...blobs].map(check));
});

test("the agent cannot be given the working tree that has the fix", async () => {
  const { folder, bug } = history();
  expect(
    (await refusal(freezeWith(folder, [bug], { run: "x", files: { "/agent": ".." } }))).message,
  ).toContain("app.py is part of a case's hidden tests or solution");
});

test.each([
  [{ workspace: { ref: "nowhere" } }, "there is no commit nowhere"],
  [{ workspace: { ref: "--upload-pack=x" } }, "there is no commit"],
  [{ workspace: { git: "https://example.com/r.git", ref: "main" } }, "on this machine"],
  [{ workspace: { git: "../..", ref: "main" } }, "leads outside"],
  [{ hidden: { ref: "main", paths: ["test"] } }, "test does not exist at main"],
  [{ hidden: { ref: "main" } }, "needs paths"],
  [{ workspace: { ref: "main" } }, "the commit before the fix"],
  [{ workspace: undefined }, "needs a workspace from git"],
])("%j is refused", async (change, words) => {
  const { folder, bug } = history();
  expect((await refusal(freezeWith(folder, [{ ...bug, ...change }]))).message).toContain(words);
});

test("each commit gives its own content and mode for a path that they share", async () => {
  const folder = scratchFolder();
  const refs = [commit(folder, { run: "one" }), commit(folder, { run: "two" })];
  chmodSync(join(folder, "run"), 0o755);
  refs.push(commit(folder), commit(folder, { run: "one" }));
  const cases = refs.map((ref, at) => ({ name: `c${at}`, prompt: "p", workspace: { git: ".", ref } }));
  const frozen = await freezeWith(folder, cases);
  const look = async ({ workspace }) => [
    (await filesOf(frozen, workspace)).run,
    (await entriesOf(frozen, workspace))[0].executable,
  ];
  expect(await Promise.all(frozen.manifest.cases.map(look))).toEqual([
    ["one", false],
    ["two", false],
    ["two", true],
    ["one", true],
  ]);
});
