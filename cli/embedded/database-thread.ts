// The thread that `startDatabase` starts.
import { parentPort, workerData } from "node:worker_threads";
import { openDatabase } from "./open-database.ts";
import { preparedQueries } from "./prepared-queries.ts";

export type Order =
  | "close"
  | {
      sql: string;
      params?: unknown[];
      rowMode?: "array" | "object";
      /** The types whose values stay text. */
      unparsed: string[];
    };

/** One for each order, in their order. */
export type Reply = { rows: unknown[] } | { failure: string };

const database = await openDatabase(workerData);
const query = preparedQueries(database);

async function obey(order: Order): Promise<unknown[]> {
  if (order === "close") return database.close().then(() => []);
  const { sql, params = [], rowMode, unparsed } = order;
  const parsers = Object.fromEntries(unparsed.map((type) => [type, String]));
  return query(sql, params, { rowMode, parsers });
}

let last = Promise.resolve();
parentPort?.on("message", (order: Order) => {
  last = last
    .then(() => obey(order))
    .then(
      (rows): Reply => ({ rows }),
      (error: Error): Reply => ({ failure: error.message }),
    )
    .then((reply) => parentPort?.postMessage(reply));
});
