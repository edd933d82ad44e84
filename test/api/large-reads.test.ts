import { readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { everyPage, REPORT_PAGE_ITEMS } from "../../shared/protocol/pages.ts";
import type { Trial } from "../../shared/results/trial.ts";
import { scratchFolder } from "../support/scratch.ts";
import { CHAT, casesOf, experiment } from "./samples.ts";
import { inProcess, newTeam, onPglite, servedFromPglite } from "./servers.ts";

const database = onPglite();

test("past one page, the result and the ATIF report have each trial once, with its own evidence", async () => {
  const { experiments, worker } = await newTeam(inProcess(await database));
  const count = 2 * REPORT_PAGE_ITEMS + 1;
  const { id } = await experiments.submit(experiment(count));
  await worker.drain((lease) => ({ answer: `yes, ${lease.trial}` }));

  const result = await experiments.result(id);
  expect(result.trials).toHaveLength(count);
  expect(result).toEqual(JSON.parse(await experiments.report(id, "json")));
  const trajectories = await new Response(await experiments.streamReport(id, "atif")).json();
  expect(trajectories.map(({ session_id, steps }) => `${session_id} ${steps[1].message}`).sort()).toEqual(
    result.trials.map((trial) => `${trial.id} yes, ${trial.id}`).sort(),
  );
});

test("long prompts, which are stored in several statements, stay with their cases", async () => {
  const { experiments } = await newTeam(inProcess(await database));
  const cases = casesOf(8).map((each, n) => ({ ...each, turns: [{ prompt: String(n).repeat(400_000) }] }));
  const { id } = await experiments.submit(experiment(cases));
  expect((await experiments.manifest(id)).cases).toEqual(cases);
  expect((await experiments.result(id)).trials.map((trial) => trial.case)).toEqual(
    cases.map(({ name }) => name),
  );
});

test.each([1, 2, 7, 8, 20])("an arm's trials in pages of %i are all of them, in order", async (limit) => {
  const { experiments, trials } = await newTeam(inProcess(await database));
  const arms = ["a", "b", "c"].map((name) => ({ name, agent: CHAT }));
  const { id } = await experiments.submit(experiment(4, { arms, repetitions: 7 }));
  const all = (await experiments.result(id)).trials;
  for (const { name: arm } of arms) {
    const found: Trial[] = [];
    for await (const page of everyPage((cursor) => trials.list(id, { arm, limit, cursor })))
      found.push(...page);
    expect(found).toEqual(all.filter((trial) => trial.arm === arm));
  }
});

test("a long report whose evidence turns out to be gone is never taken for a whole one", async () => {
  const folder = scratchFolder();
  const { experiments, worker } = await newTeam(await servedFromPglite(folder));
  const { id } = await experiments.submit(experiment(1500));
  await worker.drain(({ trial }) => ({ answer: `${trial} `.padEnd(4000, "yes ") }), 50);
  const evidence = join(folder, "experiments", id);
  const whole = await experiments.report(id, "atif");
  expect(JSON.parse(whole)).toHaveLength(1500);

  const last = JSON.parse(whole).at(-1).session_id;
  for (const pack of await readdir(evidence)) {
    const file = join(evidence, pack);
    if ((await readFile(file, "utf8")).includes(`${last} `)) await rm(file);
  }
  const begun = await experiments.streamReport(id, "atif");
  await expect(new Response(begun).text()).rejects.toMatchObject({ name: "UnreachableError" });
});
