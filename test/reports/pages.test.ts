import { expect, test } from "vitest";
import { excerptOf } from "../../shared/reports/excerpt.ts";
import { renderMarkdown } from "../../shared/reports/markdown.ts";
import { renderTable } from "../../shared/reports/table.ts";
import { FAIL, LOST, PASS, resultOf } from "../verdict/runs.ts";
import { seeded } from "../verdict/simulate.ts";
import { render } from "./render.ts";

const random = seeded(1);
const result = resultOf({ cases: 1500, repetitions: 3, design: { early_stop: false } }, () =>
  random() < 0.02 ? LOST : random() < 0.5 ? FAIL : PASS,
);
const LINKS = { baseUrl: "https://a.test" };

test("a summary of what was chosen page by page is that of all the trials", async () => {
  expect(await render("table", result, {}, 499)).toBe(renderTable(result, {}));
  expect(await render("markdown", result, LINKS, 499)).toBe(renderMarkdown(result, LINKS));
  const { trials } = await excerptOf(result, () => [result.trials]);
  expect(trials.length).toBeLessThan(result.trials.length / 2);
});

test.each(["json", "junit", "csv"])("%s is the same wherever the pages end", async (format) => {
  expect(await render(format, result, LINKS, 499)).toBe(await render(format, result, LINKS, Infinity));
});

test("JSON that came in pages is the result", async () => {
  expect(JSON.parse(await render("json", result, {}, 499))).toEqual(result);
});
