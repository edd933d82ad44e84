import { sql } from "drizzle-orm";
import type { Pins } from "../../shared/evidence/measurement.ts";
import type { ClaimRequest, ClaimResponse, Lease } from "../../shared/protocol/leases.ts";
import type { Caller } from "../access/caller.ts";
import { rows } from "../db/database.ts";
import { designOf } from "../reads/design.ts";
import type { Services } from "../services.ts";
import { QUEUE } from "../signals.ts";
import { sweepIfDue } from "../sweep/sweep.ts";
import { grantLeases } from "./allowances.ts";
import { openBooks } from "./books.ts";
import { type Candidate, shareOut } from "./fair-shares.ts";
import { pinBeforeReuse } from "./pins.ts";
import { revokeLeases } from "./revoke-leases.ts";
import { trialsOpenTo } from "./setbacks.ts";
import { servedAt, type Taker, takeTrials } from "./take-trials.ts";
import { findWorker, objectionsOf, type WorkerRow } from "./workers.ts";

interface Waiting extends Candidate {
  pins: Pins;
  parent: string | null;
  daily_usd: number | null;
  has_caps: boolean;
  /** This worker has failed at it, and leaves what was tried before to others. */
  untriedOnly: boolean;
}

async function candidatesFor(services: Services, worker: WorkerRow): Promise<Waiting[]> {
  const found = await rows<Omit<Waiting, "pins" | "untriedOnly"> & { pins: string; setbacks: string }>(
    services.db,
    sql`select * from (
          select id, project, priority, running, queued, pins, setbacks::text, parent, created_at, weight, daily_usd,
            (sum(running) over (partition by project))::float8 as project_running, ${servedAt(services.now())} as served,
            num_nonnulls(cap_usd, daily_usd, max_concurrency) > 0 as has_caps
          from experiments e join projects p on p.name = e.project
          where ended_at is null
            ${worker.project === null ? sql`` : sql`and project = ${worker.project}`}
            ${worker.experiment === null ? sql`` : sql`and id = ${worker.experiment}`}
        ) active where queued > 0 order by created_at, id`,
  );
  const candidates: Waiting[] = [];
  for (const row of found) {
    const each = { ...row, pins: JSON.parse(row.pins), setbacks: JSON.parse(row.setbacks) };
    if ((await objectionsOf(services, worker, each)).length > 0) continue;
    const open = await trialsOpenTo(services, worker.id, each);
    if (open !== "none") candidates.push({ ...each, untriedOnly: open === "untried" });
  }
  return candidates;
}

function lease(services: Services, taker: Taker, each: Waiting, baselineWaits: boolean): Promise<Lease[]> {
  const { db, batches } = services;
  const { id, project, has_caps, untriedOnly } = each;
  const which = { baselineWaits, untriedOnly };
  return batches.join(`claim ${id} ${has_caps} ${baselineWaits} ${untriedOnly}`, taker, (takers) => {
    const count = takers.reduce((sum, { wanted }) => sum + wanted, 0);
    if (!has_caps) return takeTrials(services, db, id, takers, { count, allowance: null, ...which });
    return db.transaction(async (tx) => {
      const books = await openBooks(services, tx, project, id);
      return takeTrials(services, tx, id, takers, { ...grantLeases(books, count), ...which });
    });
  });
}

async function fill(
  services: Services,
  worker: WorkerRow,
  count: number,
  response: ClaimResponse,
): Promise<void> {
  const candidates = await candidatesFor(services, worker);
  // What a cap or another worker withholds is dealt again among the rest.
  for (;;) {
    const dealt = shareOut(candidates, count - response.leases.length);
    if (dealt.size === 0) return;
    for (const [each, share] of dealt) {
      const stored = await designOf(services, services.db, each.id);
      const baselineWaits = await pinBeforeReuse(services, stored, each, worker.offer);
      const leases = await lease(services, { worker, wanted: share }, each, baselineWaits);
      each.queued = leases.length < share ? 0 : each.queued - share;
      if (leases.length === 0) continue;
      each.running += leases.length;
      for (const other of candidates)
        if (other.project === each.project) other.project_running += leases.length;
      const isAskedFor = each.daily_usd !== null || stored.design.limits.experiment.cost_usd !== undefined;
      for (const granted of leases)
        if (granted.allowance_usd !== null && !isAskedFor) granted.cap_is_default = true;
      response.leases.push(...leases);
      response.experiments[each.id] = { project: each.project, design: stored.design, pins: each.pins };
    }
  }
}

async function claimNow(services: Services, worker: WorkerRow, count: number): Promise<ClaimResponse> {
  const response: ClaimResponse = { lease_ms: services.leaseMs, leases: [], experiments: {} };
  await fill(services, worker, count, response).catch((err: unknown) => {
    if (response.leases.length === 0) throw err;
    // What was granted before the failure must reach the worker, or it would expire and count as lost.
    services.log.error({ err }, "a claim was cut short");
  });
  return response;
}

export async function claim(
  services: Services,
  caller: Caller,
  request: ClaimRequest,
  signal: AbortSignal,
): Promise<ClaimResponse> {
  const response = await services.signals.poll({
    topic: QUEUE,
    waitMs: request.wait_ms,
    signal,
    async read() {
      await sweepIfDue(services);
      return claimNow(services, await findWorker(services, caller, request.worker), request.count);
    },
    isEnough: ({ leases }) => leases.length > 0,
  });
  if (!signal.aborted || response.leases.length === 0) return response;
  // The worker has hung up. Left to expire, these leases would count against their trials.
  const tokens = response.leases.map(({ token }) => token);
  await revokeLeases(services, sql`a.token in ${tokens}`, "undelivered");
  return { ...response, leases: [], experiments: {} };
}
