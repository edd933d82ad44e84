import { and, eq, isNotNull, sql } from "drizzle-orm";
import type { Measurement, Pins } from "../../shared/evidence/measurement.ts";
import type { Design } from "../../shared/manifest/manifest.ts";
import { budgetDrifts } from "../../shared/results/metrics.ts";
import { scoreTrial } from "../../shared/results/score-trial.ts";
import { canReuse } from "../../shared/verdict/look.ts";
import { chunksOf, type Database, instant, json, rows, words } from "../db/database.ts";
import { borrowings, type ExperimentRow } from "../db/tables/experiments.ts";
import { trials } from "../db/tables/trials.ts";
import { groupBy } from "../group-by.ts";
import { trialId } from "../ids.ts";
import { designOf } from "../reads/design.ts";
import { caseHashes } from "../reads/run.ts";
import type { Services } from "../services.ts";

interface Wanted {
  id: string;
  body: string;
}

interface Stored {
  number: number;
  case_number: number;
  measurement: string;
  evidence: string | null;
}

const MOST_SOURCES = 100;

export function reuses(design: Design, { parent }: Pick<ExperimentRow, "parent">): boolean {
  return design.reuse_ms !== undefined && design.purpose === "run" && parent === null && canReuse(design);
}

/** By case hash, the baseline's trials in the open rounds that nobody has begun, and that an old trial can stand for. */
async function wantedTrials(tx: Database, { id, open_round }: ExperimentRow): Promise<Map<string, Wanted[]>> {
  const found = await rows<Wanted & { hash: string }>(
    tx,
    sql`select t.id, c.hash, c.body from trials t,
          lateral (select hash, body from cases where (experiment, number) = (${id}, t.case_number) offset 0) c
        where queue = ${id} and repetition between 1 and ${open_round} and arm = 0 and checkpoint is null
        order by repetition desc`,
  );
  return groupBy(
    found.filter(({ body }) => !budgetDrifts(JSON.parse(body).budget)),
    "hash",
  );
}

/**
 * The lock keeps retention from deleting a source that is about to be borrowed from. Only the younger of two runs
 * borrows, or retention would keep each for the other's sake.
 */
function sourcesOf(
  tx: Database,
  { id, project, created_at }: ExperimentRow,
  fingerprint: string,
  since: number,
): Promise<{ id: string }[]> {
  return rows(
    tx,
    sql`select id from experiments e join documents d on d.experiment = e.id
        where project = ${project} and (ended_at is null or ended_at >= ${instant(since)}) and purpose = 'run' and parent is null
          and fingerprints[1] = ${fingerprint} and created_at <= ${instant(created_at.getTime())}
          and id <> ${id} and id not in (select experiment from borrowings where source = ${id})
        order by created_at desc, id desc limit ${MOST_SOURCES} for key share of e`,
  );
}

/**
 * Only complete rounds are taken: what a run had finished when it was cut off leans to the quick outcomes. No
 * variant's trials are: one becomes the baseline because they looked good, and the next changes would pay for its luck.
 */
function storedTrials(tx: Database, source: { id: string }, since: number): Promise<Stored[]> {
  return rows(
    tx,
    sql`select number, case_number, measurement, evidence from trials
        where experiment = ${source.id} and arm = 0
          and status in ('passed', 'failed') and reused_from is null and ended_at >= ${instant(since)}
          and repetition between 1 and (
            select max(number) from rounds where experiment = ${source.id} and closed_at is not null
          )
        order by repetition`,
  );
}

function ranUnder({ pins: its }: Measurement, pins: Pins): boolean {
  return Object.entries(its).every(([key, value]) => pins[key] === value);
}

/**
 * Fills the baseline's open trials from earlier runs with the same fingerprint and pins, newest run first and
 * whatever their outcome. Returns whether it filled any; the caller then counts the trials again.
 */
export async function reuseTrials(services: Services, tx: Database, row: ExperimentRow): Promise<boolean> {
  const { design, fingerprints } = await designOf(services, tx, row.id);
  if (!reuses(design, row)) return false;
  const since = Math.max(0, services.now() - (design.reuse_ms ?? 0));
  const wanted = await wantedTrials(tx, row);
  const earlier = await tx
    .select({ id: trials.reused_from })
    .from(trials)
    .where(and(eq(trials.experiment, row.id), isNotNull(trials.reused_from)));
  const used = new Set(earlier.map(({ id }) => id));

  const fills: (Record<string, unknown> & { trial: string })[] = [];
  for (const source of await sourcesOf(tx, row, fingerprints[0] ?? "", since)) {
    if (wanted.size === 0) break;
    const found = await storedTrials(tx, source, since);
    const hashes = found.length > 0 ? await caseHashes(tx, source.id) : [];
    const before = fills.length;
    for (const { number, case_number, ...stored } of found) {
      const [id, hash] = [trialId(source.id, number), hashes[case_number] ?? ""];
      const open = wanted.get(hash);
      if (!open || used.has(id)) continue;
      const measurement: Measurement = JSON.parse(stored.measurement);
      if (!ranUnder(measurement, row.pins)) continue;
      const trial = open.pop() as Wanted;
      if (open.length === 0) wanted.delete(hash);
      const score = scoreTrial(design, JSON.parse(trial.body), measurement);
      fills.push({ ...stored, trial: trial.id, id, status: score.status, score: JSON.stringify(score) });
    }
    if (fills.length === before) continue;
    await tx.insert(borrowings).values({ experiment: row.id, source: source.id }).onConflictDoNothing();
  }

  for (const some of chunksOf(fills, 200)) {
    await tx.execute(
      sql`update trials t set status = f.status, score = f.score, measurement = f.measurement,
            evidence = f.evidence, reused_from = f.id, ended_at = ${instant(services.now())}
          from json_to_recordset(${json(some)})
            as f (trial text, id text, status text, score text, measurement text, evidence text)
          where t.id = any(${words(some.map(({ trial }) => trial))}) and t.id = f.trial`,
    );
  }
  return fills.length > 0;
}
