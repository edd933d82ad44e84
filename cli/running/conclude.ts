import { mkdir, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { type Command, Option } from "commander";
import type { Experiment } from "../../shared/client/index.ts";
import { REPORT_FORMATS, type TrialPages } from "../../shared/reports/formats.ts";
import { plannedIn } from "../../shared/reports/wording.ts";
import type { Context } from "../context.ts";
import { Refusal } from "../failures.ts";
import type { Interrupted } from "../interrupts.ts";
import { isEmbedded, type Service } from "../service.ts";
import { exitCodeOf, type FailOn, failOnLevel } from "./fail-on.ts";
import type { Runner } from "./runner.ts";

export interface OutputOptions {
  json?: boolean;
  out?: string;
  wait?: boolean;
  failOn?: FailOn;
}

export const FILE_FORMATS = ["json", "markdown", "junit", "csv"] as const;

export function takeOutputOptions(command: Command): Command {
  return command
    .option("--json", "print the result as JSON, and nothing else, on stdout")
    .option("--out <dir>", "also write report.json, report.md, report.xml (JUnit) and report.csv there")
    .option(
      "--fail-on <level>",
      "exit 0 for milder verdicts: never, fail, invalid or inconclusive",
      failOnLevel,
    )
    .addOption(new Option("--no-wait", "print the id and leave the rest to the server").conflicts("out"));
}

/** Finds out, before anything is spent, whether the result can be delivered as asked. */
export async function prepareOutput(context: Context, options: OutputOptions): Promise<void> {
  if (options.wait === false && isEmbedded(context)) {
    throw new Refusal("--no-wait needs a server to go on with the run. Set FAIRTRIAL_URL, or remove it.");
  }
  if (options.out === undefined) return;
  await mkdir(resolve(context.cwd, options.out), { recursive: true }).catch((error: Error) => {
    throw new Refusal(`The folder for --out cannot be made (${error.message}). Name another.`);
  });
}

function pagesOf({ client }: Service, { id }: Experiment): TrialPages {
  return (arm) => client.trials.pages(id, arm);
}

export function printResult(
  { terminal }: Context,
  service: Service,
  experiment: Experiment,
  json: boolean | undefined,
  pages = pagesOf(service, experiment),
): Promise<void> {
  const { render } = REPORT_FORMATS[json ? "json" : "table"];
  return terminal.pipe(render(experiment, pages, { colour: terminal.colour, baseUrl: service.url }));
}

export function reportFile(folder: string, format: (typeof FILE_FORMATS)[number]): string {
  return join(folder, `report.${REPORT_FORMATS[format].extension}`);
}

async function writeReports(folder: string, service: Service, experiment: Experiment): Promise<void> {
  for (const format of FILE_FORMATS) {
    const pieces = REPORT_FORMATS[format].render(experiment, pagesOf(service, experiment), {
      baseUrl: service.url,
    });
    await writeFile(reportFile(folder, format), pieces);
  }
}

/** Waits for a submitted experiment, delivers its result, and sets the exit code. Null with --no-wait. */
export async function conclude(
  context: Context,
  runner: Runner,
  experiment: Experiment,
  options: OutputOptions,
): Promise<Experiment | null> {
  const { id, name } = experiment;
  const { first } = context.interrupts();
  if (options.wait === false && !first.aborted) {
    if (options.json) await printResult(context, runner, experiment, true, () => []);
    else context.terminal.print(id);
    return null;
  }
  const planned = plannedIn(experiment);
  context.terminal.note(`Running ${name} as ${id}: ${planned} ${planned === 1 ? "trial" : "trials"}.`);
  await runner.follow(id);

  const result = await runner.client.experiments.get(id);
  await printResult(context, runner, result, options.json);
  if (options.out !== undefined) await writeReports(resolve(context.cwd, options.out), runner, result);
  const interrupted: Interrupted | undefined = first.reason;
  // --fail-on excuses a verdict, and never a run that was stopped before it had one.
  const failOn = result.state === "cancelled" ? undefined : options.failOn;
  context.exitWith(interrupted?.exitCode ?? exitCodeOf(result.verdict ?? "inconclusive", failOn));
  return result;
}
