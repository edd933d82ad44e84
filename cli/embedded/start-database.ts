import { setFlagsFromString } from "node:v8";
import { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import type { PgliteClient, Queries } from "../../api/stores/pglite.ts";
import { packageFile } from "../../shared/package-file.ts";
import type { Order, Reply } from "./database-thread.ts";

/**
 * Opens PGlite in a thread of its own. In this one, each query and each sync to disk would hold up the running
 * trials and count toward their duration. The caller must hold the home's lock.
 */
export function startDatabase(folder: string): PgliteClient & { close(): Promise<void> } {
  // By default V8 optimises so much of Postgres that a short command spends more on that than on its work.
  setFlagsFromString("--wasm-tiering-budget=2000000000");
  // Left alone, a heap on a large machine grows fourfold between collections, and here there are two.
  setFlagsFromString("--heap-growing-percent=50");
  const thread = new Worker(packageFile("dist/database-thread.js"), {
    workerData: folder,
    resourceLimits: { maxYoungGenerationSizeMb: 3 },
  });
  const waiting: ((reply: Reply) => void)[] = [];
  let death: Reply | undefined;
  thread.on("message", (reply: Reply) => waiting.shift()?.(reply));
  thread.on("error", (error: Error) => {
    death = { failure: `The embedded database in ${folder} failed: ${error.message}` };
    for (const answer of waiting.splice(0)) answer(death);
  });

  async function send(order: Order): Promise<{ rows: unknown[] }> {
    thread.postMessage(order);
    const reply = death ?? (await new Promise<Reply>((answer) => waiting.push(answer)));
    if ("failure" in reply) throw new Error(reply.failure);
    return reply;
  }
  const query: Queries["query"] = (sql, params, { rowMode, parsers = {} } = {}) =>
    send({ sql, params, rowMode, unparsed: Object.keys(parsers) });

  // There is one connection. A query waits for the transactions before it, but not for other queries' answers.
  const inTurn = pLimit(1);
  return {
    query: async (...args) => (await inTurn(() => ({ answer: query(...args) }))).answer,
    transaction: (work) =>
      inTurn(async () => {
        await query("begin");
        const value = await work({ query }).catch(async (error: unknown) => {
          await query("rollback");
          throw error;
        });
        await query("commit");
        return value;
      }),
    close: () =>
      inTurn(async () => {
        if (!death) await send("close");
        death ??= { failure: "The embedded database is closed." };
        await thread.terminate();
      }),
  };
}
