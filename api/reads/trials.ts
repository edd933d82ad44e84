import { and, between, eq, type SQL, sql } from "drizzle-orm";
import type { Evidence } from "../../shared/evidence/evidence.ts";
import type { TrialDetail, TrialQuery } from "../../shared/protocol/experiments.ts";
import { everyPage, type Page, REPORT_PAGE_ITEMS } from "../../shared/protocol/pages.ts";
import type { TrialPages } from "../../shared/reports/formats.ts";
import { type Trial, trialOf } from "../../shared/results/trial.ts";
import { readEachEvidence, readEvidence } from "../blobs/evidence.ts";
import type { Slice } from "../blobs/store.ts";
import { rows } from "../db/database.ts";
import type { ExperimentRow } from "../db/tables/experiments.ts";
import { attempts, trials } from "../db/tables/trials.ts";
import { parseTrialId, trialId } from "../ids.ts";
import { Problem } from "../problem.ts";
import type { Services } from "../services.ts";
import { designOf } from "./design.ts";

type TrialRow = typeof trials.$inferSelect;
type Listed = Pick<TrialRow, "number" | "arm" | "repetition" | "status" | "attempts" | "reused_from"> &
  Pick<TrialRow, "score" | "measurement"> & { name: string };

/** The trials from number `first` to `last`, as far as `limit` of them. */
async function readTrials(
  services: Services,
  { id }: ExperimentRow,
  [first, last]: [number, number],
  filter: SQL = sql`true`,
  limit = last - first + 1,
): Promise<Trial[]> {
  const { design } = await designOf(services, services.db, id);
  const [found] = await rows<{ items: string | null }>(
    services.db,
    sql`select string_agg(concat(
          '{"number":', number, ',"arm":', arm, ',"repetition":', repetition, ',"attempts":', attempts,
          ',"status":"', status, '","reused_from":', coalesce(to_json(reused_from)::text, 'null'),
          ',"score":', coalesce(score, 'null'), ',"measurement":', coalesce(measurement, 'null'), ',"name":',
          (select to_json(name) from cases c where c.experiment = ${id} and c.number = t.case_number), '}'
        ), ',' order by number) as items
        from (
          select * from trials where experiment = ${id} and number between ${first} and ${last} and ${filter}
          order by number limit ${limit}
        ) t`,
  );
  const listed: Listed[] = JSON.parse(`[${found?.items ?? ""}]`);
  return listed.map(({ number, name, arm, status, score, measurement, ...rest }) => {
    const record = { ...rest, id: trialId(id, number), case: name, arm: design.arms[arm]?.name ?? "" };
    return trialOf(record, score ?? (status === "running" ? status : "queued"), measurement);
  });
}

/** By case, arm and repetition. */
export async function listTrials(
  services: Services,
  row: ExperimentRow,
  query: TrialQuery,
): Promise<Page<Trial>> {
  const { limit = 500, cursor = "0" } = query;
  const { design } = await designOf(services, services.db, row.id);
  const filter = and(
    query.status && sql`status = ${query.status}`,
    query.arm === undefined
      ? undefined
      : sql`arm = ${design.arms.findIndex(({ name }) => name === query.arm)}`,
    query.case === undefined
      ? undefined
      : sql`case_number = (select number from cases where experiment = ${row.id} and name = ${query.case})`,
  );
  const after = Math.min(Number.parseInt(cursor, 10), row.planned);
  // With no end to the range, a planner without statistics reads all the rest for every page.
  const ofEachArm = (limit + 1 + design.repetitions) * design.arms.length;
  const reach = query.status || query.case !== undefined ? Infinity : filter ? ofEachArm : limit + 1;
  const last = Math.min(row.planned, after + reach);
  const found = await readTrials(services, row, [after + 1, last], filter, limit + 1);
  const final = found.length > limit ? found[limit - 1] : undefined;
  return { items: found.slice(0, limit), next_cursor: final ? String(parseTrialId(row.id, final.id)) : null };
}

export function trialPages(services: Services, row: ExperimentRow): TrialPages {
  return (arm) => everyPage((cursor) => listTrials(services, row, { arm, cursor, limit: REPORT_PAGE_ITEMS }));
}

function numberOf(row: ExperimentRow, id: string): number {
  const number = parseTrialId(row.id, id);
  if (number && number <= row.planned) return number;
  throw new Problem("not_found", "This experiment has no such trial.");
}

/** A trial that was lost while it was verified still has the agent's run. */
async function evidenceSlices(
  { db }: Services,
  { id }: ExperimentRow,
  first: number,
  last: number,
): Promise<(Slice & { trial: string })[]> {
  const found = await db
    .select({ number: trials.number, evidence: trials.evidence, checkpoint: trials.checkpoint })
    .from(trials)
    .where(and(eq(trials.experiment, id), between(trials.number, first, last)))
    .orderBy(trials.number);
  return found.flatMap(({ number, evidence, checkpoint }) => {
    const slice = evidence ?? checkpoint;
    return slice ? { ...slice, trial: trialId(id, number) } : [];
  });
}

async function evidenceSlice(services: Services, row: ExperimentRow, id: string): Promise<Slice | null> {
  const number = numberOf(row, id);
  return (await evidenceSlices(services, row, number, number))[0] ?? null;
}

/** Each trial's id and evidence, in the order that is quickest to read. */
export async function* allEvidence(
  services: Services,
  row: ExperimentRow,
): AsyncGenerator<[string, Evidence]> {
  const slices = await evidenceSlices(services, row, 1, row.planned);
  for await (const [{ trial }, evidence] of readEachEvidence(services.blobs, slices)) yield [trial, evidence];
}

export async function evidenceOf(
  services: Services,
  row: ExperimentRow,
  id: string,
): Promise<Evidence | null> {
  const slice = await evidenceSlice(services, row, id);
  return slice && readEvidence(services.blobs, slice);
}

export async function trialDetail(services: Services, row: ExperimentRow, id: string): Promise<TrialDetail> {
  const number = numberOf(row, id);
  const [trial] = await readTrials(services, row, [number, number]);
  const tries = await services.db
    .select()
    .from(attempts)
    .where(and(eq(attempts.experiment, row.id), eq(attempts.trial, number)))
    .orderBy(attempts.number);
  const history = tries.map(({ number, worker_name, started_at, ended_at, outcome, ending, spent_usd }) => ({
    ...{ number, worker: worker_name, outcome, end: null, cause: null, ...ending, spent_usd },
    started_at: started_at.toISOString(),
    ended_at: ended_at?.toISOString() ?? null,
  }));
  return { ...(trial as Trial), history, has_evidence: (await evidenceSlice(services, row, id)) !== null };
}
