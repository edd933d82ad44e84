import { Metric } from "../manifest/gate.ts";
import type { Comparison } from "../results/comparison.ts";
import type { Summary } from "../results/experiment.ts";
import { compareArms, comparisonOf, DEFAULT_MARGIN, type Pair } from "./compare-arms.ts";
import { conclude } from "./conclude.ts";
import { conditionsOf } from "./conditions.ts";
import { describeArm, movedCases } from "./describe-arm.ts";
import { factorEffects } from "./factor-effects.ts";
import { judgeRun } from "./judge-run.ts";
import { notesOn } from "./notes.ts";
import type { Ending, Run } from "./run.ts";

/** The experiment as it stands. `ending` is null while it runs, and so is the verdict. */
export function summarise(run: Run, ending: Ending | null): Summary {
  const { design, cases, stops } = run;
  const { tables, due, judged } = judgeRun(run);
  const pairs = judged.flatMap(({ standing }) => standing.pair ?? []);
  const arms = design.arms.flatMap((arm, i) => {
    const table = tables[i];
    return table ? describeArm(arm, table, ending ? 0 : (due[i]?.rounds ?? 0), stops[i] ?? null) : [];
  });
  return {
    ...(ending ? conclude(design, due, judged, ending) : { verdict: null, reasons: [] }),
    notes: notesOn(run, tables, arms),
    description: design.description ?? null,
    labels: design.labels ?? {},
    workload: design.workload ?? null,
    baseline_ref: design.baseline_ref ?? null,
    cases: cases.length,
    repetitions: design.repetitions,
    study: design.gates.length === 0,
    arms,
    comparisons: pairs.flatMap((pair) => comparisonsOf(pair, design.gates)),
    gates: judged.flatMap(({ gates }) => gates),
    budgets: judged.flatMap(({ budgets }) => budgets),
    moved: pairs.map(movedCases),
    factor_effects: factorEffects(design, tables),
    ...conditionsOf(run),
    model_judged: design.judge !== undefined && cases.some(({ lacks }) => !lacks.includes("judge_score")),
  };
}

/** One for each metric that both arms measured, under its gate's margin if it has one. */
export function comparisonsOf(pair: Pair, gates: Run["design"]["gates"]): Comparison[] {
  const comparing = gates.filter((gate) => "goal" in gate);
  return Metric.options.flatMap((metric) => {
    const gate = comparing.find((candidate) => candidate.metric === metric);
    const finding = compareArms(pair, metric, gate?.margin ?? DEFAULT_MARGIN);
    return finding ? comparisonOf(pair, finding, gate !== undefined) : [];
  });
}
