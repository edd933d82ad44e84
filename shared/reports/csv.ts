import { stringify } from "csv-stringify/browser/esm/sync";
import type { Experiment } from "../results/experiment.ts";
import type { Trial } from "../results/trial.ts";
import type { TrialPages } from "./formats.ts";
import { plainText } from "./plain-text.ts";

const COLUMNS: Record<string, (trial: Trial, result: Experiment) => string | number | boolean | null> = {
  id: (trial) => trial.id,
  case: (trial) => trial.case,
  arm: (trial) => trial.arm,
  repetition: (trial) => trial.repetition,
  status: (trial) => trial.status,
  end: (trial) => trial.end,
  cause: (trial) => trial.cause,
  violations: (trial) => trial.violations.join("; "),
  unmeasured: (trial) => trial.unmeasured.join("; "),
  hidden_pass: (trial) => trial.hidden_pass,
  unverified_done: (trial) => trial.unverified_done,
  shipped_broken: (trial) => trial.shipped_broken,
  model_judged_score: (trial) => trial.judge_score,
  input_tokens: ({ usage }) => usage.input_tokens,
  output_tokens: ({ usage }) => usage.output_tokens,
  cache_read_tokens: ({ usage }) => usage.cache_read_tokens,
  cache_write_tokens: ({ usage }) => usage.cache_write_tokens,
  cost_usd: ({ usage }) => usage.cost_usd,
  judge_cost_usd: (trial) => trial.judge_usage?.cost_usd ?? null,
  tool_calls: (trial) => trial.tool_calls,
  num_turns: (trial) => trial.num_turns,
  duration_ms: (trial) => trial.duration_ms,
  isolation: (trial) => trial.isolation,
  models: (trial) => trial.models.join("; "),
  scripted: (trial, result) => trial.scripted || (trial.end === null && result.scripted),
  reused_from: (trial) => trial.reused_from,
  answer: (trial) => trial.answer,
};

/** A spreadsheet may drop leading spaces before it looks for a formula, and reads full-width signs too. */
export const FORMULA = /^\s*[=+\-@＝＋－＠]/;

function rowOf(trial: Trial, experiment: Experiment): (string | number | null)[] {
  return Object.values(COLUMNS).map((cell) => {
    const value = cell(trial, experiment);
    if (typeof value !== "string") return typeof value === "boolean" ? String(value) : value;
    const text = plainText(value);
    return FORMULA.test(text) ? `'${text}` : text;
  });
}

export async function* renderCsv(experiment: Experiment, pages: TrialPages): AsyncGenerator<string> {
  yield stringify([Object.keys(COLUMNS)]);
  for await (const page of pages()) {
    const rows = page.map((trial) => rowOf(trial, experiment));
    // Some locales split on semicolons or tabs, which would start a new cell inside unquoted text.
    yield stringify(rows, { quoted_match: /[;\t]/ });
  }
}
