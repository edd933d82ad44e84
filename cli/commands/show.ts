import type { Command } from "commander";
import { renderJson } from "../../shared/reports/json.ts";
import { EXIT_CODES } from "../../shared/results/outcome.ts";
import type { Context } from "../context.ts";
import { printResult } from "../running/conclude.ts";
import { idOrNewest, serviceOf } from "../service.ts";
import { showProgress } from "../terminal/progress.ts";
import { describeTrial } from "../terminal/trial.ts";

interface Options {
  json?: boolean;
  wait?: boolean;
}

export function define(command: Command, context: Context): void {
  command
    .argument("[id]", "the experiment; default: the newest")
    .argument("[trial]", "a trial's id, or a case's name for its first trial that did not pass")
    .option("--json", "print JSON")
    .option("--wait", "wait for the verdict, and exit with its code");
  command.action(async (given: string | undefined, wanted: string | undefined, options: Options) => {
    const { terminal } = context;
    const service = await serviceOf(context);
    const { experiments, trials } = service.client;
    const id = await idOrNewest(service.client, given);
    if (options.wait) {
      const { verdict } = await experiments.wait(id, { onProgress: showProgress(terminal) });
      context.exitWith(EXIT_CODES[verdict ?? "inconclusive"]);
    }
    if (wanted === undefined) return printResult(context, service, await experiments.get(id), options.json);

    const ofCase = (await trials.list(id, { case: wanted, limit: 1000 })).items;
    const telling = ofCase.find(({ status }) => status !== "passed" && status !== "skipped") ?? ofCase[0];
    const trial = await trials.get(id, telling?.id ?? wanted);
    const evidence = await trials.evidence(id, trial.id);
    terminal.print(options.json ? renderJson({ ...trial, evidence }) : describeTrial(trial, evidence));
  });
}
