import type { AttemptReport, ReportRequest, ReportResponse } from "../../shared/protocol/leases.ts";
import { scoreTrial } from "../../shared/results/score-trial.ts";
import type { Caller } from "../access/caller.ts";
import { putEvidence } from "../blobs/evidence.ts";
import { groupBy } from "../group-by.ts";
import { leaseId } from "../ids.ts";
import { endExperiment } from "../lifecycle/finish.ts";
import { designOf } from "../reads/design.ts";
import type { Services } from "../services.ts";
import { endAttempts } from "./end-attempts.ts";
import { findLeases, type KnownLease, withLeases } from "./find-leases.ts";
import { noteSetbacks } from "./setbacks.ts";
import type { Settlement } from "./settle-attempts.ts";

type Reported = KnownLease & { message: AttemptReport };

/** Returns the ids of the reports that were accepted. */
async function record(services: Services, experiment: string, reported: Reported[]): Promise<Set<string>> {
  const { design } = await designOf(services, services.db, experiment);
  const kept = reported.flatMap(({ live, message }) =>
    live && message.outcome === "measured" && message.evidence ? { message, evidence: message.evidence } : [],
  );
  const slices = await putEvidence(
    services.blobs,
    experiment,
    kept.map(({ evidence }) => evidence),
  );
  const sliceOf = new Map(kept.map(({ message }, at) => [message, slices[at]]));

  const broken = reported.filter(
    ({ live, message }) =>
      live && message.outcome === "measured" && message.measurement.end === "infrastructure",
  );
  const forgiven = new Set((await noteSetbacks(services, experiment, broken)).map(({ id }) => id));

  const endings = reported.map(({ id, trial, attempt, token, body, message }): Settlement => {
    const ending = { trial, attempt, token, spent_usd: message.spent_usd, outcome: message.outcome };
    if (message.outcome === "released") return ending;
    if (message.outcome === "invalid") return { ...ending, ending: { end: null, cause: message.cause } };
    const { measurement } = message;
    const score = scoreTrial(design, JSON.parse(body ?? ""), measurement);
    return {
      ...ending,
      ending: { end: score.end, cause: score.cause },
      score,
      ...(forgiven.has(id) && { forgiven: true }),
      measurement,
      evidence: sliceOf.get(message),
    };
  });
  const settled = await endAttempts(services, experiment, endings);
  const accepted = new Set(
    settled.filter((each) => each.accepted).map((each) => leaseId({ experiment, ...each })),
  );

  for (const { id, live, message } of reported) {
    if (message.outcome !== "invalid" || !live || !accepted.has(id)) continue;
    await endExperiment(services, experiment, { kind: "invalid", cause: message.cause });
  }
  return accepted;
}

export async function report(
  services: Services,
  caller: Caller,
  { reports }: ReportRequest,
): Promise<ReportResponse> {
  const leases = await findLeases(services, caller, reports, { withCase: true });
  const groups = groupBy(withLeases(reports, leases), "experiment");
  const recorded = await Promise.all(
    Array.from(groups, ([id, reported]) =>
      services.batches.join(`report ${id}`, reported, async (all) => {
        const accepted = await record(services, id, all.flat());
        return all.map((own) => own.filter((lease) => accepted.has(lease.id)).map((lease) => lease.id));
      }),
    ),
  );
  const accepted = new Set(recorded.flat());
  return {
    reports: reports.map(({ id, token }) => ({
      id,
      accepted: accepted.has(id) && leases.get(id)?.token === token,
    })),
  };
}
