import { type SQL, sql } from "drizzle-orm";
import type { Lease } from "../../shared/protocol/leases.ts";
import { type Database, instant, json, rows } from "../db/database.ts";
import { leaseId, randomHex, trialId } from "../ids.ts";
import type { Services } from "../services.ts";
import type { WorkerRow } from "./workers.ts";

interface Taken extends Pick<Lease, "arm" | "repetition" | "has_checkpoint" | "token"> {
  trial: number;
  attempt: number;
  body: string;
  /** Its index among the takers. */
  taker: number;
}

export interface Taker {
  worker: WorkerRow;
  wanted: number;
}

interface Grant {
  count: number;
  allowance: number | null;
  baselineWaits: boolean;
  untriedOnly: boolean;
}

/** When nothing runs, the first in the queue goes whatever its arm, since nothing else would end the wait. */
const NOT_THE_BASELINE = sql`and (arm > 0 or repetition = 0 or id = (
  select id from trials where queue = (select id from locked where running = 0) order by repetition, slot limit 1
))`;

/** A project's `served`, which fades over about five minutes. */
export function servedAt(ms: number): SQL {
  return sql`served * exp(-least(50, greatest(0, extract(epoch from ${instant(ms)} - served_at)::float8 / 300)))`;
}

/**
 * Leases an experiment's next trials to each taker in turn. It is one statement, so its locks never wait on a round
 * trip. The limit is hidden in a subquery: a planner that guesses the queue to be shorter than it would sort the
 * whole queue.
 */
export async function takeTrials(
  { now, leaseMs }: Services,
  db: Database,
  experiment: string,
  takers: Taker[],
  { count, allowance, baselineWaits, untriedOnly }: Grant,
): Promise<Lease[][]> {
  const leases = takers.map((): Lease[] => []);
  if (count === 0) return leases;
  let last = 0;
  const shares = takers.map(({ worker, wanted }, taker) => {
    last += wanted;
    return { taker, worker: worker.id, worker_name: worker.offer.name, after: last - wanted, last };
  });
  const ms = now();
  const at = instant(ms);
  const taken = await rows<Taken>(
    db,
    sql`with locked as (
          select id, project, open_round, running from experiments
          where id = ${experiment} and ended_at is null for no key update
        ), taken as (
          update trials set status = 'running', attempts = attempts + 1
          where id = any(array(
            select id from trials
            where queue = (select id from locked) and repetition <= (select open_round from locked)
              ${baselineWaits ? NOT_THE_BASELINE : sql``} ${untriedOnly ? sql`and attempts = 0` : sql``}
            order by repetition, slot limit (select ${count}::integer) for no key update skip locked
          ))
          returning number as trial, attempts as attempt, case_number, arm, repetition, slot,
            checkpoint is not null as has_checkpoint, md5(${randomHex(16)}::text || number) as token
        ), dealt as (
          select * from (select *, row_number() over (order by repetition, slot) as place from taken) t
            join json_to_recordset(${json(shares)})
              as s (taker integer, worker text, worker_name text, after integer, last integer)
            on place > after and place <= last
        ), leased as (
          insert into attempts
            (experiment, trial, number, project, worker, worker_name, token, allowance_usd, started_at, expires_at)
          select id, trial, attempt, project, worker, worker_name, token, ${allowance}::float8,
            ${at}, ${instant(ms + leaseMs)}
          from dealt, locked
        ), total as (
          select count(*) as n from taken having count(*) > 0
        ), counted as (
          update experiments set state = 'running', queued = queued - n, running = running + n,
            started_at = coalesce(started_at, ${at}), waiting_since = ${at},
            deadline = coalesce(deadline, ${at} + timeout_ms * interval '1 millisecond')
          from total where id = ${experiment}
        ), shared as (
          update projects set served = ${servedAt(ms)} + n, served_at = ${at}
          from total where name = (select project from locked)
        )
        select taker, trial, attempt, arm, repetition, has_checkpoint, token,
          (select body from cases where experiment = ${experiment} and number = case_number) as body
        from dealt order by place`,
  );
  for (const { taker, trial, attempt, body, ...rest } of taken) {
    leases[taker]?.push({
      id: leaseId({ experiment, trial, attempt }),
      task: rest.repetition === 0 ? "precheck" : "trial",
      experiment,
      trial: trialId(experiment, trial),
      case: JSON.parse(body),
      allowance_usd: allowance,
      ...rest,
    });
  }
  return leases;
}
