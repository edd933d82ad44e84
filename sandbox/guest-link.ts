import type { Duplex } from "node:stream";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Box } from "./driver.ts";
import { Channel, frame, jsonFrame, type Piece, readFrames } from "./frames.ts";
import type { Arguments } from "./guest/operations.ts";
import { multiplex } from "./multiplex.ts";
import { type Bytes, SandboxError } from "./sandbox.ts";
import { readOutcome, tampered } from "./untrusted-replies.ts";

const MAX_MESSAGE_BYTES = 32 * 1024 ** 2;
const TICK_MS = 1000;
/** Counted in ticks, not by the clock, so that a worker that was itself frozen does not blame the guest. */
const HALT_TICKS = 120;
/** The other requests take time for each file, which adds up to minutes under gVisor on an overloaded host. */
const PATIENCE_TICKS = 900;
const EXIT_GRACE_MS = 30_000;

type Request = {
  [Name in keyof Arguments]: {
    name: Name;
    args: Arguments[Name];
    input?: Bytes;
    /** With a signal, the caller decides how long it may take. */
    signal?: AbortSignal;
  };
}[keyof Arguments];

/** Nothing that comes back can be trusted: the agent can tamper with the guest. */
export interface GuestLink {
  /** Returns the reply's message. What `onData` throws cancels the request. */
  call(request: Request, onData?: (piece: Piece) => void): Promise<unknown>;
  /** Yields the reply's data, no faster than it is taken. */
  data(request: Request): AsyncGenerator<Buffer>;
  onConnection(accept: (connection: Duplex) => void): void;
  isOpen(): boolean;
  close(): void;
}

async function causeOfDeath(box: Box): Promise<SandboxError> {
  const code = await Promise.race([box.exitCode, sleep(EXIT_GRACE_MS, null, { ref: false })]);
  const detail = [`exit code ${code ?? "unknown"}`, box.stderr()].filter(Boolean).join(": ");
  return (
    (await box.diagnose()) ??
    new SandboxError("crashed", `The sandbox's guest was killed or crashed (${detail}).`)
  );
}

export function linkToGuest(box: Box): GuestLink {
  let accept = (connection: Duplex): void => void connection.destroy();
  const { open, ended } = multiplex(box.stdout, box.stdin, 1, (connection) => accept(connection));
  const requests = new Set<Duplex>();
  let death: Promise<SandboxError> | undefined;
  function die(cause: () => Promise<SandboxError> | SandboxError): Promise<SandboxError> {
    death ??= Promise.resolve(cause());
    for (const request of requests) request.destroy();
    return death;
  }
  ended.then(
    () => die(() => causeOfDeath(box)),
    (error) => die(() => tampered(error.message)),
  );

  async function* exchange({ name, args, input, signal }: Request): AsyncGenerator<Piece, unknown> {
    if (death) throw await death;
    signal?.throwIfAborted();
    const stream = open();
    const abandon = (): void => void stream.destroy();
    let inputFailure: { error: unknown } | undefined;
    let ticks = 0;
    async function* body(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
      try {
        for await (const chunk of chunks) {
          ticks = 0;
          yield frame(Channel.data, chunk);
        }
      } catch (error) {
        inputFailure = { error };
        throw error;
      }
    }
    stream.write(jsonFrame(Channel.message, { name, args }));
    if (!input || input instanceof Uint8Array) stream.end(input && frame(Channel.data, input));
    // A failure also ends the reply.
    else pipeline(body(input), stream).catch(() => {});
    const timer = setInterval(() => {
      if (!signal && ++ticks >= (name === "halt" ? HALT_TICKS : PATIENCE_TICKS))
        void die(() => new SandboxError("crashed", "The sandbox's guest stopped answering."));
    }, TICK_MS).unref();
    signal?.addEventListener("abort", abandon);
    requests.add(stream);

    const message: Piece[] = [];
    let size = 0;
    try {
      for await (const piece of readFrames(stream)) {
        if (piece.bytes.length === 0) continue;
        if (piece.kind === Channel.data || piece.kind === Channel.stderr) {
          yield piece;
          continue;
        }
        size += piece.bytes.length;
        if (size > MAX_MESSAGE_BYTES)
          throw new SandboxError("limit", "The sandbox holds too many changed files.");
        message.push(piece);
      }
    } catch (error) {
      if (error instanceof SandboxError) throw error;
      if (inputFailure) throw inputFailure.error;
      signal?.throwIfAborted();
      throw await die(() => tampered("only part of an answer"));
    } finally {
      clearInterval(timer);
      signal?.removeEventListener("abort", abandon);
      requests.delete(stream);
      abandon();
    }
    return readOutcome(message);
  }

  return {
    async call(request, onData) {
      let outcome: unknown;
      async function* pieces(): AsyncGenerator<Piece> {
        outcome = yield* exchange(request);
      }
      for await (const piece of pieces()) onData?.(piece);
      return outcome;
    },
    async *data(request) {
      for await (const { bytes } of exchange(request)) yield bytes;
    },
    onConnection(handler) {
      accept = handler;
    },
    isOpen: () => death === undefined,
    close: () => void die(() => new SandboxError("engine", "The sandbox was closed.")),
  };
}
