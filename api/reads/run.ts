import { type SQL, sql } from "drizzle-orm";
import type { Case } from "../../shared/manifest/case.ts";
import type { Manifest } from "../../shared/manifest/manifest.ts";
import type { Run, ScoredTrial } from "../../shared/verdict/run.ts";
import { type Database, rows } from "../db/database.ts";
import type { ExperimentRow } from "../db/tables/experiments.ts";
import type { Services } from "../services.ts";
import { designOf } from "./design.ts";

/** Rows that are joined into one JSON text are read several times faster than one by one. */
const PART_ROWS = 2000;
const PART = sql.raw(`number / ${PART_ROWS}`);

async function joinedRows<Item>(db: Database, query: SQL): Promise<Item[]> {
  const parts = await rows<{ items: string }>(db, query);
  return parts.flatMap(({ items }) => JSON.parse(`[${items}]`));
}

/** `item` is JSON text, made from the columns of `cases`. */
function ofEachCase<Item>(db: Database, experiment: string, item: SQL): Promise<Item[]> {
  return joinedRows(
    db,
    sql`select string_agg(${item}, ',' order by number) as items from cases
        where experiment = ${experiment} group by ${PART} order by ${PART}`,
  );
}

export function caseHashes(db: Database, experiment: string): Promise<string[]> {
  return ofEachCase(db, experiment, sql`to_json(hash)::text`);
}

/** A query for each part, since an answer takes several times its size while it is read. */
async function scoredTrials(
  db: Database,
  { id, planned, open_round }: ExperimentRow,
): Promise<ScoredTrial[]> {
  const parts: ScoredTrial[][] = [];
  for (let after = 0; after < planned; after += PART_ROWS) {
    const query = sql`select coalesce(string_agg(concat(
          '{"case":', case_number, ',"arm":', arm, ',"repetition":', repetition,
          ',"reused":', (reused_from is not null)::text, ',"score":', score, '}'
        ), ','), '') as items
        from trials
        where experiment = ${id} and number between ${after + 1} and ${after + PART_ROWS}
          and repetition between 1 and ${open_round} and score is not null`;
    parts.push(await joinedRows(db, query));
  }
  return parts.flat();
}

/** All that a look or a verdict is made from. */
export async function loadRun(services: Services, db: Database, row: ExperimentRow): Promise<Run> {
  const { design } = await designOf(services, db, row.id);
  return {
    design,
    stops: row.stops,
    cases: await ofEachCase(db, row.id, sql`outline`),
    trials: await scoredTrials(db, row),
  };
}

export async function loadManifest(services: Services, experiment: string): Promise<Manifest> {
  const { design } = await designOf(services, services.db, experiment);
  return { ...design, cases: await ofEachCase<Case>(services.db, experiment, sql`body`) };
}
