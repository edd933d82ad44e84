import { once } from "node:events";
import { Agent, createServer as createHttpServer, request } from "node:http";
import { createServer } from "node:net";
import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { median } from "simple-statistics";
import { createGateway } from "../../worker/gateway/gateway.ts";
import { loadOperator } from "../../worker/operator/load.ts";
import { proxiesOf } from "../../worker/outbound/proxies.ts";
import { inTurns } from "./measure.ts";
import { listen } from "./provider.ts";
import type { Row } from "./row.ts";

const STREAMS = 200;
const EVENTS = 2000;
const event = (data: object): string => `data: ${JSON.stringify(data)}\n\n`;
const OPENING = event({ type: "message_start", message: { model: "m", usage: { input_tokens: 9 } } });
const PIECE = event({
  type: "content_block_delta",
  index: 0,
  delta: { type: "text_delta", text: "a few more words" },
});
const ENDING =
  event({ type: "message_delta", usage: { output_tokens: 9 } }) + event({ type: "message_stop" });
/** As large as Claude Code's first request. */
const BODY = JSON.stringify({
  model: "m",
  stream: true,
  max_tokens: 100,
  system: "rule ".repeat(10_000),
  messages: [],
});

/** Buffers are freed a little after the collection that finds them dead. */
async function liveMebibytes(): Promise<number> {
  setFlagsFromString("--expose-gc");
  for (let round = 0; round < 3; round++) {
    runInNewContext("gc")();
    await setImmediate();
  }
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return (heapUsed + arrayBuffers) / 2 ** 20;
}

export async function* gateway(): AsyncIterable<Row> {
  let held: { write(text: string): void; end(text: string): void }[] | undefined;
  const provider = createHttpServer(async (incoming, response) => {
    await once(incoming.resume(), "end");
    response.writeHead(200, { "content-type": "text/event-stream" }).write(OPENING);
    return held ? held.push(response) : response.end(PIECE + ENDING);
  });
  const direct = await listen(provider);
  const url = `http://127.0.0.1:${direct}`;
  const { defaults: settings } = await loadOperator(
    { ANTHROPIC_BASE_URL: url, OPENAI_BASE_URL: url },
    { embedded: true },
  );
  const meter = createGateway(proxiesOf({}));
  const trial = meter.openTrial({
    settings,
    design: { egress: { allow: [], data: "internal" } },
    choice: { model: "gpt-4o" },
    limits: { total_tokens: 1e12 },
    funding: { isLive: () => true, remainingUsd: () => null, askForMore: async () => false, charge() {} },
  });
  const front = createServer({ noDelay: true }, (socket) => trial.accept(socket));
  const through = await listen(front);
  const agent = new Agent({ keepAlive: true });
  let relayed = 0;

  async function firstByte(port: number): Promise<number> {
    const start = performance.now();
    const [response] = await once(
      request({ host: "127.0.0.1", port, path: "/v1/messages", method: "POST", agent }).end(BODY),
      "response",
    );
    let first: number | undefined;
    for await (const chunk of response) {
      first ??= performance.now() - start;
      relayed += chunk.length;
    }
    return first ?? Number.NaN;
  }

  const times = await inTurns(
    1000,
    () => firstByte(direct),
    () => firstByte(through),
  );

  const [plain, metered] = times.map(median);
  yield {
    work: "Added to the first byte of a 50 KB request",
    value: metered - plain,
    unit: "ms",
    target: { atMost: 2 },
  };

  held = [];
  relayed = 0;
  const streams = Array.from({ length: STREAMS }, () => firstByte(through));
  const samples = [];
  for (let sent = 0; sent <= EVENTS; sent += 10) {
    // Goes on only when every client has all that was sent, which a buffering gateway would never allow.
    while (relayed < STREAMS * (OPENING.length + sent * PIECE.length)) await setImmediate();
    if (sent === EVENTS / 4 || sent === EVENTS) samples.push([await liveMebibytes(), relayed / 2 ** 20]);
    for (const response of held) response.write(PIECE.repeat(10));
  }
  for (const response of held) response.end(ENDING);
  await Promise.all(streams);

  await trial.close();
  meter.close();
  agent.destroy();
  const [[early, relayedEarly], [late, relayedLate]] = samples;
  // The trajectory keeps each answer's text, which is a seventh of its stream.
  yield {
    work: `Growth of live memory, ${STREAMS} unbuffered streams`,
    value: late - early,
    unit: "MiB",
    baseline: { name: "what they carried meanwhile", value: relayedLate - relayedEarly },
    target: { atMost: 0.25 },
  };
}
