import { readFile } from "node:fs/promises";
import { type Layer, type Sandbox, SandboxError } from "../../sandbox/sandbox.ts";
import { commandLine, quote } from "../../sandbox/shell.ts";
import { hashValue } from "../../shared/hash.ts";
import type { Agent, Hook } from "../../shared/manifest/agent.ts";
import { packageFile } from "../../shared/package-file.ts";
import type { AgentContext, InstallHost } from "../adapters/adapter.ts";
import { textFiles } from "../files/files.ts";
import { packFiles } from "../files/pack.ts";
import { CONFIG_FILE_BYTES, configFolder } from "./config-folder.ts";
import type { HookPlaces } from "./hook/verified-done.ts";

type HookTable = Record<string, unknown[]>;

export interface HookRun {
  name: string;
  status: number;
}

export function hookName(hook: Hook): string {
  return typeof hook === "string" ? hook : hook.event;
}

export async function installHook(
  { hooks }: Agent,
  { backend }: InstallHost,
): Promise<Record<string, Layer>> {
  if (!hooks?.includes("verified-done")) return {};
  const program = await readFile(packageFile("dist/hook.cjs"), "utf8");
  const hook = await backend.layer({ key: `hook:${await hashValue([program])}` }, async () =>
    packFiles({ files: textFiles({ "hook.cjs": program }) }),
  );
  return { hook };
}

function logPath(agent: Agent, sandbox: Sandbox): string {
  return `${configFolder(agent.adapter, sandbox)}/hooks.log`;
}

/**
 * The `hooks` table that both agents read, with the arm's hooks added to `placed`. Neither agent says when it has
 * skipped the table, so a hook of ours starts a log as the session starts, and the arm's hooks write to that log.
 */
export function hookTable(
  { agent, sandbox }: AgentContext,
  events: string[],
  placed: object = {},
): HookTable {
  const table: HookTable = { ...placed };
  const add = (event: string, command: string, matcher?: string): void => {
    table[event] = [...(table[event] ?? []), { matcher, hooks: [{ type: "command", command }] }];
  };
  const log = quote(logPath(agent, sandbox));
  if (agent.hooks?.length) add("SessionStart", `: >> ${log}`);
  for (const hook of agent.hooks ?? []) {
    if (hook === "verified-done") {
      const { node, workspace, overlay } = sandbox.paths;
      const ledger = `${configFolder(agent.adapter, sandbox)}/verified-done`;
      const places: HookPlaces = { workspace, overlay, ledger };
      const command = commandLine([node, `${sandbox.toolPath("hook")}/hook.cjs`, JSON.stringify(places)]);
      for (const event of ["SessionStart", "Stop"]) add(event, command);
      for (const event of ["PreToolUse", "PostToolUse", "PostToolUseFailure"]) {
        if (events.includes(event)) add(event, command, "Bash");
      }
    } else if (events.includes(hook.event)) {
      add(
        hook.event,
        `(\n${hook.command}\n); ended=$?; echo ${hook.event} $ended >> ${log}; exit $ended`,
        hook.matcher,
      );
    } else {
      const message = `${agent.adapter} has no hook event ${JSON.stringify(hook.event)}. It has ${events.join(", ")}.`;
      throw new SandboxError("request", message);
    }
  }
  return table;
}

/** Each run of one of the arm's own commands. Null when the agent has not loaded its hooks. */
export async function readHookRuns(agent: Agent, sandbox: Sandbox): Promise<HookRun[] | null> {
  const log = await sandbox.readFile(logPath(agent, sandbox), CONFIG_FILE_BYTES);
  if (!log) return null;
  return Array.from(log.toString().matchAll(/^(\w+) (\d+)$/gm), ([, name = "", status]) => ({
    name,
    status: Number(status),
  }));
}
