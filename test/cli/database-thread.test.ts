import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { startDatabase } from "../../cli/embedded/start-database.ts";
import { scratchFolder } from "../support/scratch.ts";

test("a failed transaction is undone, and takes no other query with it", async () => {
  const database = startDatabase(join(scratchFolder(), "database"));
  await database.query("create table notes (text text primary key)");
  const add = (to, text) => to.query("insert into notes values ($1)", [text]);
  const failing = database.transaction(async (tx) => {
    await add(tx, "undone");
    await setImmediate();
    await add(tx, "undone");
  });
  const meanwhile = add(database, "kept");
  await expect(failing).rejects.toThrow(/duplicate key/);
  await meanwhile;
  expect((await database.query("select text from notes")).rows).toEqual([{ text: "kept" }]);
  await database.close();
  await expect(database.query("select 1")).rejects.toThrow(/closed/);
});

test("a query that Postgres refuses leaves the next ones working, however many differ", async () => {
  const database = startDatabase(join(scratchFolder(), "database"));
  await expect(database.query("select from nowhere")).rejects.toThrow(/nowhere/);
  await expect(database.query("select 1 / $1::integer as n", [0])).rejects.toThrow(/division by zero/);
  expect((await database.query("select 1 / $1::integer as n", [1])).rows).toEqual([{ n: 1 }]);
  for (let n = 0; n < 300; n++) expect((await database.query(`select ${n} as n`)).rows).toEqual([{ n }]);
  expect((await database.query("select from pg_prepared_statements")).rows.length).toBeLessThan(200);
  expect((await database.query("select 1 / $1::integer as n", [-1])).rows).toEqual([{ n: -1 }]);
  await database.close();
});

test("a database that cannot be opened fails each query, and names its folder", async () => {
  const folder = join(scratchFolder({ file: "" }), "file/database");
  const database = startDatabase(folder);
  await expect(database.query("select 1")).rejects.toThrow(folder);
  await expect(database.transaction(async () => {})).rejects.toThrow(folder);
  await database.close();
});
