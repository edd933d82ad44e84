import type { Experiment } from "../results/experiment.ts";
import type { Trial } from "../results/trial.ts";
import type { TrialPages } from "./formats.ts";
import { plannedIn } from "./wording.ts";

const MOST_INDENTED = 1000;

/** The extra escapes change no value. They keep a terminal or a CI runner from acting on the text. */
export function renderJson(value: object, indent = 2): string {
  const escaped = (character: string): string =>
    `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `${JSON.stringify(value, null, indent).replace(/[\u007f-\u009f]|#(?=#(?:vso)?\[)/g, escaped)}\n`;
}

export async function* renderResult(experiment: Experiment, pages: TrialPages): AsyncGenerator<string> {
  if (plannedIn(experiment) <= MOST_INDENTED) {
    const trials: Trial[] = [];
    for await (const page of pages()) trials.push(...page);
    yield renderJson({ ...experiment, trials });
    return;
  }
  const END = "]}\n";
  yield renderJson({ ...experiment, trials: [] }, 0).slice(0, -END.length);
  let comma = "";
  for await (const page of pages()) {
    if (page.length === 0) continue;
    yield comma + renderJson(page, 0).slice("[".length, -"]\n".length);
    comma = ",";
  }
  yield END;
}
