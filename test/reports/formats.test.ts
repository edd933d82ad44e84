import { stripVTControlCharacters } from "node:util";
import { parse } from "csv-parse/sync";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { Evidence } from "../../shared/evidence/evidence.ts";
import { REPORT_FORMATS } from "../../shared/reports/formats.ts";
import { Result } from "../../shared/results/experiment.ts";
import { FAIL, LOST, measured, PASS, resultOf, using } from "../verdict/runs.ts";
import { render } from "./render.ts";

const ONE_ARM = { cases: 2, repetitions: 2, arms: 1, each: () => ({ budget: { max_tool_calls: 20 } }) };
const overBudget = resultOf(ONE_ARM, (place) => ({ tool_calls: place.case === 1 ? 25 : 5 }));

function evidenceWith({ trials }, steps = []) {
  const turns = [{ prompt: "What is it?", answer: "42", exit_code: 0 }];
  const run = { measurement: measured(), turns, log: "", trajectory: { steps, truncated: false } };
  const evidence = Evidence.parse({
    format: 1,
    run: { ...run, egress: [], changes: null, own_usage: null },
    verification: null,
    judgement: null,
  });
  return trials.map(({ id }) => [id, evidence]);
}

test("the table leads with the verdict, and shows violations, repetitions and mean ± sd", async () => {
  const table = await render("table", Result.parse(overBudget));
  expect(table).toMatch(/^FAIL {2}refunds\n/);
  expect(table).toMatch(/failed +case-1 +2 +tool calls 25 > max_tool_calls 20/);
  expect(table).toMatch(/passed +case-0 +2 +1000 +5/);
  expect(table).toMatch(/tool calls +15 ± 11.5/);
});

test("colour adds nothing but colour", async () => {
  const [plain, coloured] = await Promise.all(
    [false, true].map((colour) => render("table", overBudget, { colour })),
  );
  expect(coloured).not.toBe(plain);
  expect(stripVTControlCharacters(coloured)).toBe(plain);
});

test("columns line up around wide characters", async () => {
  const result = resultOf({ ...ONE_ARM, each: (c) => ({ name: ["日本語の件", "abc"][c] }) }, () => PASS);
  const rows = (await render("table", result)).split("\n").filter((line) => /^ {2}passed .*\$/.test(line));
  expect(rows).toHaveLength(4);
  expect(new Set(rows.map((row) => stringWidth(row))).size).toBe(1);
});

test.each(Object.keys(REPORT_FORMATS))("%s labels scripted and model-judged results", async (format) => {
  const each = () => ({ rubric: [{ criterion: "tone", weight: 1, scoring: "binary" }] });
  const result = resultOf({ ...ONE_ARM, each, design: { judge: { model: "m" } } }, () => ({
    scripted: true,
    judge_score: 0.5,
  }));
  const report = await render(format, result, { evidence: evidenceWith(result) });
  if (format === "csv")
    expect(parse(report, { columns: true })[0]).toMatchObject({
      scripted: "true",
      model_judged_score: "0.5",
    });
  else if (format === "json")
    expect(JSON.parse(report)).toMatchObject({ scripted: true, model_judged: true });
  else expect(report).toMatch(/scripted provider.*model-judged/s);
  if (format !== "csv")
    expect(await render(format, overBudget, { evidence: evidenceWith(overBudget) })).not.toMatch(
      /scripted provider|model-judged/,
    );
});

test("the comment has the verdict, then what was loosened, and links each failing trial", async () => {
  const baseline_ref = {
    ref: "main",
    commit: "a".repeat(40),
    loosened: ["max_total_tokens rose from 900 to 1200"],
  };
  const shape = {
    cases: 10,
    repetitions: 4,
    design: { baseline_ref },
    each: () => ({ budget: { max_total_tokens: 1200 } }),
  };
  const result = resultOf(shape, (place) => using(place.arm === 1 && place.case < 5 ? 1500 : 1000));
  const comment = await render("markdown", result, { baseUrl: "https://fleet.test/" });
  const lines = comment.split("\n");
  expect(lines[0]).toBe("## ❌ FAIL: refunds");
  expect(lines[4]).toBe("> - max_total_tokens rose from 900 to 1200");
  expect(comment).toContain("| **fail** | max_total_tokens | 1200 | 1500 | 1250 | 1000 | +25% |");
  expect(comment).toContain("| **dropped** | case-0 |");
  const failed = result.trials.filter(({ status }) => status === "failed");
  expect(failed.length).toBeGreaterThan(0);
  for (const { id } of failed) expect(comment).toContain(`(https://fleet.test/trials/${id})`);
});

test("at 1,000 cases with long names, the comment fits GitHub and the table stays short", async () => {
  const long = "<@_|".repeat(70);
  const each = (c) => ({
    name: long + c,
    critical: true,
    budget: { max_total_tokens: 5, max_tool_calls: 1, max_duration: 1 },
  });
  const baseline_ref = { ref: "main", commit: "a", loosened: Array(1000).fill(long) };
  const design = { early_stop: false, baseline_ref };
  const result = resultOf({ cases: 1000, repetitions: 2, arms: 12, each, design }, (place) =>
    place.arm === 0 ? { ...using(1), tool_calls: 0, duration_ms: 1 } : { failed_checks: [long + place.case] },
  );
  const comment = await render("markdown", result, { baseUrl: "https://fleet.test" });
  expect(comment.length).toBeLessThan(63_000);
  expect(comment).toMatch(/…and \d+ more\.\n\n<\/details>\n$/);
  expect((await render("table", result)).split("\n").length).toBeLessThan(500);
});

test("the summary does not grow with the number of trials", () => {
  const sizeAt = (cases) => {
    const behave = (place) =>
      (place.case + place.arm) % 3 ? PASS : { failed_checks: [`wrong ${place.case}`] };
    const { trials: _, ...summary } = resultOf({ cases, repetitions: 2, each: ONE_ARM.each }, behave);
    return JSON.stringify(summary).length;
  };
  expect(sizeAt(5000)).toBeLessThan(1.1 * sizeAt(100));
});

test.each([
  ["pass", false, (place) => (place.case === 0 ? FAIL : PASS), 100],
  ["inconclusive", false, (place) => (place.case === 0 ? FAIL : PASS), 3],
  ["fail", true, (place) => (place.arm === 1 ? FAIL : PASS), 20],
  ["invalid", true, () => LOST, 20],
])("JUnit for the verdict %s is red: %s", async (verdict, red, behave, cases) => {
  const result = resultOf({ cases, repetitions: 2 }, behave);
  const junit = await render("junit", result);
  expect(result.verdict).toBe(verdict);
  expect(/<(failure|error) /.test(junit)).toBe(red);
  expect(/<testsuites [^>]*failures="0" errors="0"/.test(junit)).toBe(!red);
});

test("CSV leaves an unmeasured value empty, and keeps an answer's lines", async () => {
  const result = resultOf(ONE_ARM, () => ({ ...using(null, null), answer: 'a, "b"\nc;d' }));
  expect(parse(await render("csv", result), { columns: true })[0]).toMatchObject({
    input_tokens: "",
    output_tokens: "0",
    answer: 'a, "b"\nc;d',
  });
});

test("ATIF keeps a result with its call, and a subagent's steps apart", async () => {
  const usage = {
    input_tokens: 100,
    output_tokens: 5,
    cache_read_tokens: 60,
    cache_write_tokens: 10,
    cost_usd: null,
  };
  const step = {
    turn: 1,
    provider: "p",
    requested_model: "m",
    served_model: "m-1",
    usage,
    started_at: 0,
    first_token_ms: 1,
    duration_ms: 2,
  };
  const call = { id: "c1", name: "patch", arguments: "*** Begin", result: { text: "no", is_error: true } };
  const steps = [
    { ...step, input: [{ role: "user", text: "Fix it" }], text: "", tool_calls: [call] },
    { ...step, subagent: "explore", input: [{ role: "user", text: "Look" }], text: "Seen", tool_calls: [] },
    { ...step, input: [], text: "Done", tool_calls: [] },
  ];
  const trajectories = JSON.parse(
    await render("atif", overBudget, { evidence: evidenceWith(overBudget, steps) }),
  );
  expect(trajectories).toHaveLength(4);
  expect(trajectories[0]).toMatchObject({
    schema_version: "ATIF-v1.7",
    session_id: overBudget.trials[0].id,
    steps: [
      { step_id: 1, source: "user", message: "Fix it" },
      {
        step_id: 2,
        tool_calls: [{ tool_call_id: "c1", function_name: "patch", arguments: { input: "*** Begin" } }],
        observation: { results: [{ source_call_id: "c1", content: "no" }] },
        metrics: { prompt_tokens: 100, cached_tokens: 60, extra: { cache_write_tokens: 10 } },
      },
      { step_id: 3, source: "agent", message: "Done" },
    ],
    subagent_trajectories: [{ steps: [{ step_id: 1 }, { step_id: 2, message: "Seen" }] }],
  });
  expect(trajectories[0].steps[1].metrics).not.toHaveProperty("cost_usd");
});

test("ATIF of an agent that called no model has its prompts and answers", async () => {
  const [{ steps }] = JSON.parse(await render("atif", overBudget, { evidence: evidenceWith(overBudget) }));
  expect(steps.map(({ message }) => message)).toEqual(["What is it?", "42"]);
});

test.each([0, 1000])("ATIF of %i trials is one array", async (length) => {
  const trials = Array.from({ length }, (_, n) => ({ ...overBudget.trials[0], id: `trial-${n}` }));
  const report = await render("atif", { ...overBudget, trials }, { evidence: evidenceWith({ trials }) });
  expect(JSON.parse(report).map(({ session_id }) => session_id)).toEqual(trials.map(({ id }) => id));
});
