import { sql } from "drizzle-orm";
import type { LeaseKey } from "../../shared/protocol/leases.ts";
import type { Caller } from "../access/caller.ts";
import { type Database, json, rows } from "../db/database.ts";
import { type AttemptKey, parseLeaseId } from "../ids.ts";
import { Problem } from "../problem.ts";
import type { Services } from "../services.ts";

export interface KnownLease extends AttemptKey {
  id: string;
  token: string;
  project: string;
  worker: string;
  /** Neither the attempt nor its experiment has ended. */
  live: boolean;
  is_precheck: boolean;
  /** As JSON: the case when it was asked for, the trial's checkpoint, and the experiment's pins. */
  body: string | null;
  checkpoint: string | null;
  pins: string;
}

type Given = AttemptKey & LeaseKey;

function readLeases(
  db: Database,
  project: string | null,
  given: Given[],
  withCase: boolean,
): Promise<KnownLease[]> {
  const body = sql`(select body from cases where (experiment, number) = (g.experiment, t.case_number))`;
  // `offset 0` keeps each look-up on its primary key, whatever the statistics say.
  return rows<KnownLease>(
    db,
    sql`select g.*, a.project, a.worker, a.ended_at is null and e.ended_at is null as live, e.pins,
          t.repetition = 0 as is_precheck, t.checkpoint, ${withCase ? body : sql`null`} as body
        from json_to_recordset(${json(given)}) as g (id text, token text, experiment text, trial integer, attempt integer),
          lateral (
            select project, worker, token, ended_at from attempts
            where (experiment, trial, number) = (g.experiment, g.trial, g.attempt) offset 0
          ) a,
          lateral (
            select repetition, checkpoint, case_number from trials
            where (experiment, number) = (g.experiment, g.trial) offset 0
          ) t,
          lateral (select pins, ended_at from experiments where id = g.experiment offset 0) e
        where a.token = g.token ${project === null ? sql`` : sql`and a.project = ${project}`}`,
  );
}

/** By id, those of the leases whose token is right and whose project the caller serves. */
export async function findLeases(
  { db, batches }: Services,
  { project }: Caller,
  keys: readonly LeaseKey[],
  { withCase = false } = {},
): Promise<Map<string, KnownLease>> {
  const given = keys.flatMap(({ id, token }) => {
    const key = /^[0-9a-f]{32}$/.test(token) && parseLeaseId(id);
    return key ? { ...key, id, token } : [];
  });
  if (given.length === 0) return new Map();
  return batches.join(`leases ${withCase} ${project ?? ""}`, given, async (all) => {
    const found = await readLeases(db, project, all.flat(), withCase);
    const byId = new Map(found.map((lease) => [lease.id, lease]));
    // Another request's right token must not answer for this one's wrong token.
    return all.map((own) => new Map(withLeases(own, byId).map(({ id }) => [id, byId.get(id) as KnownLease])));
  });
}

export function staleLease(): Problem {
  return new Problem("stale_lease", "This lease has ended, or its token is wrong. Drop the trial.");
}

export async function liveLease(services: Services, caller: Caller, key: LeaseKey): Promise<KnownLease> {
  const lease = (await findLeases(services, caller, [key])).get(key.id);
  if (!lease?.live) throw staleLease();
  return lease;
}

/** Pairs each message with its lease, and drops those that have none. */
export function withLeases<Message extends LeaseKey>(
  messages: readonly Message[],
  leases: Map<string, KnownLease>,
): (KnownLease & { message: Message })[] {
  return messages.flatMap((message) => {
    const lease = leases.get(message.id);
    return lease?.token === message.token ? { ...lease, message } : [];
  });
}
