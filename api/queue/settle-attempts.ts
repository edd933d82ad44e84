import { sql } from "drizzle-orm";
import type { Measurement } from "../../shared/evidence/measurement.ts";
import type { Attempt, AttemptOutcome } from "../../shared/protocol/experiments.ts";
import { type Score, Status } from "../../shared/results/score.ts";
import type { Slice } from "../blobs/store.ts";
import { type Database, instant, json, rows, words } from "../db/database.ts";
import { leaseId, trialId } from "../ids.ts";
import type { Services } from "../services.ts";
import type { LiveLease } from "./books.ts";

/** A trial is lost when this many of its attempts were. */
const MOST_LOSSES = 3;

/** News of one attempt. With no `outcome` it is a heartbeat. */
export interface Settlement {
  trial: number;
  attempt: number;
  token: string;
  spent_usd: number;
  outcome?: AttemptOutcome;
  ending?: Pick<Attempt, "end" | "cause">;
  /** With none, the trial is queued again. So it is with a lost one, until it has used up its attempts. */
  score?: Score;
  /** Lost, but it uses up none of the trial's attempts. */
  forgiven?: boolean;
  measurement?: Measurement;
  evidence?: Slice | undefined;
  /** Applies only if the lease has still not been renewed. */
  overdue?: boolean;
}

export interface Settled extends Pick<LiveLease, "trial" | "attempt" | "allowance_usd" | "waits_for"> {
  /** For a heartbeat, that the lease holds. For an outcome, that it counted, now or when it first came. */
  accepted: boolean;
  /** The rest is of the experiment, afterwards. */
  project: string;
  queued: number;
  running: number;
  /** It or its project has a cap on spend. */
  funded: boolean;
  /** Work that was held back may now be claimable. */
  frees_work: boolean;
}

const asText = (value: unknown): string | undefined => JSON.stringify(value);

const COUNTS = sql.raw(
  Status.options
    .map((status) => `count(*) filter (where is_trial and status = '${status}') as ${status}`)
    .join(", "),
);
const ADD_COUNTS = sql.raw(
  Status.options.map((status) => `${status} = e.${status} + tally.${status}`).join(", "),
);

/**
 * Charges the attempts' spend, and renews or ends their leases, in one statement. An attempt whose token is wrong
 * is left out. One that had ended already changes nothing but the spend: its late report replaces our estimate,
 * on the day that was charged for it.
 */
export function settleAttempts(
  { now, leaseMs }: Services,
  db: Database,
  experiment: string,
  settlements: Settlement[],
): Promise<Settled[]> {
  const ms = now();
  const at = instant(ms);
  const distinct = new Map(settlements.map((each) => [`${each.trial} ${each.attempt} ${each.token}`, each]));
  const given = Array.from(distinct.values(), ({ score, ending, measurement, evidence, ...rest }) => ({
    ...rest,
    id: leaseId({ experiment, ...rest }),
    trial_id: trialId(experiment, rest.trial),
    status: score?.status,
    ...{
      score: asText(score),
      ending: asText(ending),
      measurement: asText(measurement),
      evidence: asText(evidence),
    },
  }));
  const leaseIds = words(given.map(({ id }) => id));
  return rows<Settled>(
    db,
    sql`with locked as (
          select id, project, ended_at is null as active from experiments where id = ${experiment} for no key update
        ), held as (
          select g.*, a.ended_at is null as live, a.allowance_usd, a.waits_for, a.spent_usd as before,
            (coalesce(a.ended_at, ${at}) at time zone 'UTC')::date as day,
            case when a.outcome = 'expired' and g.outcome <> 'expired' then g.spent_usd
              else greatest(a.spent_usd, g.spent_usd) end as after,
            case when a.ended_at is null then (select active from locked)
              else a.accepted and a.outcome is not distinct from g.outcome end as accepted
          from attempts a join json_to_recordset(${json(given)}) as g (
            id text, trial_id text, trial integer, attempt integer, token text, spent_usd float8, outcome text,
            overdue boolean, forgiven boolean, status text, score text, ending text, measurement text, evidence text
          ) on (a.id, a.token) = (g.id, g.token)
          where exists (select from locked) and a.id = any(${leaseIds})
            and (g.outcome is distinct from 'expired' or a.ended_at is null)
            and (g.overdue is not true or a.expires_at <= ${at})
          for no key update of a
        ), ended as (
          select * from held where live and outcome is not null
        ), written as (
          update attempts a set spent_usd = h.after,
            expires_at = case when h.live and h.accepted then ${instant(ms + leaseMs)} else a.expires_at end,
            ended_at = case when h.live and h.outcome is not null then ${at} else a.ended_at end,
            outcome = case when h.live then h.outcome else a.outcome end,
            ending = case when h.live then h.ending else a.ending end,
            accepted = case when h.live then h.accepted and h.outcome is not null else a.accepted end
          from held h
          where a.id = h.id
        ), moved as (
          update trials t set losses = losses + (h.status is not distinct from 'lost' and h.forgiven is null)::integer,
            (status, score, measurement, evidence, ended_at) = (
              select coalesce(f.status, 'queued'), f.score, f.measurement, f.evidence, f.at
              from (select) one left join (select h.status, h.score, h.measurement, h.evidence, ${at} as at) f
                on f.status <> 'lost' or t.losses + 1 >= ${MOST_LOSSES}::integer and f.status = 'lost' and h.forgiven is null
            )
          from ended h
          where t.id = h.trial_id and h.accepted
          returning t.status, t.repetition > 0 as is_trial
        ), tally as (
          select count(*) filter (where status = 'queued') as queued, ${COUNTS},
            (select count(*) from ended) as ended,
            (select coalesce(sum(after - before), 0) from held) as usd
          from moved
        ), counted as (
          update experiments e set queued = e.queued + tally.queued, running = e.running - tally.ended,
            spent_usd = greatest(0, e.spent_usd + tally.usd), ${ADD_COUNTS}
          from tally where id = ${experiment}
          returning e.project, e.queued, e.running, e.cap_usd, tally.queued > 0 as requeued
        ), charged as (
          insert into spend as s (project, day, usd, attempts, losses)
          select project, day, sum(after - before), count(*) filter (where live and outcome is not null),
            count(*) filter (where live and status = 'lost')
          from held, locked where after <> before or live and outcome is not null
          group by project, day order by day
          on conflict (project, day) do update set usd = s.usd + excluded.usd,
            attempts = s.attempts + excluded.attempts, losses = s.losses + excluded.losses
        )
        select trial, attempt, accepted, allowance_usd, waits_for, project, queued, running,
          num_nonnulls(cap_usd, daily_usd) > 0 as funded,
          requeued or num_nonnulls(cap_usd, daily_usd, max_concurrency) > 0 as frees_work
        from held, counted join projects on name = project`,
  );
}
