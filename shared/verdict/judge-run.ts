import { type ArmTable, tablesOf } from "./arm-table.ts";
import { type Judged, judgeArm } from "./judge-arm.ts";
import type { Run } from "./run.ts";

export interface JudgedRun {
  /** By arm: all its planned rounds, and only those that it was due to run. */
  tables: ArmTable[];
  due: ArmTable[];
  /** Every arm but the baseline, or the only arm. */
  judged: Judged[];
}

export function judgeRun(run: Run): JudgedRun {
  const { design, stops } = run;
  const rounds = design.purpose === "check_arms" ? 0 : design.repetitions;
  const tables = tablesOf(run, rounds);
  const variantsDue = tables.slice(1).map((_, i) => stops[i + 1]?.round ?? rounds);
  const due = [variantsDue.length > 0 ? Math.max(...variantsDue) : rounds, ...variantsDue];
  const baseline: ArmTable | null = (tables.length > 1 && tables[0]) || null;
  return {
    tables,
    due: tables.map((table, i) => table.upTo(due[i] ?? rounds)),
    judged: tables.flatMap((table, i) =>
      table === baseline ? [] : judgeArm(run, table, baseline, due[i] ?? rounds),
    ),
  };
}
