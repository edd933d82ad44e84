import type { Duplex } from "node:stream";
import type { Measurement } from "../../shared/evidence/measurement.ts";
import type { EgressEvent, ToolCall, Trajectory } from "../../shared/evidence/trajectory.ts";
import type { Agent, ModelChoice } from "../../shared/manifest/agent.ts";
import type { Design, TrialLimits } from "../../shared/manifest/manifest.ts";
import type { Script } from "../../shared/manifest/script.ts";
import type { ProjectSettings } from "../operator/settings.ts";

/** One message of a conversation, the same for every protocol. */
export type Message =
  | { role: "system" | "user"; text: string }
  | { role: "assistant"; text: string; tool_calls: ToolCall[] }
  | { role: "tool"; text: string; id: string; is_error: boolean | null };

export type ProtocolName = "messages" | "chat" | "responses";

export interface ModelRequest {
  protocol: ProtocolName;
  model: string;
  stream: boolean;
  /** The whole conversation so far, system prompts first. */
  messages: Message[];
  /** Absent in the main conversation. */
  subagent: string | undefined;
  /** As the agent sent it. */
  body: Record<string, unknown>;
}

export interface ObservedRequest extends ModelRequest {
  /** Its index among the trajectory's steps. */
  step: number;
  /** The body as JSON text. */
  raw: string;
}

/** The attempt's lease, as far as spending goes. The agent's gateway and the judge's share one. */
export interface Funding {
  /** Whether the lease holds. It may wait while that is in doubt. False is final. */
  isLive(): boolean | Promise<boolean>;
  /** The allowance less all that was charged. Null when no cap applies. */
  remainingUsd(): number | null;
  /** The cap holds only for models that have a price. */
  readonly capIsDefault?: boolean;
  /** Resolves when the allowance has grown, or with false when it never will. */
  askForMore(): Promise<boolean>;
  /** Called as each call ends, with an estimate for one that reported no usage. */
  charge(usd: number): void;
}

export interface Stop {
  /**
   * `limit`: the trial's own, so the agent failed. `provider_error`: an outage, so try again.
   * `invalid`: no trial can be evidence, as with a rejected key. `lease`: the funding said no.
   */
  kind: "limit" | "provider_error" | "invalid" | "lease";
  cause: string;
}

export interface TrialOptions {
  settings: ProjectSettings;
  design: Pick<Design, "egress" | "prices">;
  /** From `modelFor`, or the judge's. */
  choice: ModelChoice;
  script?: Script;
  services?: string[];
  /** What is absent takes its default, within the operator's ceiling. */
  limits: TrialLimits;
  funding: Funding;
  /** Awaited before each model request is forwarded. Its time counts as waiting. */
  observe?: (request: ObservedRequest) => void | Promise<void>;
}

/** A call of our own, for the `chat` adapter and the judge. The model is the gateway's `choice`. */
export interface ChatRequest extends Pick<Agent, "tools" | "params"> {
  messages: Message[];
}

/** On an error, look at the gateway's `stop` first. With none, the provider refused this very request. */
export type ChatReply = { error: null; text: string; tool_calls: ToolCall[] } | { error: string };

export interface Metered {
  measured: Pick<
    Measurement,
    | "usage"
    | "tool_calls"
    | "tools_called"
    | "num_turns"
    | "first_token_ms"
    | "models"
    | "unexpected_models"
    | "scripted"
  >;
  trajectory: Trajectory;
  egress: EgressEvent[];
  /** All that was charged to the funding. */
  spent_usd: number;
  /** It decides how the attempt ended, whatever the agent's exit code. It may be found only on closing. */
  stop: Stop | null;
}

/** A sandbox's one way out. */
export interface Channel {
  /** Serves one connection to the sandbox's forwarded port. */
  accept(connection: Duplex): void;
  /** The sandbox's environment, given the port that is forwarded on its 127.0.0.1. */
  variables(port: number): Record<string, string>;
}

export interface TrialGateway extends Channel {
  chat(request: ChatRequest, signal?: AbortSignal): Promise<ChatReply>;
  /** The case's turn, from 1. */
  startTurn(turn: number): void;
  /** Aborted when the gateway stops the trial. The reason is the `Stop`. */
  readonly stopped: AbortSignal;
  /** Time so far that was not the agent's: backing off, or queued for a provider or for funds. Live. */
  waitedMs(): number;
  /** Cuts what is still open, and charges for it. Calling it again gives the same. */
  close(): Promise<Metered>;
}

export interface PrepareGateway extends Channel {
  /** Gives the requests that were refused, for the log of a failure. */
  close(): EgressEvent[];
}

/** One for each worker. It holds the connection pools, and each provider's queue and back-off. */
export interface Gateway {
  openTrial(options: TrialOptions): TrialGateway;
  /** Answers from the script, whatever the arm's provider, and spends nothing. */
  openPrecheck(options: Omit<TrialOptions, "funding" | "limits">): TrialGateway;
  /** Hosts only: no model, key or service. */
  openPrepare(options: Pick<TrialOptions, "settings" | "design">): PrepareGateway;
  close(): void;
}
