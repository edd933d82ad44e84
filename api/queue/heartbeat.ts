import { eq } from "drizzle-orm";
import type { HeartbeatRequest, HeartbeatResponse, Renewal } from "../../shared/protocol/leases.ts";
import type { Caller } from "../access/caller.ts";
import { experiments } from "../db/tables/experiments.ts";
import { attempts } from "../db/tables/trials.ts";
import { groupBy } from "../group-by.ts";
import { leaseId } from "../ids.ts";
import { lockExperiment } from "../lifecycle/change-experiment.ts";
import { costCapReached, endExperiment } from "../lifecycle/finish.ts";
import type { Services } from "../services.ts";
import { type TopUp, topUp } from "./allowances.ts";
import { openBooks, pauseKey } from "./books.ts";
import { findLeases, type KnownLease, withLeases } from "./find-leases.ts";
import { settleAttempts } from "./settle-attempts.ts";
import { noteSeen } from "./workers.ts";

type Beat = KnownLease & { message: HeartbeatRequest["leases"][number] };

const ORDERS: Record<TopUp["action"], Renewal["order"]> = {
  "go on": "live",
  yield: "release",
  pause: "release",
  cap: "stop",
};

/** `wants` says, by lease id, whether it asks for a larger allowance. */
async function fund(
  services: Services,
  project: string,
  id: string,
  wants: Map<string, boolean>,
): Promise<Renewal[]> {
  let capped: number | null = null;
  const renewals = await services.db.transaction(async (tx) => {
    const books = await openBooks(services, tx, project, id);
    await lockExperiment(tx, id);
    const answers: Renewal[] = [];
    // The lease that has spent most is served first, and is the last to give way.
    const asking = books.leases
      .filter((lease) => wants.has(leaseId(lease)))
      .sort((a, b) => b.spent_usd - a.spent_usd);
    for (const lease of asking) {
      const { allowance, waits_for, action } = topUp(books, lease, wants.get(leaseId(lease)) === true);
      const change = { allowance_usd: allowance, waits_for };
      Object.assign(lease, change);
      await tx
        .update(attempts)
        .set(change)
        .where(eq(attempts.id, leaseId(lease)));
      if (action === "pause") {
        await tx
          .update(experiments)
          .set({ paused_under: pauseKey(books.project) })
          .where(eq(experiments.id, id));
      }
      if (action === "cap") capped = books.experiment.cap_usd;
      answers.push({ id: leaseId(lease), order: ORDERS[action], allowance_usd: allowance });
    }
    return answers;
  });
  if (capped !== null) await endExperiment(services, id, costCapReached(capped));
  return renewals;
}

/** Gives, by lease id, the answer for each of an experiment's leases that still holds. */
async function renew(services: Services, experiment: string, beats: Beat[]): Promise<Map<string, Renewal>> {
  const wanting = new Set(beats.filter(({ message }) => message.wants_more).map(({ id }) => id));
  const news = beats.map(({ trial, attempt, token, message }) => ({
    trial,
    attempt,
    token,
    spent_usd: message.spent_usd,
  }));
  const settled = await settleAttempts(services, services.db, experiment, news);
  const renewals = new Map<string, Renewal>();
  const wants = new Map<string, boolean>();
  for (const { accepted, funded, allowance_usd, waits_for, ...key } of settled) {
    if (!accepted) continue;
    const id = leaseId({ experiment, ...key });
    const capChanged = funded === (allowance_usd === null);
    if (capChanged || waits_for !== null || (funded && wanting.has(id))) wants.set(id, wanting.has(id));
    else renewals.set(id, { id, order: "live", allowance_usd });
  }
  const [first] = settled;
  if (!first || wants.size === 0) return renewals;
  for (const renewal of await fund(services, first.project, experiment, wants))
    renewals.set(renewal.id, renewal);
  return renewals;
}

export async function heartbeat(
  services: Services,
  caller: Caller,
  { worker, leases }: HeartbeatRequest,
): Promise<HeartbeatResponse> {
  await noteSeen(services, caller, worker);
  const renewals = new Map<string, Renewal | undefined>();
  const known = withLeases(leases, await findLeases(services, caller, leases));
  for (const [experiment, beats] of groupBy(known, "experiment")) {
    // A whole fleet's heartbeats, each taking the experiment's lock by itself, would leave it no time for more.
    const renewed = await services.batches.join(`heartbeat ${experiment}`, beats, async (all) => {
      const together = await renew(services, experiment, all.flat());
      return all.map(() => together);
    });
    for (const { id } of beats) renewals.set(id, renewed.get(id));
  }
  return {
    lease_ms: services.leaseMs,
    leases: leases.map(({ id }) => renewals.get(id) ?? { id, order: "stop", allowance_usd: 0 }),
  };
}
