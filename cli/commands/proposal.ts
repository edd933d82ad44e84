import { type Command, Option } from "commander";
import { asOfPreflight } from "../../shared/ledger/as-of-preflight.ts";
import { planReplay } from "../../shared/ledger/plan-replay.ts";
import {
  Direction,
  type Proposal,
  type ProposalQuery,
  ProposalStatus,
} from "../../shared/ledger/proposal.ts";
import { LIMITS } from "../../shared/protocol/limits.ts";
import { renderJson } from "../../shared/reports/json.ts";
import { EXIT_CODES } from "../../shared/results/outcome.ts";
import type { Context } from "../context.ts";
import type { Interrupted } from "../interrupts.ts";
import { decimal, keyAndValue, wholeNumber } from "../option-values.ts";
import { prepareOutput } from "../running/conclude.ts";
import { DEFAULT_FILE, freezeFile } from "../running/experiment-file.ts";
import { openRunner, type RunnerOptions, takeRunnerOptions } from "../running/runner.ts";
import { serviceOf } from "../service.ts";
import { type ProposalOptions, requestOf } from "../workloads/proposal-request.ts";
import { describeProposal, ledgerTable } from "../workloads/proposal-text.ts";

type Json = { json?: boolean };
type PreflightOptions = RunnerOptions & Json & { wait: boolean };

function print({ terminal }: Context, proposal: Proposal, { json }: Json): void {
  terminal.print(json ? renderJson(proposal) : describeProposal(proposal));
}

async function add(context: Context, hypothesis: string, options: ProposalOptions & Json): Promise<void> {
  const request = await requestOf(hypothesis, options, context.cwd);
  const proposal = await (await serviceOf(context)).client.proposals.add(request);
  if (options.json) return print(context, proposal, options);
  context.terminal.note(describeProposal(proposal));
  context.terminal.print(proposal.id);
}

async function preflight(
  context: Context,
  id: string,
  file: string,
  options: PreflightOptions,
): Promise<Proposal> {
  await prepareOutput(context, options);
  const { proposals, workloads } = (await serviceOf(context)).client;
  const replay = await planReplay(await proposals.get(id), workloads.find);
  if (typeof replay === "string") return proposals.preflight(id);

  const frozen = await freezeFile(context, file, { replay });
  const runner = await openRunner(context, [frozen.manifest], options);
  const { first } = context.interrupts();
  const started = await proposals.preflight(id, frozen);
  const experiment = started.preflight?.experiment;
  if (!experiment || (!options.wait && !first.aborted)) return started;
  context.terminal.note(`Replaying ${replay.cases.length} queries of ${replay.workload} as ${experiment}.`);
  await runner.follow(experiment);
  return asOfPreflight(await proposals.get(id), experiment);
}

async function list(context: Context, { json, ...query }: ProposalQuery & Json): Promise<void> {
  const { terminal } = context;
  const { items, next_cursor } = await (await serviceOf(context)).client.proposals.list(query);
  if (json) return terminal.print(renderJson(items));
  if (items.length === 0) return terminal.note("No proposal was found. `fairtrial proposal add` makes one.");
  terminal.print(ledgerTable(items));
  if (next_cursor !== null) terminal.note("There are older ones: raise --limit to see them.");
}

export function define(command: Command, context: Context): void {
  const subcommand = (usage: string, description: string): Command =>
    command.command(usage).description(description).option("--json", "print JSON");
  subcommand("add <hypothesis>", "add a proposal to the ledger, and print its id")
    .option("--metric <name>", "the metric that the change should improve")
    .addOption(new Option("--better <way>", "for a metric of your own").choices(Direction.options))
    .option("--change <file>", "keys of agent to lay over it: a YAML file, or '{ model: NAME }'")
    .option("--route <intent=model>", "send one intent to another model; may be repeated", keyAndValue)
    .option("--workload <name>", "what the pre-flight replays: NAME@VERSION, or NAME for the latest")
    .option("--intent <intent>", "replay only the queries of this intent")
    .option("--completion-bar <rate>", "run one arm, which must finish this share of its trials", decimal)
    .option("--live-baseline <value>", "the metric's live value before the change", decimal)
    .option("--max-queries <n>", "replay at most the newest n; default: 50", wholeNumber(3, 10_000))
    .option("--repetitions <n>", "default: enough for 100 trials an arm, and at least 3", wholeNumber(1, 100))
    .option("--timeout <duration>", "for the whole pre-flight; default: 15m")
    .action((hypothesis: string, options: ProposalOptions & Json) => add(context, hypothesis, options));
  takeRunnerOptions(
    subcommand("preflight <id>", "replay the workload; exits 1 when that quarantines the proposal"),
  )
    .argument("[file]", "the experiment file that has the agent as it is today", DEFAULT_FILE)
    .option("--no-wait", "leave the rest to the server")
    .action(async (id: string, file: string, options: PreflightOptions) => {
      const proposal = await preflight(context, id, file, options);
      print(context, proposal, options);
      const interrupted: Interrupted | undefined = context.interrupts().first.reason;
      const failed = proposal.status === "preflight_failed" || proposal.preflight?.outcome === "failed";
      context.exitWith(interrupted?.exitCode ?? EXIT_CODES[failed ? "fail" : "pass"]);
    });
  subcommand("live <id>", "record the live value, which marks the proposal kept or discarded")
    .argument("<value>", "the metric with the change in service; a rate runs from 0 to 1", decimal)
    .option("--baseline <value>", "its live value before the change; default: --live-baseline", decimal)
    .action(async (id: string, value: number, { baseline, json }: Json & { baseline?: number }) => {
      print(context, await (await serviceOf(context)).client.proposals.live(id, { value, baseline }), {
        json,
      });
    });
  subcommand("list", "list the ledger, newest first")
    .addOption(new Option("--status <status>", "only those with this status").choices(ProposalStatus.options))
    .option("--limit <n>", "how many", wholeNumber(1, LIMITS.pageItems), 20)
    .action((options: ProposalQuery & Json) => list(context, options));
  subcommand("show <id>", "show a proposal, with its sandbox and live values").action(
    async (id: string, options: Json) =>
      print(context, await (await serviceOf(context)).client.proposals.get(id), options),
  );
}
