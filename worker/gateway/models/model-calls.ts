import { addAbortListener } from "node:events";
import { untilAborted } from "../../../sandbox/until-aborted.ts";
import { NO_TOKENS, type Tokens } from "../../../shared/admission/prices.ts";
import type { Step } from "../../../shared/evidence/trajectory.ts";
import { checkHostedTools } from "../egress/hosted-tools.ts";
import { trialLimits } from "../limits.ts";
import type { Json } from "../protocols/json.ts";
import type { Protocol } from "../protocols/protocol.ts";
import { readRequest } from "../protocols/protocols.ts";
import { LONGEST_MODEL_NAME } from "../protocols/reply.ts";
import { Refusal } from "../refusal.ts";
import { label, type TrialState } from "../trial-state.ts";
import type { Metered, TrialOptions } from "../types.ts";
import type { Caller, Forward } from "../upstream/forwarder.ts";
import type { Try } from "../upstream/try-provider.ts";
import { type Billable, bill, mostFor } from "./billing.ts";
import { Meter } from "./meter.ts";
import { Permits } from "./permits.ts";
import { Recorder } from "./recorder.ts";
import { Tally } from "./tally.ts";

/** The time that it takes to tell such a request from an outage is not the agent's, so it must not add up. */
const MOST_BROKEN_REQUESTS = 3;
const MOST_CALLS = 10_000;

/** One trial's model calls: checked, limited, forwarded and recorded. */
export class ModelCalls {
  readonly recorder = new Recorder();
  readonly tally = new Tally();
  readonly permits: Permits;
  readonly meter: Meter;
  readonly #options: TrialOptions;
  readonly #state: TrialState;
  readonly #forward: Forward;
  #largest: Tokens | undefined;
  #calls = 0;
  #brokenRequests = 0;

  constructor(options: TrialOptions, state: TrialState, forward: Forward) {
    this.#options = options;
    this.#state = state;
    this.#forward = forward;
    this.permits = new Permits(options, state);
    const { ceilings } = options.settings;
    const { total_tokens: tokens, cost_usd: usd } = trialLimits(options.limits, ceilings);
    this.meter = new Meter(state, { tokens, usd, charged: ceilings.cost_usd ?? Number.POSITIVE_INFINITY });
  }

  async call(protocol: Protocol, fallback: string, body: Json, caller: Caller): Promise<Try> {
    const { permits, recorder } = this;
    const request = readRequest(protocol, body, caller.headers);
    const { model, stream } = request;
    if (model.length > LONGEST_MODEL_NAME) throw new Refusal(400, "the model's name is too long");
    recorder.attachResults(request.messages);
    await this.#state.mayForward();
    const provider = permits.provider(fallback, model);
    const prices = permits.prices(provider, request);
    checkHostedTools(protocol, body, permits.lists, this.#state);
    const metered = stream ? protocol.askForUsage?.(body) : undefined;
    // Written out afresh, so that the provider reads exactly what was checked.
    const raw = JSON.stringify(metered?.body ?? body);
    const billable = { model, bytes: Buffer.byteLength(raw), maxOutput: protocol.maxOutput(body), prices };

    if (++this.#calls > MOST_CALLS)
      throw this.#state.stop({ kind: "limit", cause: `more than ${MOST_CALLS} model calls` });
    const askedAt = performance.now();
    const release = await this.meter.admit(() => mostFor(billable, this.#largest), caller.gone);
    const hangUp = addAbortListener(caller.gone, () => this.tally.noteHangUp(performance.now() - askedAt));
    try {
      const step = recorder.begin(request, provider.name);
      const observed = this.#options.observe?.({
        ...request,
        raw,
        step: recorder.trajectory.steps.length - 1,
      });
      if (observed) await this.#state.clock.wait(untilAborted(observed, caller.gone));
      return await this.#forward(provider, caller, {
        body: raw,
        stallMs: stream ? provider.stall_ms : undefined,
        protocol,
        model,
        isExtra: metered?.isExtra,
        onTry: (tried, hidden, isProvidersFault) => {
          this.#account(billable, step, tried, hidden);
          this.tally.note(request, step, tried, hidden, isProvidersFault);
        },
        onAside: (tried, bytes) => this.meter.record(bill({ ...billable, bytes }, tried).spend, true),
        onHeldBack: () => this.tally.noteHeldBack(provider.name),
        beforeGivingUp: (description) => this.#refuseUnlessOutage(description),
      });
    } finally {
      hangUp[Symbol.dispose]();
      release();
    }
  }

  async metered(): Promise<Metered> {
    const { trajectory } = this.recorder;
    const { egress, stopped } = this.#state;
    const measured = this.tally.measure(trajectory.steps, this.#options.choice.model);
    const stop = stopped.aborted ? stopped.reason : await this.tally.stop(this.permits.firstObjection);
    return { measured, trajectory, egress, spent_usd: this.meter.chargedUsd, stop };
  }

  async #refuseUnlessOutage(description: string): Promise<void> {
    if (await this.#state.clock.wait(this.tally.outage())) return;
    const cause = `the provider answers other requests, but fails on this one with ${description}`;
    if (++this.#brokenRequests > MOST_BROKEN_REQUESTS) throw this.#state.stop({ kind: "limit", cause });
    throw new Refusal(500, cause, "api_error");
  }

  #account(billable: Billable, step: Step, tried: Try, hidden: boolean): void {
    const { fault } = tried;
    const { usage, spend, tokens } = bill(billable, tried);
    this.meter.record(spend, fault !== undefined && fault.blame !== "request");
    if (fault && hidden) step.error = label(fault.description);
    else this.recorder.finish(step, tried, usage);
    if (fault) return;
    const { input_tokens, output_tokens } = this.#largest ?? NO_TOKENS;
    this.#largest = {
      ...NO_TOKENS,
      input_tokens: Math.max(input_tokens, tokens.input_tokens),
      output_tokens: Math.max(output_tokens, tokens.output_tokens),
    };
  }
}
