import { stringify } from "yaml";
import { ReportFormat } from "../../shared/reports/formats.ts";
import { startGitHub } from "../github/github-server.ts";
import { openPullRequest } from "../github/pull-request.ts";
import { jobVariables, useAction } from "../github/runner.ts";
import type { ProcessOptions } from "../support/processes.ts";
import { scratchFolder } from "../support/scratch.ts";
import { growth } from "./growth.ts";
import { costOf, costOfFairtrial, inTurns, medianCost, timed } from "./measure.ts";
import { CHAT_AGENT, instantProvider } from "./provider.ts";
import type { Row } from "./row.ts";
import { commands, count, newestId, requests } from "./steps.ts";

const SAYS_YES = { name: "questions", agent: CHAT_AGENT, expected: { contains: ["yes"] } };

function questions(cases: number): { name: string; prompt: string }[] {
  return Array.from({ length: cases }, (_, n) => ({
    name: `order-${n}`,
    prompt: `May order ${n} be refunded?`,
  }));
}

function jsonLines(cases: number): string {
  return questions(cases)
    .map((each) => JSON.stringify(each))
    .join("\n");
}

async function projectOf(fields: object, files: Record<string, string> = {}): Promise<ProcessOptions> {
  return {
    cwd: scratchFolder({ "experiment.yaml": stringify({ ...SAYS_YES, ...fields }), ...files }),
    env: { ...(await instantProvider()).env, FAIRTRIAL_HOME: scratchFolder() },
  };
}

export async function* startUp(): AsyncIterable<Row> {
  const project = await projectOf({ cases: questions(50) });
  await costOfFairtrial(["run"], project);
  const commands = ["--help", "plan", "list", "show"];
  const [bare, ...costs] = await inTurns(
    5,
    () => costOf([process.execPath, "--eval", "0"]),
    ...commands.map((command) => () => costOfFairtrial([command], project)),
  );
  const baseline = { name: "Node alone", value: medianCost(bare).seconds };
  for (const [at, command] of commands.entries()) {
    yield {
      work: `fairtrial ${command}, 50 cases`,
      value: medianCost(costs[at]).seconds,
      unit: "s",
      baseline,
    };
  }
}

export function manyTrials(): AsyncIterable<Row> {
  return growth(100_000, async function* (trials) {
    const arms = { current: {}, terse: { system: "Be terse." } };
    const fields = { cases: "cases.jsonl", arms, repetitions: 5, early_stop: false };
    const project = await projectOf(fields, { "cases.jsonl": jsonLines(trials / 10) });
    const of = `${count(trials)} trials`;
    const reports = ReportFormat.options.map((format) => `report --format ${format}`);
    yield* commands(project, of, ["plan", "run", "list", "show", ...reports]);
    const id = await newestId(project);
    const paths = [`/experiments/${id}`, `/experiments/${id}/trials`];
    yield* requests(project, of, ["/", ...paths, ...paths.map((path) => `/v1${path}`)]);
  });
}

export function longPrompts(): AsyncIterable<Row> {
  return growth(2000, async function* (size) {
    const cases = questions(size).map((each) =>
      JSON.stringify({ ...each, prompt: each.prompt.padEnd(50_000, " Why?") }),
    );
    const project = await projectOf({ cases: "cases.jsonl" }, { "cases.jsonl": cases.join("\n") });
    yield* commands(project, `${count(size)} prompts of 50 KB`, ["plan", "run", "show"]);
  });
}

export function manyCases(): AsyncIterable<Row> {
  return growth(100_000, async function* (cases) {
    const rows = questions(cases).map(({ name, prompt }) => `${name},${prompt}\n`);
    const files = {
      "cases.jsonl": jsonLines(cases),
      "cases.csv": `name,prompt\n${rows.join("")}`,
      "cases.yaml": stringify(questions(cases)),
    };
    const lines = Object.keys(files).map((file) => `plan --cases ${file}`);
    yield* commands(await projectOf({}, files), `${count(cases)} cases`, lines);
  });
}

export function longTrajectory(): AsyncIterable<Row> {
  return growth(500, async function* (steps) {
    const turns = questions(steps).map(({ prompt }) => ({ prompt: prompt.repeat(70) }));
    const project = await projectOf({ cases: [{ name: "long", turns }] });
    const of = `${steps} steps of 2 KB`;
    yield* commands(project, of, ["run", "report --format atif", "report --format html"]);
    const id = await newestId(project);
    yield* commands(project, of, [`show ${id} long`]);
    yield* requests(project, of, [`/trials/${id}-1`]);
  });
}

export function action(): AsyncIterable<Row> {
  return growth(500, async function* (cases) {
    const [github, { env }] = await Promise.all([startGitHub(), instantProvider()]);
    const filesWith = (system: string): Record<string, string> => ({
      "experiment.yaml": stringify({
        ...SAYS_YES,
        agent: { ...CHAT_AGENT, system },
        repetitions: 5,
        early_stop: false,
        cases: questions(cases),
      }),
    });
    const variables = jobVariables(
      github,
      openPullRequest(filesWith("Be brief.")).push(filesWith("Be terse.")),
    );
    const ms = await timed(async () => {
      const { code, log } = await useAction(variables, { env }).finished;
      if (code !== 0 || github.comments.length !== 1) throw new Error(`The Action failed.\n${log}`);
    });
    yield [`The Action, built already, ${cases} cases x 5 x 2 arms`, { seconds: ms / 1000 }];
  });
}
