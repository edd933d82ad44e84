import { REPORT_FORMATS } from "../../shared/reports/formats.ts";

/** The whole report of a result, whose trials are read in pages. */
export async function render(format, { trials, ...experiment }, options = {}, pageItems = 5000) {
  function* pages(arm) {
    const all = trials.filter((trial) => arm === undefined || trial.arm === arm);
    for (let at = 0; at < all.length; at += pageItems) yield all.slice(at, at + pageItems);
  }
  let text = "";
  for await (const piece of REPORT_FORMATS[format].render(experiment, pages, options)) text += piece;
  return text;
}
