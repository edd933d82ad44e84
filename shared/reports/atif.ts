import type { AgentRun, Evidence } from "../evidence/evidence.ts";
import type { Step, ToolCall } from "../evidence/trajectory.ts";
import { sumUsage, type Usage } from "../evidence/usage.ts";
import type { Experiment } from "../results/experiment.ts";
import type { Trial } from "../results/trial.ts";
import type { ReportOptions, TrialPages } from "./formats.ts";
import { renderJson } from "./json.ts";
import { labelsOf } from "./wording.ts";

const SCHEMA_VERSION = "ATIF-v1.7";

const PIECE_LENGTH = 64 * 1024;

type Heading = Pick<Trial, "id" | "case" | "arm" | "repetition" | "status" | "end" | "violations"> &
  Pick<Trial, "hidden_pass" | "scripted" | "judge_score" | "usage">;

/** Evidence comes in another order than the trials, so a little of each is kept. */
async function headingsOf(pages: TrialPages): Promise<Map<string, Heading>> {
  const ended = new Map<string, Heading>();
  for await (const page of pages()) {
    for (const trial of page) {
      const { id, arm, repetition, status, end, violations, hidden_pass, scripted, judge_score, usage } =
        trial;
      if (end === null) continue;
      ended.set(id, {
        id,
        case: trial.case,
        arm,
        repetition,
        status,
        end,
        violations,
        hidden_pass,
        scripted,
        judge_score,
        usage,
      });
    }
  }
  return ended;
}

/** A JSON array with one trajectory for each trial that left evidence. */
export async function* renderAtif(
  experiment: Experiment,
  pages: TrialPages,
  { evidence: all }: ReportOptions,
): AsyncGenerator<string> {
  if (!all) throw new Error("An ATIF report is made from evidence, and no way to read it was given.");
  const ended = await headingsOf(pages);
  let [piece, comma] = ["[", ""];
  for await (const [id, evidence] of all) {
    const trial = ended.get(id);
    const trajectory = trial && trajectoryOf(experiment, trial, evidence);
    if (!trajectory) continue;
    piece += comma + renderJson(trajectory, 0);
    comma = ",";
    if (piece.length < PIECE_LENGTH) continue;
    yield piece;
    piece = "";
  }
  yield `${piece}]\n`;
}

function trajectoryOf(experiment: Experiment, trial: Heading, { run, judgement }: Evidence): object | null {
  const { steps, truncated } = run.trajectory;
  const main = steps.filter(({ subagent }) => subagent === undefined);
  const subagents = [...new Set(steps.flatMap(({ subagent }) => subagent ?? []))];
  const conversation = (id: string, own: Step[], entries: object[], usage: Usage): object => ({
    schema_version: SCHEMA_VERSION,
    session_id: trial.id,
    trajectory_id: id,
    agent: { name: trial.arm, version: "unknown", model_name: own[0] && modelOf(own[0]) },
    steps: entries.map((entry, index) => ({ step_id: index + 1, ...entry })),
    final_metrics: {
      total_prompt_tokens: usage.input_tokens ?? undefined,
      total_completion_tokens: usage.output_tokens ?? undefined,
      total_cached_tokens: usage.cache_read_tokens ?? undefined,
      total_cost_usd: usage.cost_usd ?? undefined,
      total_steps: entries.length,
    },
  });
  const entries = main.length > 0 ? main.flatMap(entriesOf) : run.turns.flatMap(entriesOfTurn);
  if (entries.length === 0) return null;
  const { status, end, violations, hidden_pass, repetition, scripted, judge_score } = trial;
  const nested = subagents.map((name) => {
    const own = steps.filter(({ subagent }) => subagent === name);
    return conversation(
      `${trial.id}/${name}`,
      own,
      own.flatMap(entriesOf),
      sumUsage(own.map(({ usage }) => usage)),
    );
  });
  return {
    ...conversation(trial.id, main, entries, trial.usage),
    notes: labelsOf(experiment).join(" ") || undefined,
    subagent_trajectories: nested.length > 0 ? nested : undefined,
    extra: {
      ...{
        experiment: experiment.id,
        case: trial.case,
        arm: trial.arm,
        repetition,
        pins: run.measurement.pins,
      },
      ...{ status, end, violations, hidden_pass, scripted, truncated },
      model_judged: judgement ? { score: judge_score, ...judgement } : undefined,
    },
  };
}

function modelOf({ served_model, requested_model }: Step): string {
  return served_model ?? requested_model;
}

/** For an agent that called no model through the gateway. */
function entriesOfTurn({ prompt, answer }: AgentRun["turns"][number]): object[] {
  return [
    { source: "user", message: prompt },
    { source: "agent", message: answer },
  ];
}

function entriesOf(step: Step): object[] {
  const { input, text, reasoning, tool_calls, usage, turn, duration_ms, first_token_ms, error } = step;
  const timestamp = new Date(step.started_at).toISOString();
  const results = tool_calls.flatMap(({ id, result }) =>
    result ? { source_call_id: id, content: result.text } : [],
  );
  const failed = tool_calls.filter(({ result }) => result?.is_error);
  const answer = {
    source: "agent",
    timestamp,
    model_name: modelOf(step),
    message: text,
    reasoning_content: reasoning,
    tool_calls: tool_calls.length > 0 ? tool_calls.map(callOf) : undefined,
    observation: results.length > 0 ? { results } : undefined,
    metrics: {
      prompt_tokens: usage.input_tokens ?? undefined,
      completion_tokens: usage.output_tokens ?? undefined,
      cached_tokens: usage.cache_read_tokens ?? undefined,
      cost_usd: usage.cost_usd ?? undefined,
      extra: { cache_write_tokens: usage.cache_write_tokens },
    },
    extra: { turn, duration_ms, first_token_ms, error, failed_calls: failed.map(({ id }) => id) },
  };
  return [...input.map(({ role, text: message }) => ({ source: role, timestamp, message })), answer];
}

/** ATIF's arguments are always an object, while a free-form or malformed call has text. */
function callOf({ id, name, arguments: given }: ToolCall): object {
  const isObject = typeof given === "object" && given !== null && !Array.isArray(given);
  return { tool_call_id: id, function_name: name, arguments: isObject ? given : { input: given } };
}
