import { expect, test } from "vitest";
import { history, modelledJudge, spendOf } from "../verdict/pull-requests.ts";
import { apiJudge } from "./pull-requests.ts";
import { inProcess, onPglite } from "./servers.ts";

const shape = { cases: 50, repetitions: 5 };

test("the API pays for the very trials that the simulation of pull requests does", async () => {
  const told = async (judge) => {
    const all: unknown[] = [];
    for await (const each of history({ shape, sharing: 3, strict: false }, 7, judge)) all.push(each);
    return all;
  };
  expect(await told(await apiJudge(inProcess(await onPglite()), shape))).toEqual(
    await told(modelledJudge(shape)),
  );
});

test("twenty harmless changes to a baseline pay for 2.5 times fewer trials", async () => {
  const { timesFewer, falseAlarms } = await spendOf({ shape, sharing: 20, strict: false }, 2000);
  expect(timesFewer).toBeGreaterThan(2.5);
  expect(falseAlarms).toBeLessThanOrEqual(3.5);
});
