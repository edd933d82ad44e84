import { type Command, Option } from "commander";
import { ReportFormat } from "../../shared/reports/formats.ts";
import type { Context } from "../context.ts";
import { idOrNewest, serviceOf } from "../service.ts";

export function define(command: Command, context: Context): void {
  command
    .argument("[id]", "the experiment; default: the newest")
    .addOption(new Option("--format <format>", "the format").choices(ReportFormat.options).default("table"));
  command.action(async (id: string | undefined, { format }: { format: ReportFormat }) => {
    const { client } = await serviceOf(context);
    const found = await idOrNewest(client, id);
    await context.terminal.pipe(await client.experiments.streamReport(found, format));
  });
}
