import type { IncomingHttpHeaders, OutgoingHttpHeaders } from "node:http";
import { messageOf } from "../../logger.ts";
import { SCRIPTED_HEADER } from "../../scripted/provider.ts";
import { Reply } from "../protocols/reply.ts";
import { Redactor } from "../secrets.ts";
import { type Fault, faultOfStatus } from "./faults.ts";
import {
  faultOfReply,
  Oversized,
  type Reading,
  readText,
  readUsage,
  readWhole,
  relayEvents,
  type Sink,
} from "./read-answer.ts";
import type { Outgoing, Transport } from "./transport.ts";

const PASSED_HEADERS =
  /^(content-type|request-id|x-request-id|x-should-retry|openai-model|x-codex-.*|x-reasoning-included)$/;
/** Local servers take words such as `ollama` for a key. Masking those in answers would change the answers. */
const SHORTEST_REAL_KEY = 12;

export interface Exchange extends Pick<Reading, "isExtra"> {
  /** Absent for an endpoint in none of our protocols: only the usage of its answer is read. */
  protocol?: Reading["protocol"];
  send: Transport;
  request: Outgoing;
  key: string | undefined;
  sink: Sink;
  /** Whether this model has answered at this endpoint before. */
  wasServed?: boolean;
}

export interface Try {
  reply: Reply;
  /** Absent when the answer was whole and sound. */
  fault: Fault | undefined;
  status: number | undefined;
  /** The agent has had some of it, so it cannot be tried again. */
  delivered: boolean;
  /** The agent hung up, or its trial ended, before the answer did. */
  abandoned: boolean;
  /** The provider may well bill for it. */
  billed: boolean;
  scripted: boolean;
  /** On the `performance` clock. */
  startedAt: number;
  /** When it was abandoned, how long nothing of the answer had come. */
  silentMs: number;
}

function passedHeaders(headers: IncomingHttpHeaders, redactor: Redactor): OutgoingHttpHeaders {
  const passed = Object.entries(headers).filter(([name]) => PASSED_HEADERS.test(name));
  return Object.fromEntries(passed.map(([name, value]) => [name, redactor.text(String(value))]));
}

/** Sends the request once. The agent gets the answer unless it is a fault that another try could hide. */
export async function tryProvider({
  protocol,
  send,
  request,
  key = "",
  sink,
  isExtra,
  wasServed,
}: Exchange): Promise<Try> {
  const reply = new Reply();
  const startedAt = performance.now();
  const result: Try = {
    reply,
    fault: undefined,
    status: undefined,
    delivered: false,
    abandoned: false,
    billed: false,
    scripted: false,
    startedAt,
    silentMs: 0,
  };
  let heardAt = startedAt;
  try {
    const incoming = await send(request);
    const { status, headers } = incoming;
    const served = status < 300;
    Object.assign(result, { status, billed: served, scripted: SCRIPTED_HEADER in headers });
    const redactor = new Redactor(served && key.length < SHORTEST_REAL_KEY ? undefined : key);
    const reading = protocol && { protocol, reply, redactor, isExtra };
    const start = (): void => {
      if (!result.delivered) sink.start(status, passedHeaders(headers, redactor));
      result.delivered = true;
    };

    if (served && reading && headers["content-type"]?.includes("text/event-stream")) {
      await relayEvents(incoming, reading, (text) => {
        heardAt = performance.now();
        start();
        sink.write(text);
      });
      result.fault = faultOfReply(reply);
      if (result.delivered) sink.end();
      return result;
    }
    const text = redactor.text(await readText(incoming));
    if (!served) result.fault = faultOfStatus(status, headers, text, wasServed);
    else if (reading) {
      readWhole(text, reading);
      result.fault = faultOfReply(reply);
    } else readUsage(text, reply);
    // A sound key is refused by the endpoints that it is not meant for, and those that store things have conflicts.
    if (!reading && result.fault && (result.fault.blame === "account" || status === 409))
      result.fault.blame = "request";
    if ((result.fault?.blame ?? "request") === "request") {
      start();
      sink.end(text);
    }
  } catch (error) {
    const abandoned = request.signal.aborted;
    result.billed ||= abandoned;
    const blame = abandoned || error instanceof Oversized ? "request" : "broken";
    const description = abandoned ? "the call was abandoned before its answer ended" : messageOf(error);
    // A connection that drops after the protocol's own ending has lost nothing.
    const whole = reply.complete && reply.outputTokens !== undefined;
    result.fault = whole || reply.error ? faultOfReply(reply) : { blame, description };
    result.abandoned = abandoned && !whole;
    if (result.abandoned) result.silentMs = performance.now() - heardAt;
    if (whole && result.delivered) sink.end();
    else if (result.delivered || blame === "request") sink.cut();
  }
  return result;
}
