import type { Readable, Writable } from "node:stream";
import { multiplex } from "../multiplex.ts";
import { answer } from "./answer.ts";
import { createCommands } from "./commands.ts";
import type { GuestSettings } from "./exchange.ts";
import { createOperations } from "./operations.ts";

/** Answers the worker until it has gone, and then kills what its commands left running. */
export async function serve(settings: GuestSettings, input: Readable, output: Writable): Promise<void> {
  const commands = createCommands(settings);
  const worker = multiplex(input, output, 2, (stream) => answer(stream, operations));
  const gone = worker.ended.catch(() => {});
  const operations = createOperations(settings, commands, worker.open, gone);
  output.on("error", () => input.destroy());
  await gone;
  commands.signalAll();
}
