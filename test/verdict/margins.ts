import { FAIL, NO_WORSE, PASS, type Shape } from "./runs.ts";
import { passChances, passes, type Random, simulate } from "./simulate.ts";

type Chances = number[];

const everyCaseAt = (chance: number) => (_: Random, cases: number) => Array<number>(cases).fill(chance);

/** Each case's chance of a pass in the baseline. */
const BASELINES: Record<string, (random: Random, cases: number, margin: number) => Chances> = {
  "mixed cases": (random, cases, margin) => passChances(random, cases, -margin)[0],
  "every case at 50%": everyCaseAt(0.5),
  "every case at 70%": everyCaseAt(0.7),
  "every case at 90%": everyCaseAt(0.9),
  "every case at 100%": everyCaseAt(1),
};

/** Each takes `total` off the sum of the chances. */
const DROPS: Record<string, (before: Chances, total: number) => Chances> = {
  "spread evenly": (before, total) => {
    const sum = before.reduce((a, b) => a + b);
    return before.map((chance) => chance * (1 - total / sum));
  },
  "in the fewest cases": (before, total) => {
    let left = total;
    return before.map((chance) => {
      const taken = Math.min(chance, left);
      left -= taken;
      return chance - taken;
    });
  },
};

const MARGINS = [0.05, 0.1, 0.15, 0.2];

/** Of 40 ways to be worse by exactly the margin, the one in which a `no_worse` gate passes most often. */
export function worstAtTheMargin(shape: Shape, runs: number): { scenario: string; percent: number } {
  let [worst, seed] = [{ scenario: "", percent: -1 }, 0];
  for (const [baseline, chancesOf] of Object.entries(BASELINES)) {
    for (const [drop, lower] of Object.entries(DROPS)) {
      for (const margin of MARGINS) {
        const world = (random: Random) => {
          const before = chancesOf(random, shape.cases, margin);
          const chances = [before, lower(before, margin * shape.cases)];
          return (place) => (random() < chances[place.arm][place.case] ? PASS : FAIL);
        };
        const gated = { ...shape, gates: [{ ...NO_WORSE, margin }] };
        const { percent } = simulate({ runs, seed: ++seed }, gated, world, { percent: passes });
        if (percent > worst.percent)
          worst = { scenario: `${baseline}, ${100 * margin} points ${drop}`, percent };
      }
    }
  }
  return worst;
}
