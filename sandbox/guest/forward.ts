import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import type { Duplex } from "node:stream";
import { MAX_STREAMS } from "../multiplex.ts";
import type { Listening } from "./exchange.ts";

/** Joins each connection on a loopback port to a new stream to the worker. */
export async function forward(
  where: Listening,
  openStream: () => Duplex,
  closing: Promise<void>,
): Promise<number> {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    const stream = openStream();
    socket.pipe(stream).pipe(socket);
    socket.on("error", () => stream.destroy());
    stream.on("close", () => socket.destroySoon());
  });
  server.maxConnections = MAX_STREAMS / 2;
  await once(server.listen(where), "listening");
  void closing.then(() => server.close());
  return (server.address() as AddressInfo).port;
}
