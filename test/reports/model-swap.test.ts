import { expect, test } from "vitest";
import { resultOf } from "../verdict/runs.ts";
import { render } from "./render.ts";

test.each(["table", "markdown"])("the %s report tells of a model that answered unasked", async (format) => {
  const swapped = resultOf({ cases: 2, repetitions: 2, arms: 1 }, (place) => ({
    unexpected_models: place.case === 1 ? ["smaller"] : [],
  }));
  const report = await render(format, swapped, {});
  expect(report).toMatch(/smaller answered in 2 trials of current.*in place of/);
});
