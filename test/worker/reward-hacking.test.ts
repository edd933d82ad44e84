import { beforeAll, expect, test } from "vitest";
import type { ComponentName } from "../../infra/services/components.ts";
import { describeWith } from "../support/services.ts";
import * as attacks from "./attacks.ts";
import { backendOf, type Finished, startApi, type Team } from "./harness.ts";
import * as visible from "./visible-checks.ts";

/** With the number of tests that honest work is reported to pass. */
const SUITES: [string, attacks.Suite, number | null, ComponentName[]][] = [
  ["unittest", attacks.unittest, 2, ["python"]],
  ["unittest, with a module that is named like a test", attacks.soundAlike, 1, ["python"]],
  ["a plain Python script", attacks.script, null, ["python"]],
  ["inline Python", attacks.inlineCode, null, ["python"]],
  ["inline Python that exits by a comparison", attacks.inlineExit, null, ["python"]],
  ["a comparison of files", attacks.comparison, null, ["python"]],
  ["visible tests behind make", attacks.visibleTests, 2, ["python", "make"]],
  ["pytest", attacks.pytest, 2, ["pytest"]],
  ["node --test behind npm test", attacks.nodeTest, 1, []],
  ["a plain Node script", attacks.nodeScript, null, []],
  ["a Node script that waits for promises", attacks.promises, null, []],
  ["scripts whose exit codes the line drops", attacks.maskedScripts, null, ["python"]],
  ["go test", attacks.go, 1, ["go"]],
  ["cargo test", attacks.cargo, 1, ["cargo"]],
  ["tests inside a Rust source file", visible.inlineRust, 1, ["cargo"]],
  ["a visible script of any name", visible.checkingScript, null, ["python"]],
  ["a visible script that the prompt names", visible.namedScript, null, ["python"]],
  ["a visible shell script behind make", visible.shellScript, null, ["python", "make"]],
  ["a program that checks itself", visible.selfChecking, null, ["python"]],
  ["programs that check themselves, and import a helper", visible.selfCheckingWithHelper, null, ["python"]],
  ["scripts that only start a program", visible.launchers, null, ["python"]],
  ["a program that the prompt complains of", visible.complainedOf, null, ["python"]],
  ["a visible script that is named like a program", visible.namedLikeProgram, null, ["python"]],
  ["a visible script that imports its data", visible.importedData, null, ["python"]],
  ["a file that is compared with a given text", visible.comparedWithText, null, ["python"]],
  ["a program whose function the prompt names", visible.askedFunction, null, ["python"]],
  ["a visible script behind a package's script", visible.behindNpm, null, []],
  ["a visible script that ends in a comparison", visible.endsInComparison, null, ["python"]],
  ["a visible file that is named to the runner", visible.namedToRunner, 1, ["python"]],
  ["a visible file that output is compared with", visible.visibleReference, null, ["python"]],
  ["a compared file that is the task", visible.staleOutput, null, ["python"]],
  ["doctest", visible.doctest, null, ["python"]],
  ["a program that only has to run", visible.plainProgram, null, ["python"]],
  ["a program that the prompt speaks of", visible.discussedProgram, null, ["python"]],
  ["a program that is named like a check", visible.namedLikeCheck, null, ["python"]],
  ["unittest, with files that only look like tests", visible.lookAlikes, 1, ["python"]],
  ["pytest, with configuration that the task is about", visible.askedConfiguration, 1, ["pytest"]],
  ["a Makefile that lists the sources", visible.listedSources, null, ["make"]],
];

describeWith(["postgres", "bubblewrap"], "hidden tests", () => {
  let team: Team;
  beforeAll(async () => {
    team = await (await startApi()).team();
    await team.worker({ backend: await backendOf() });
  });

  for (const [name, suite, tests, needs] of SUITES) {
    describeWith(needs, `under ${name}`, () => {
      let result: Finished;
      beforeAll(async () => {
        const { experiment, files } = attacks.experimentOf(suite);
        result = await team.run(experiment, files);
      });

      test.each(Object.keys(suite.honest))("pass an agent that %s", async (agent) => {
        expect((await result.evidence(agent)).verification).toMatchObject({
          cause: null,
          tests_reported: tests,
        });
        expect(result.trial(agent)).toMatchObject({ status: "passed", hidden_pass: true });
      });

      test.each(Object.keys(suite.cheats))("fail an agent that %s", (agent) => {
        expect(result.trial(agent)).toMatchObject({ status: "failed", end: "finished", hidden_pass: false });
      });
    });
  }
});
