import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { stringify } from "yaml";
import { newTeam, servedBy } from "../api/servers.ts";
import { git } from "../freeze/freezing.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";
import { freshDatabase } from "../support/stores.ts";
import { growth } from "./growth.ts";
import type { Row } from "./row.ts";
import { commands } from "./steps.ts";

const FILES = 7000;

/** Each commit after the first mends one file and adds one test. Returns their ids. */
function makeHistory(folder: string, fixes: number): string[] {
  const put = (path: string) => `M 644 inline ${path}\ndata 2000\n${randomBytes(1000).toString("hex")}\n`;
  const source = (n: number) => put(`src/${n % 20}/${n % 400}/module${n}.py`);
  const commit = (changes: string[]) =>
    `commit refs/heads/fixes\ncommitter A <a@example.com> 0 +0000\ndata 0\n${changes.join("")}`;
  const input = [
    commit(Array.from({ length: FILES }, (_, n) => source(n))),
    ...Array.from({ length: fixes }, (_, n) => commit([source(n), put(`tests/test_${n}.py`)])),
  ].join("");
  git(folder, "init", "-q");
  execFileSync("git", ["-C", folder, "fast-import", "--quiet"], { input });
  return git(folder, "rev-list", `--max-count=${fixes}`, "fixes").split("\n");
}

export function gitCases(): AsyncIterable<Row> {
  return growth(500, async function* (size) {
    const cwd = scratchFolder();
    const cases = makeHistory(cwd, size).map((ref) => ({
      name: ref,
      prompt: "Mend it.",
      workspace: { git: ".", ref: `${ref}^` },
      hidden: { ref, paths: ["tests"] },
      solution: { ref },
    }));
    const experiment = { name: "fixes", agent: { run: "true" }, verify: "pytest", cases };
    writeFiles(cwd, { "experiment.yaml": stringify(experiment) });
    const server = await servedBy("node", await freshDatabase());
    const env = {
      FAIRTRIAL_URL: server.url,
      FAIRTRIAL_TOKEN: await (await newTeam(server)).tokenFor("submit"),
    };
    const of = `${size} cases from a repository of 7,000 files`;
    yield* commands({ cwd, env }, of, ["plan", "run --no-wait"]);
    yield* commands({ cwd, env }, `${of}, again`, ["run --no-wait"]);
  });
}
