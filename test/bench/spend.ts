import { apiJudge } from "../api/pull-requests.ts";
import { inProcess, onPglite } from "../api/servers.ts";
import { history, modelledJudge, spendOf } from "../verdict/pull-requests.ts";
import type { Row } from "./row.ts";
import { FALSE_ALARMS, RUNS } from "./statistics.ts";

const THROUGH_THE_API = 40;

export async function* spend(): AsyncIterable<Row> {
  const server = inProcess(await onPglite());
  for (const merges of [false, true]) {
    const origin = merges ? "was a merged variant" : "never ran";
    const falseAlarms: number[] = [];
    for (const sharing of [1, 2, 3, 5, 10, 20]) {
      const found = await spendOf(history({ sharing, merges }, RUNS, modelledJudge()));
      falseAlarms.push(found.falseAlarms);
      const work = `Paid trials, ${sharing} to a baseline that ${origin}`;
      yield { work, value: found.timesFewer, unit: "times fewer", target: { atLeast: 2.5 } };
      yield { work: "  Of those pull requests, passed", value: found.passed, unit: "%" };
    }
    yield {
      work: "False alarms, at worst",
      value: Math.max(...falseAlarms),
      unit: "%",
      target: FALSE_ALARMS,
    };

    const habit = { sharing: 5, merges };
    const real = await spendOf(history(habit, THROUGH_THE_API, await apiJudge(server)));
    const modelled = await spendOf(history(habit, THROUGH_THE_API, modelledJudge()));
    yield {
      work: `The first ${THROUGH_THE_API} through the API, 5 to a baseline that ${origin}`,
      value: real.timesFewer,
      unit: "times fewer",
      baseline: { name: "the simulation", value: modelled.timesFewer },
      target: { atLeast: 1 },
    };
  }
}
