import type { Overlay } from "./overlay.ts";

/** What the guest is started with. */
export interface GuestSettings {
  workspace: string;
  overlay?: Overlay;
  /** For the guest's own small files. */
  scratch: string;
  mkfifo: string[];
  /** The read ends of empty pipes. */
  pipes: number[];
  /** Whether every process that the guest can signal is the sandbox's. */
  ownsProcesses: boolean;
}

/** An operation's side of one request. */
export interface Exchange {
  input: AsyncIterable<Buffer>;
  /** Resolves once the worker has room for more. */
  send(channel: number, bytes: Uint8Array): Promise<void>;
  /** Aborted when the worker no longer wants the answer. */
  signal: AbortSignal;
}

/** Where to listen. A sandbox has only loopback addresses, and to name one has Node set up its resolver. */
export type Listening = { port: number; host?: string };

/** For a guest on the host's own network: any free port on loopback. */
export const HOST_PORT: Listening = { port: 0, host: "127.0.0.1" };
