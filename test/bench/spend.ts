import { apiJudge } from "../api/pull-requests.ts";
import { inProcess, onPglite } from "../api/servers.ts";
import { shapeOf } from "../verdict/acceptance.ts";
import { modelledJudge, spendOf } from "../verdict/pull-requests.ts";
import type { Row } from "./row.ts";
import { FALSE_ALARMS, RUNS } from "./statistics.ts";

/** Those that share a baseline share its luck, so it is the baselines that have to be many. */
const BASELINES = 1000;
const THROUGH_THE_API = 40;

export async function* spend(): AsyncIterable<Row> {
  const shape = shapeOf("50×5", {});
  const falseAlarms: number[] = [];
  for (const sharing of [1, 2, 5, 10, 20, 50]) {
    const found = await spendOf({ shape, sharing, strict: false }, Math.max(RUNS, BASELINES * sharing));
    falseAlarms.push(found.falseAlarms);
    const work = `Paid trials per verdict, 50 cases x 5, ${sharing} to a baseline`;
    yield { work, value: found.timesFewer, unit: "times fewer", target: { atLeast: 2.5 } };
  }
  yield { work: "False alarms, at worst", value: Math.max(...falseAlarms), unit: "%", target: FALSE_ALARMS };

  const habit = { shape, sharing: 10, strict: false };
  const real = await spendOf(habit, THROUGH_THE_API, await apiJudge(inProcess(await onPglite()), shape));
  yield {
    work: `The first ${THROUGH_THE_API} through the API, 10 to a baseline`,
    value: real.timesFewer,
    unit: "times fewer",
    baseline: { name: "the simulation", value: (await spendOf(habit, THROUGH_THE_API)).timesFewer },
    target: { atLeast: 1 },
  };

  for (const size of ["50×5", "20×10", "25×3", "100×1"]) {
    const strict = { shape: shapeOf(size, {}), sharing: 1, strict: true };
    const variantsToo = await spendOf(strict, RUNS, modelledJudge(strict.shape, { variantsToo: true }));
    yield {
      work: `False alarms when only a pass is merged, ${size}`,
      value: (await spendOf(strict, RUNS)).falseAlarms,
      unit: "%",
      baseline: { name: "if the merged variant's trials were reused", value: variantsToo.falseAlarms },
    };
  }
}
