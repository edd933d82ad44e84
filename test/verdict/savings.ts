import normalQuantile from "@stdlib/stats-base-dists-normal-quantile";
import { fixedZ } from "../../shared/statistics/boundary.ts";
import { FIXED, type Figure, shapeOf } from "./acceptance.ts";
import { IMPROVE, type Shape } from "./runs.ts";
import { costTimes, passes, passRateChangedBy, simulate, trialsPaid, type World } from "./simulate.ts";

export interface Saving {
  name: string;
  shape: Shape;
  /** At a multiple of the planned effect. */
  world(times: number): World;
  /** The reference's false passes, power, power without early stopping, and savings at 0, 1 and 2 times the effect. */
  references: number[];
}

function gain(size: string, points: number, references: number[]): Saving {
  return {
    name: `${size} improve, +${points} points planned`,
    shape: shapeOf(size, { gates: [IMPROVE] }),
    world: (times) => passRateChangedBy((times * points) / 100),
    references,
  };
}

export const SAVINGS: Saving[] = [
  gain("10×3", 25, [1.9, 71, 75, 34, 8, 29]),
  gain("10×10", 15, [2.4, 77, 83, 46, 26, 58]),
  gain("20×10", 10, [2.3, 70, 77, 46, 24, 58]),
  gain("50×5", 10, [2.6, 83, 86, 40, 27, 60]),
  gain("20×20", 7.5, [2.3, 74, 82, 48, 27, 61]),
  {
    name: "10×10 improve, cost -15% planned",
    shape: shapeOf("10×10", { gates: [{ ...IMPROVE, metric: "cost_usd" }] }),
    world: (times) => costTimes(0.85 ** times),
    references: [2.4, 72, 79, 45, 24, 53],
  },
];

/** How many standard errors an effect must be, for one analysis to find it this often. */
function errorsFor(percent: number): number {
  return fixedZ(1) + normalQuantile(percent / 100, 0, 1);
}

/** Early stopping costs some power, so it is compared with a fixed design that is made smaller to match. */
export function savingsOf({ name, shape, world, references }: Saving, runs: number): Figure[] {
  const measures = { passes, trialsPaid };
  const stopping = [0, 1, 2].map((times) => simulate({ runs }, shape, world(times), measures));
  const fixed = simulate({ runs }, { ...shape, design: FIXED }, world(1), measures);
  const asPowerful = (errorsFor(stopping[1].passes) / errorsFor(fixed.passes)) ** 2;
  const saved = stopping.map(({ trialsPaid }) => 100 - trialsPaid / asPowerful);
  return Object.entries({
    "false pass": stopping[0].passes,
    power: stopping[1].passes,
    "power without early stopping": fixed.passes,
    "saved with no effect": saved[0],
    "saved at that effect": saved[1],
    "saved at twice that effect": saved[2],
  }).map(([measure, percent], at) => ({ scenario: name, measure, percent, reference: references[at] }));
}
