import { figuresOf, SCENARIOS } from "../verdict/acceptance.ts";
import type { Row } from "./row.ts";

/** The simulations are seeded, so their figures are the same on any machine. */
export const RUNS = 4000;
export const FALSE_ALARMS = { atMost: 3.5 };

export async function* statistics(): AsyncIterable<Row> {
  for (const each of SCENARIOS) {
    for (const { scenario, measure, percent, reference } of figuresOf(each, RUNS)) {
      const target = measure.startsWith("false") ? FALSE_ALARMS : undefined;
      yield { work: `${scenario}: ${measure} (reference ${reference}%)`, value: percent, unit: "%", target };
    }
  }
}
