import { FIXED, FIXED_SIZES, type Figure, figuresOf, SCENARIOS, shapeOf } from "../verdict/acceptance.ts";
import { worstAtTheMargin } from "../verdict/margins.ts";
import { SAVINGS, savingsOf } from "../verdict/savings.ts";
import type { Row } from "./row.ts";

/** The simulations are seeded, so their figures are the same on any machine. */
export const RUNS = 4000;
export const FALSE_ALARMS = { atMost: 3.5 };

function* figures(): Generator<Figure> {
  for (const each of SCENARIOS) yield* figuresOf(each, RUNS);
  for (const each of SAVINGS) yield* savingsOf(each, RUNS);
  for (const [at, size] of FIXED_SIZES.entries()) {
    const { scenario, percent } = worstAtTheMargin(shapeOf(size, { design: FIXED }), RUNS);
    yield {
      scenario: `${size} fixed, at the margin, worst of 40 (${scenario})`,
      measure: "false pass",
      percent,
      reference: [2.6, 2.4, 2.6, 2.9, 2.7][at],
    };
  }
}

export async function* statistics(): AsyncIterable<Row> {
  for (const { scenario, measure, percent, reference } of figures()) {
    const target = measure.startsWith("false") ? FALSE_ALARMS : undefined;
    const beside = reference === undefined ? "" : ` (reference ${reference}%)`;
    yield { work: `${scenario}: ${measure}${beside}`, value: percent, unit: "%", target };
  }
}
