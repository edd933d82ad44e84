import { TOLERANCE } from "../../shared/statistics/paired.ts";
import { passesByCase } from "../../shared/verdict/describe-arm.ts";
import { NO_WORSE, type Shape } from "./runs.ts";
import {
  costTimes,
  fails,
  findings,
  finds,
  losing,
  type Measure,
  passes,
  passRateChangedBy,
  simulate,
  trialsPaid,
  type World,
} from "./simulate.ts";

export interface Scenario {
  name: string;
  shape: Shape;
  world: World;
  /** Each with the percentage that the method's reference simulation gave, if it measured that. */
  measures: Record<string, [Measure, number?]>;
}

export const FIXED_SIZES = ["3×3", "4×5", "10×3", "50×1", "50×5"];
export const FIXED = { early_stop: false };
const better = finds("pass_rate", "better");
const allGain: Measure = (decided) =>
  findings(decided, "pass_rate").some(({ inference }) => inference.lower > TOLERANCE);
const dropsOver =
  (gap: number): Measure =>
  (decided) =>
    findings(decided, "pass_rate")[0].inference.D < -gap - TOLERANCE;
const dearer: Measure = (decided) => (findings(decided, "cost_usd")[0].totalRatio ?? 0) > 1.1;
const anyCaseDrops: Measure = ({ tables }) => {
  const [before, after] = tables.map(passesByCase);
  return after.some(({ passed }, c) => passed < before[c].passed);
};
const cheaper = finds("cost_usd", "better");

export function shapeOf(size: string, rest: Partial<Shape>): Shape {
  const [cases = 0, repetitions = 0] = size.split("×").map(Number);
  return { cases, repetitions, ...rest };
}

const fixedDesigns = FIXED_SIZES.flatMap((size, i): Scenario[] => {
  const shape = shapeOf(size, { design: FIXED });
  const at = (...figures: number[]) => figures[i] ?? NaN;
  const power = (points: number, expected: number): Scenario => ({
    name: `${size} fixed, +${points} points`,
    shape,
    world: passRateChangedBy(points / 100),
    measures: { better: [better, expected] },
  });
  return [
    {
      name: `${size} fixed, no change`,
      shape,
      world: passRateChangedBy(0),
      measures: {
        "false better": [better, at(1.2, 2, 2.4, 2.4, 2.5)],
        "false worse": [finds("pass_rate", "worse"), at(1.1, 2.1, 2.4, 2.2, 2.5)],
        "alarm under the rule that flags any drop": [dropsOver(0), at(36, 41, 43, 45, 48)],
        "alarm under the rule that flags a drop over 5 points": [dropsOver(0.05), at(36, 25, 30, 25, 6)],
        "alarm under the rule that flags any case's drop": [anyCaseDrops, at(55, 72, 93, 100, 100)],
        "no worse or better": [finds("pass_rate", "no_worse", "better"), at(3, 11, 17, 26, 85)],
      },
    },
    {
      name: `${size} fixed, three unchanged variants`,
      shape: { ...shape, arms: 4 },
      world: passRateChangedBy(0),
      measures: { "false better": [better, at(0.2, 1.3, 2.1, 1.9, 2.4)] },
    },
    {
      name: `${size} fixed, same cost`,
      shape,
      world: costTimes(1),
      measures: {
        "false better": [cheaper, at(1.8, 2.5, 2.1, 2.6, 2.3)],
        "alarm under the rule that flags a cost up over 10%": [dearer, at(33, 26, 26, 23, 7)],
      },
    },
    {
      name: `${size} fixed, no change, 20% missing at random`,
      shape,
      world: losing(0.2, passRateChangedBy(0)),
      measures: {
        "false better by the interval alone": [allGain, at(0.1, 1.2, 1.7, 2, 2.5)],
        "false better, with missing trials held against the variant": [better],
      },
    },
    power(10, at(4, 12, 18, 26, 86)),
    power(20, at(11, 39, 56, 77, 100)),
    power(40, at(49, 92, 99, 100, 100)),
    {
      name: `${size} fixed, cost -20%`,
      shape,
      world: costTimes(0.8),
      measures: { better: [cheaper, at(18, 39, 51, 75, 100)] },
    },
  ];
});

const noWorseGates = ["25×3", "20×10", "50×5"].flatMap((size, i): Scenario[] => {
  const at = (...figures: number[]) => figures[i] ?? NaN;
  const drop = (points: number, measures: Scenario["measures"]): Scenario => ({
    name: `${size} no_worse, ${points === 0 ? "no change" : `-${points} points`}`,
    shape: shapeOf(size, { gates: [NO_WORSE] }),
    world: passRateChangedBy(-points / 100),
    measures,
  });
  return [
    drop(0, {
      pass: [passes, at(35, 71, 83)],
      "false fail": [fails, at(1.8, 0.6, 0.1)],
      "trials used": [trialsPaid, at(93, 75, 71)],
    }),
    drop(10, { "false pass": [passes, at(2.2, 2.5, 2.8)] }),
    drop(20, { fail: [fails, at(83, 100, 100)], "trials used": [trialsPaid, at(94, 75, 74)] }),
    drop(30, { fail: [fails, at(99, 100, 100)], "trials used": [trialsPaid, at(75, 38, 39)] }),
  ];
});

export const SCENARIOS = [...fixedDesigns, ...noWorseGates];

export interface Figure {
  scenario: string;
  measure: string;
  percent: number;
  reference: number | undefined;
}

export function figuresOf({ name, shape, world, measures }: Scenario, runs: number): Figure[] {
  const entries = Object.entries(measures);
  const found = simulate(
    { runs },
    shape,
    world,
    Object.fromEntries(entries.map(([key, [measure]]) => [key, measure])),
  );
  return entries.map(([measure, [, reference]]) => ({
    scenario: name,
    measure,
    percent: found[measure] ?? NaN,
    reference,
  }));
}
