import { expect, test } from "vitest";
import { history, modelledJudge, spendOf } from "../verdict/pull-requests.ts";
import { apiJudge } from "./pull-requests.ts";
import { inProcess, onPglite } from "./servers.ts";

test("the API pays for the very trials that the simulation of pull requests does", async () => {
  const told = async (judge) => {
    const all: unknown[] = [];
    for await (const each of history({ sharing: 3, merges: true }, 7, judge)) all.push(each);
    return all;
  };
  expect(await told(await apiJudge(inProcess(await onPglite())))).toEqual(await told(modelledJudge()));
});

test("twenty harmless changes to a baseline pay for 2.5 times fewer trials", async () => {
  const { timesFewer, falseAlarms } = await spendOf(
    history({ sharing: 20, merges: false }, 400, modelledJudge()),
  );
  expect(timesFewer).toBeGreaterThan(2.5);
  expect(falseAlarms).toBeLessThanOrEqual(3.5);
});
