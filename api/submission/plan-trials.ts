import { sql } from "drizzle-orm";
import stringify from "safe-stable-stringify";
import { type Manifest, needsPrecheck } from "../../shared/manifest/manifest.ts";
import { outlineOf } from "../../shared/results/outline.ts";
import { type Database, instant } from "../db/database.ts";
import type { ExperimentRow } from "../db/tables/experiments.ts";
import { reuses } from "../lifecycle/reuse.ts";

/** Postgres holds several copies of a statement's text, and the embedded one never gives memory back. */
const STATEMENT_CHARACTERS = 1_000_000;

/** Neither JSON nor a name holds a raw tab or line feed. */
function* batchesOfLines(cases: Manifest["cases"]): Generator<string[]> {
  const lines: string[] = [];
  let characters = 0;
  for (const each of cases) {
    const line = `${each.name}\t${JSON.stringify(outlineOf(each))}\t${stringify(each)}`;
    lines.push(line);
    characters += line.length;
    if (characters < STATEMENT_CHARACTERS) continue;
    yield lines.splice(0);
    characters = 0;
  }
  if (lines.length > 0) yield lines;
}

async function insertCases(tx: Database, experiment: string, { cases }: Manifest): Promise<void> {
  let first = 0;
  for (const lines of batchesOfLines(cases)) {
    await tx.execute(
      sql`insert into cases (experiment, number, name, outline, body, hash)
          select ${experiment}, ${first}::integer + place - 1, split_part(line, E'\t', 1), split_part(line, E'\t', 2),
            body, encode(sha256(convert_to(body, 'UTF8')), 'hex')
          from string_to_table(${lines.join("\n")}, E'\n') with ordinality as given (line, place),
            split_part(line, E'\t', 3) as body`,
    );
    first += lines.length;
  }
}

/**
 * Stores the cases and every trial. A hash of the seed, round and case shuffles each round; its low bits hold the
 * arm, turned by the same hash, so that a case's arms run together and none is always first.
 */
export async function planTrials(tx: Database, row: ExperimentRow, manifest: Manifest): Promise<void> {
  const { id, seed, planned } = row;
  const arms = sql`${manifest.arms.length}::integer`;
  const repetitions = sql`${manifest.repetitions}::integer`;
  // Stored trials can be matched only once a trial has pinned the run, so the baseline holds back at first.
  const holdsBack = reuses(manifest, row) ? sql`(arm = 0 and repetition = 1)` : sql`false`;
  await insertCases(tx, id, manifest);
  await tx.execute(
    sql`insert into trials (experiment, number, case_number, arm, repetition, status, slot)
        select ${id}, n + 1, case_number, arm, repetition, 'queued',
          (${holdsBack}::integer::bigint << 50) + ((dice & 1099511627775) << 8) + (arm + ((dice >> 40) & 65535)) % ${arms}
        from generate_series(0, ${planned}::integer - 1) n,
          lateral (select n / ${repetitions} / ${arms} as case_number, n / ${repetitions} % ${arms} as arm,
            n % ${repetitions} + 1 as repetition) place,
          lateral (select hashint8extended(case_number * 1048576::bigint + repetition, ${seed}::bigint) as dice) roll`,
  );
  if (!needsPrecheck(manifest) || row.parent !== null) return;
  await tx.execute(
    sql`with opened as (
          insert into rounds (experiment, number, opened_at) values (${id}, 0, ${instant(row.created_at.getTime())})
        )
        insert into trials (experiment, number, case_number, arm, repetition, status, slot)
        select ${id}, ${planned}::integer + 1 + arm, 0, arm, 0, 'queued', arm from generate_series(0, ${arms} - 1) arm`,
  );
}
