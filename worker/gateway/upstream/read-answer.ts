import type { OutgoingHttpHeaders } from "node:http";
import { StringDecoder } from "node:string_decoder";
import { createParser } from "eventsource-parser";
import { isObject, type Json, object, parseJson } from "../protocols/json.ts";
import type { Protocol } from "../protocols/protocol.ts";
import type { Reply } from "../protocols/reply.ts";
import type { Redactor } from "../secrets.ts";
import { type Fault, faultOfError } from "./faults.ts";
import type { Incoming } from "./transport.ts";

const LARGEST_ANSWER = 64 * 1024 * 1024;

/** Where an answer goes: the agent's connection, or nowhere for a call of our own. */
export interface Sink {
  start(status: number, headers: OutgoingHttpHeaders): void;
  write(text: string): void;
  end(text?: string): void;
  /** Drops the connection, as the provider did. */
  cut(): void;
}

export const NOWHERE: Sink = { start() {}, write() {}, end() {}, cut() {} };

export interface Reading {
  protocol: Protocol;
  reply: Reply;
  redactor: Redactor;
  /** An event that the gateway asked for and the agent did not. */
  isExtra?: (event: Json) => boolean;
}

export class Oversized extends Error {
  constructor() {
    super(`the answer, or one event of it, is over ${LARGEST_ANSWER / 2 ** 20} MiB`);
  }
}

export async function readText({ body }: Incoming): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > LARGEST_ANSWER) throw new Oversized();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

function noteError({ error }: Json, reply: Reply): void {
  if (error) reply.error ??= isObject(error) ? error : { message: error };
}

export function faultOfReply(reply: Reply): Fault | undefined {
  if (reply.error) return faultOfError(reply.error);
  if (!reply.complete) return { blame: "broken", description: "the answer was cut short or malformed" };
  // With usage, a model worked and had nothing to say, as Gemini's do when thinking takes all their tokens.
  if (reply.choices !== 0 || reply.prompt) return undefined;
  return { blame: "broken", description: "an answer with no choice and no usage", doubtful: true };
}

export function readWhole(text: string, { protocol, reply }: Reading): void {
  const body = object(parseJson(text));
  noteError(body, reply);
  protocol.readWhole(body, reply);
  reply.firstTokenAt = undefined;
}

/** Of an answer in none of our protocols, such as that of `/embeddings`. */
export function readUsage(text: string, reply: Reply): void {
  const { prompt_tokens, input_tokens, completion_tokens, output_tokens } = object(
    object(parseJson(text)).usage,
  );
  reply.noteInclusiveUsage(prompt_tokens ?? input_tokens, completion_tokens ?? output_tokens ?? 0, undefined);
}

/**
 * Passes on each event as soon as it is whole, which is when a client can first use it. A secret that is
 * split between two chunks is therefore seen in one piece.
 */
export async function relayEvents(
  incoming: Incoming,
  reading: Reading,
  deliver: (text: string) => void,
): Promise<void> {
  const { protocol, reply, redactor, isExtra } = reading;
  const decoder = new StringDecoder();
  let ready = "";
  let unparsed = 0;
  let delivered = false;
  const parser = createParser({
    onComment(comment) {
      ready += `: ${redactor.text(comment)}\n\n`;
    },
    onEvent({ event: name, data: sent }) {
      unparsed = 0;
      const data = redactor.text(sent);
      const event = object(parseJson(data));
      if (data === "[DONE]") reply.complete = true;
      noteError(event, reply);
      protocol.readEvent(event, reply);
      if (isExtra?.(event)) return;
      ready += `${name ? `event: ${name}\n` : ""}data: ${data.replaceAll("\n", "\ndata: ")}\n\n`;
    },
  });
  const feed = (text: string): void => {
    unparsed += text.length;
    if (unparsed > LARGEST_ANSWER) throw new Oversized();
    parser.feed(text);
    // While the agent has seen nothing, the provider's failure can still be hidden by another try.
    const hidden = !delivered && reply.error && faultOfError(reply.error).blame !== "request";
    if (ready === "" || hidden) return;
    deliver(ready);
    delivered = true;
    ready = "";
  };
  for await (const chunk of incoming.body) feed(decoder.write(chunk));
  // Some servers leave out the blank line after their last event.
  feed("\n\n");
}
