import { hash } from "node:crypto";
import type { Step } from "../../../shared/evidence/trajectory.ts";
import { sumUsage, UNMEASURED, type Usage } from "../../../shared/evidence/usage.ts";
import { LONGEST_CAUSE, label } from "../trial-state.ts";
import type { Metered, ModelRequest, Stop } from "../types.ts";
import type { Try } from "../upstream/try-provider.ts";
import { isSameModel } from "./model-names.ts";

const MOST_NAMES = 1000;
/** An agent that hangs up sooner would have missed a healthy provider's answer too. */
const SHORTEST_PATIENCE_MS = 500;
/** Endpoints that are paid for, but whose work is no part of a trial's tokens. */
const NO_CONVERSATION = /^(?:embeddings|moderations|rerank|audio|images|files|uploads|vector_stores)\b/;

interface Setback {
  at: number;
  cause: string;
  /** The gateway kept it from the agent, to which it was only a slow answer. */
  hidden: boolean;
  /** Present while it has yet to be shown to be the provider's. */
  stands?: () => Promise<boolean>;
}

function distinct(names: string[]): string[] {
  return [...new Set(names)].slice(0, MOST_NAMES);
}

/** Equal for a request and its retry, streamed or not. */
function digest({ messages, subagent }: ModelRequest): string {
  return hash("sha1", JSON.stringify([subagent, messages.length, messages.at(-1)?.text]));
}

/** Decides which calls count towards the agent's figures, and whether a provider spoiled the trial. */
export class Tally {
  scripted = false;
  /** The calls that a model worked on. */
  readonly #turns = new Set<Step>();
  /** Answers that the provider broke off, by the request that would make up for them. */
  readonly #brokenOff = new Map<string, Step[]>();
  /** The latest fault that no answer has followed. */
  #unrecovered: Setback | undefined;
  /** The longest that the agent waited for a call that it gave up. */
  #patienceMs = 0;
  /** When the latest call that got an answer began. */
  #answeredAt = 0;
  #wrongAddress: string | undefined;
  /** The figures that calls past the meter have made incomplete. */
  #unmetered: Partial<Usage> = {};

  noteUnmetered(endpoint: string): void {
    this.#unmetered = NO_CONVERSATION.test(endpoint) ? { ...this.#unmetered, cost_usd: null } : UNMEASURED;
  }

  noteHeldBack(provider: string): void {
    const cause = `the provider ${provider} asked for a pause, and the agent did not wait that long`;
    this.#unrecovered ??= { at: performance.now(), cause, hidden: true };
  }

  noteHangUp(waitedMs: number): void {
    this.#patienceMs = Math.max(this.#patienceMs, waitedMs);
  }

  note(request: ModelRequest, step: Step, tried: Try, hidden: boolean, stands: () => Promise<boolean>): void {
    const { fault } = tried;
    this.scripted ||= tried.scripted;
    if (fault?.noEndpoint)
      this.#wrongAddress ??= `the provider ${step.provider} cannot be reached at its address (${step.error}). Check that, which often ends in /v1, and any proxy on the way.`;
    if (tried.billed && !hidden) this.#turns.add(step);
    if (fault && fault.blame !== "request") {
      const cause = `the provider ${step.provider} failed: ${step.error}`;
      this.#unrecovered = { at: performance.now(), cause, hidden, ...(fault.doubtful && { stands }) };
      if (!hidden)
        this.#brokenOff.set(digest(request), [...(this.#brokenOff.get(digest(request)) ?? []), step]);
      return;
    }
    // Any later answer shows that the agent got past the fault, also one that it did not wait to the end of.
    if (tried.status !== undefined && tried.startedAt >= (this.#unrecovered?.at ?? 0))
      this.#unrecovered = undefined;
    if (!tried.abandoned) this.#answeredAt = Math.max(this.#answeredAt, tried.startedAt);
    else if (tried.startedAt > this.#answeredAt) {
      const cause = `the provider ${step.provider} left a call hanging`;
      this.#unrecovered ??= { at: tried.startedAt, cause, hidden: false, stands };
    }
    if (fault || this.#brokenOff.size === 0) return;
    for (const redone of this.#brokenOff.get(digest(request)) ?? []) this.#turns.delete(redone);
    this.#brokenOff.delete(digest(request));
  }

  /** How the provider failed, if the agent has not got past it. */
  async outage(): Promise<string | undefined> {
    const fault = this.#unrecovered;
    // With no lease left there is no asking, and the attempt counts for nothing.
    if (!fault?.stands || (await fault.stands().catch(() => true))) return fault?.cause;
    if (this.#unrecovered === fault) this.#unrecovered = undefined;
    return undefined;
  }

  /** An agent that did get its answers cannot void its trial by also asking for what it may not have. */
  async stop(objection = this.#wrongAddress): Promise<Stop | null> {
    const quit = this.#unrecovered?.hidden && this.#patienceMs < SHORTEST_PATIENCE_MS;
    const outage = quit ? undefined : await this.outage();
    if (outage) return { kind: "provider_error", cause: outage };
    if (objection === undefined || this.#turns.size > 0) return null;
    return { kind: "invalid", cause: label(`no model could be called: ${objection}`, LONGEST_CAUSE) };
  }

  measure(steps: Step[], armModel: string | undefined): Metered["measured"] {
    const turns = steps.filter((step) => this.#turns.has(step));
    // An agent runs a whole tool call even when the stream around it is cut.
    const tools = steps.flatMap(({ tool_calls }) => tool_calls.map(({ name }) => name));
    const answers = turns.map((step) => ({ ...step, model: step.served_model ?? step.requested_model }));
    const unexpected = answers.filter(({ model, requested_model, subagent }) => {
      const expected = [requested_model, subagent === undefined ? armModel : undefined];
      return expected.some((name) => name && !isSameModel(name, model));
    });
    return {
      usage: { ...sumUsage(turns.map(({ usage }) => usage)), ...this.#unmetered },
      tool_calls: tools.length,
      tools_called: distinct(tools),
      num_turns: turns.length,
      first_token_ms: turns[0]?.first_token_ms ?? null,
      models: distinct(answers.map(({ model }) => model)),
      unexpected_models: distinct(unexpected.map(({ model }) => model)),
      scripted: this.scripted,
    };
  }
}
