import { servicesOf } from "../../shared/admission/needs.ts";
import type { AgentRun } from "../../shared/evidence/evidence.ts";
import { ANSWER_EXCERPT_LENGTH } from "../../shared/evidence/measurement.ts";
import { modelFor } from "../../shared/manifest/agent.ts";
import { adapterFor } from "../adapters/adapters.ts";
import { chat } from "../adapters/chat.ts";
import { PRECHECK_SCRIPT } from "../behaviour/precheck.ts";
import { startOf } from "../excerpts.ts";
import { type Files, NO_FILES } from "../files/files.ts";
import { isGenerated } from "../files/generated.ts";
import { trialLimits } from "../gateway/limits.ts";
import type { TrialGateway, TrialOptions } from "../gateway/types.ts";
import { addressesUsed } from "../operator/addresses.ts";
import { AgentClock } from "./agent-clock.ts";
import { converse } from "./converse.ts";
import { type Ending, endingOfError, endingOfStop } from "./endings.ts";
import { storeWork } from "./export-work.ts";
import { bareMeasurement, useOfModels } from "./measurement.ts";
import type { Session } from "./session.ts";
import type { Stage } from "./stage.ts";
import type { Trial } from "./trial.ts";

/** An agent's run, with the content of the files that it wrote. */
export interface Outcome {
  run: AgentRun;
  written: Files;
}

function openGateway(trial: Trial, observe: TrialOptions["observe"]): TrialGateway {
  const { workshop, settings, design, agent, held } = trial;
  const services = servicesOf(agent);
  const options = { settings, design, choice: modelFor(agent, trial.case.category), services, observe };
  const gateway =
    held.lease.task === "precheck"
      ? workshop.gateway.openPrecheck({ ...options, script: PRECHECK_SCRIPT })
      : workshop.gateway.openTrial({
          ...options,
          script: agent.script,
          limits: design.limits.trial,
          funding: held,
        });
  trial.defer(() => gateway.close());
  return gateway;
}

async function openSession(
  trial: Trial,
  stage: Stage | undefined,
  gateway: TrialGateway,
  signal: AbortSignal,
): Promise<Session> {
  const adapter = await adapterFor(trial.agent.adapter);
  if (!adapter || !stage) return { conversation: chat(trial.agent, gateway, signal) };
  const { openSandboxSession } = await import("./sandbox-session.ts");
  return openSandboxSession(trial, stage, adapter, gateway, signal);
}

/**
 * The first failure stands, so that no later fault of ours gives a failed agent another try. Only a limit of the
 * sandbox, which is often found afterwards, says better why the agent crashed or hung.
 */
function graver(first: Ending, later: Ending): Ending {
  const explained =
    ["crashed", "timeout"].includes(first.end) && ["limit", "out_of_memory"].includes(later.end);
  return first.end === "finished" || explained ? later : first;
}

export async function runAgent(trial: Trial, stage: Stage | undefined): Promise<Outcome> {
  const { workshop, held, design, settings } = trial;
  const gateway = openGateway(trial, (request) => sandbox?.observe(request));
  const clock = new AgentClock(trialLimits(design.limits.trial, settings.ceilings).timeout_ms, () =>
    gateway.waitedMs(),
  );
  const signal = AbortSignal.any([held.signal, gateway.stopped, clock.expired]);
  const session = await openSession(trial, stage, gateway, signal);
  const sandbox: Session["sandbox"] = session.sandbox;

  let { turns, ending } = await converse(trial, { session, gateway, clock, signal });
  const noteFailure = (error: unknown): undefined => {
    ending = graver(ending, endingOfError(error));
  };
  await sandbox?.halt().catch(noteFailure);
  const metered = await gateway.close();
  // No provider makes an agent fill its memory, disk or output.
  const brokeLimit = ending.end === "limit" || ending.end === "out_of_memory";
  if (metered.stop && !(brokeLimit && metered.stop.kind === "provider_error"))
    ending = endingOfStop(metered.stop);

  const isolation = stage?.backend.isolation ?? "none";
  const own = session.conversation.account?.();
  const { measured, trajectory } = useOfModels(metered, own, !sandbox || isolation !== "none");
  const behaviour = await sandbox?.behaviour(trajectory, ending.end === "finished").catch(noteFailure);
  const exported = await sandbox?.exportWork().catch(noteFailure);
  if (sandbox) workshop.inBackground(sandbox.close());
  const work = exported && (await storeWork(trial, exported).catch(noteFailure));
  if (held.signal.aborted) ending = { end: "cancelled", cause: held.signal.reason.message };

  const measurement = {
    ...bareMeasurement(ending, isolation),
    ...measured,
    ...behaviour,
    answer: startOf(turns.at(-1)?.answer ?? "", ANSWER_EXCERPT_LENGTH),
    duration_ms: clock.durationMs,
    workspace_changed: work ? work.changes.files.some(({ path }) => !isGenerated(path)) : null,
    probe_passed: stage ? workshop.probePassed : null,
    pins: {
      ...stage?.pins,
      ...sandbox?.pins,
      ...addressesUsed(settings, metered.trajectory.steps, servicesOf(trial.agent)),
    },
  };
  return {
    run: {
      measurement,
      turns,
      log: sandbox?.log() ?? "",
      trajectory,
      egress: metered.egress,
      changes: work?.changes ?? null,
      own_usage: own?.usage ?? null,
    },
    written: work?.written ?? NO_FILES,
  };
}
