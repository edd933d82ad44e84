import { expect, test } from "vitest";
import { figuresOf, SCENARIOS } from "./acceptance.ts";
import { FAIL, IMPROVE, LOST, PASS, using } from "./runs.ts";
import { SAVINGS, savingsOf } from "./savings.ts";
import { finds, normal, passes, simulate } from "./simulate.ts";

const RUNS = 250;

/** Three standard errors of a percentage. */
const noise = (percent, runs = RUNS) => 3 * Math.sqrt((percent * (100 - percent)) / runs);

function expectReference(figures) {
  // Where the reference has no figure, a finding is to be all but impossible.
  for (const { measure, percent, reference = 0 } of figures) {
    expect(Math.abs(percent - reference), `${measure}: ${percent}`).toBeLessThan(noise(reference) + 1.5);
  }
}

test.each(SCENARIOS.filter(({ name }) => /^(4×5 fixed|50×1 fixed, (no|\+20|cost)|25×3|50×5 no)/.test(name)))(
  "$name gives the reference figures",
  (scenario) => expectReference(figuresOf(scenario, RUNS)),
);

test.each(SAVINGS.filter(({ name }) => name.startsWith("10×10")))(
  "$name gives the reference figures",
  (saving) => expectReference(savingsOf(saving, 4 * RUNS)),
);

test("identical arms of coin flips win at most 3.5% of the time", () => {
  const coins = (random) => () => (random() < 0.5 ? PASS : FAIL);
  const shape = { cases: 10, repetitions: 3, gates: [IMPROVE] };
  expect(simulate({ runs: 3000 }, shape, coins, { passes }).passes).toBeLessThanOrEqual(3.5);
});

test("an arm that only loses its failures does not win", () => {
  const world =
    (random) =>
    ({ arm }) =>
      random() < 0.5 ? PASS : arm === 1 && random() < 0.16 ? LOST : FAIL;
  const shape = { cases: 50, repetitions: 5, gates: [IMPROVE] };
  expect(simulate({ runs: RUNS }, shape, world, { passes }).passes).toBeLessThan(2.5 + noise(2.5));
});

test("an arm that only loses its dearest trials is not cheaper", () => {
  const world =
    (random) =>
    ({ arm }) => {
      const deviation = normal(random);
      return arm === 1 && deviation > 1.5 ? LOST : using(1000, Math.exp(0.4 * deviation));
    };
  const shape = { cases: 50, repetitions: 5, gates: [] };
  const { cheaper } = simulate({ runs: RUNS }, shape, world, { cheaper: finds("cost_usd", "better") });
  expect(cheaper).toBeLessThan(2.5 + noise(2.5));
});

test("an arm whose failures are only slower does not look better when the run is cut off", () => {
  const world =
    (random) =>
    ({ arm, repetition }) => {
      const passed = random() < 0.5;
      return arm === 1 && !passed && repetition > 2 ? null : passed ? PASS : FAIL;
    };
  const shape = { cases: 50, repetitions: 5, gates: [IMPROVE], design: { early_stop: false } };
  const found = simulate({ runs: RUNS }, shape, world, { passes, better: finds("pass_rate", "better") });
  expect(found.passes).toBe(0);
  expect(found.better).toBeLessThan(2.5);
});
