import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { digestFolder } from "../../../sandbox/guest/digest-folder.ts";
import type { Overlay } from "../../../sandbox/guest/overlay.ts";
import { readCodexTranscript } from "../../behaviour/codex-transcript.ts";
import { type Batch, type ExitStatus, isUnverified, shellAction } from "../../behaviour/verification-rule.ts";
import { FEEDBACK } from "./feedback.ts";

export interface HookPlaces {
  workspace: string;
  overlay?: Overlay;
  ledger: string;
}

/** The fields that Claude Code and Codex both send. */
interface HookEvent {
  hook_event_name: string;
  transcript_path?: string;
  tool_use_id?: string;
  tool_input?: { command?: string };
  /** Codex gives only the output. */
  tool_response?: string | { backgroundTaskId?: string };
}

/** A line of the ledger, which is only appended to because hooks may run side by side. */
interface Entry {
  event: string;
  tree: string;
  id?: string;
  line?: string;
  status?: ExitStatus;
  transcript?: string;
}

/** An agent whose tests cannot pass must still be able to stop. */
const REFUSALS_PER_TREE = 3;

function claudeStatus({ hook_event_name, tool_response }: HookEvent): ExitStatus | undefined {
  if (hook_event_name === "PostToolUseFailure") return "error";
  if (typeof tool_response !== "object") return undefined;
  return tool_response.backgroundTaskId ? "unknown" : "no_error";
}

function codexStatuses(entries: Entry[]): Map<string | undefined, number> {
  const paths = new Set(
    entries.flatMap(({ transcript }) => (transcript && existsSync(transcript) ? [transcript] : [])),
  );
  const deeds = [...paths].flatMap((path) =>
    [...readCodexTranscript(readFileSync(path, "utf8")).values()].flat(),
  );
  return new Map(deeds.flatMap((deed) => (deed.kind === "command" ? [[deed.id, deed.exitCode]] : [])));
}

function testRuns(entries: Entry[]): Batch[] {
  const starts = entries.filter(({ event }) => event === "PreToolUse");
  const ends = new Map(
    entries.filter(({ event }) => event.startsWith("PostToolUse")).map((end) => [end.id, end]),
  );
  const exitCodes = codexStatuses(starts.filter(({ id }) => !ends.get(id)?.status));
  return starts.flatMap(({ id, line = "", tree }) => {
    const end = ends.get(id);
    // Codex sends no event when a slow command ends by itself. With no status either, it never ran to its end.
    const status = end?.status ?? exitCodes.get(id) ?? (end && "unknown");
    return status === undefined
      ? []
      : [{ before: tree, actions: [shellAction(line, status)], after: end?.tree ?? tree }];
  });
}

/** Returns why the agent may not stop yet, if it may not. */
export function handleEvent(input: HookEvent, { workspace, overlay, ledger }: HookPlaces): string | null {
  const { hook_event_name: event, tool_use_id: id, tool_input, transcript_path: transcript } = input;
  const line = tool_input?.command;
  if (line !== undefined && !shellAction(line, 0).test) return null;
  const tree = digestFolder(workspace, overlay);
  const entry: Entry = { event, tree, id, line, transcript, status: claudeStatus(input) };
  appendFileSync(ledger, `${JSON.stringify(entry)}\n`);
  if (event !== "Stop") return null;

  const entries: Entry[] = readFileSync(ledger, "utf8")
    .trim()
    .split("\n")
    .map((text) => JSON.parse(text));
  const stops = entries.filter((other) => other.event === "Stop" && other.tree === tree).length;
  const start = entries[0]?.tree ?? tree;
  return stops <= REFUSALS_PER_TREE && isUnverified(start, testRuns(entries), tree) ? FEEDBACK : null;
}
