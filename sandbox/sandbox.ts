import type { Duplex, Readable } from "node:stream";
import type { Isolation } from "../shared/isolation.ts";
import type { SandboxRequest } from "../shared/manifest/case.ts";
import type { Overlay } from "./guest/overlay.ts";

export type Limits = Required<Omit<SandboxRequest, "image">>;
export type Limit = keyof Limits;

/** Files live in memory, so the disk is smaller than the memory: a full disk is then named as such. */
export const DEFAULT_LIMITS: Limits = {
  memory_bytes: 2 * 1024 ** 3,
  cpus: 2,
  processes: 512,
  disk_bytes: 1.5 * 1024 ** 3,
};

export type Bytes = Uint8Array | AsyncIterable<Uint8Array>;
export type Log = (message: string) => void;

export interface RegistryLogin {
  /** The host, with its port if it has one, as image names spell it. */
  registry: string;
  username: string;
  password: string;
}

export interface Image {
  /** Equal on every worker that has the same image. */
  pin: string;
  /** This engine's name for it. */
  id: string;
}

/** Read-only content in the cache. It cannot be evicted until it is released. */
export interface Layer {
  id: string;
  release(): Promise<void>;
}

export interface LayerKey {
  /** Covers all that the content depends on. */
  key: string;
  /** Without it, every project shares the layer. */
  project?: string;
  /** The most that this project's layers may take together. */
  projectBytes?: number;
}

export interface SandboxSpec {
  image: Image;
  limits: Limits;
  /** Folders to be writable besides /workspace, ~ and /tmp, such as /agent. They start empty. */
  places?: string[];
  /** Layers shown read-only, each at `toolPath(name)`. */
  tools?: Record<string, Layer>;
  /**
   * Layers made from `Sandbox.capture`, later ones over earlier ones. Their files are where they were
   * captured, and writable by this sandbox alone. `places` must name the places that they hold.
   */
  prepared?: Layer[];
}

export interface Command {
  /** A line for /bin/sh, or a program and its arguments. It runs in the workspace. */
  run: string | string[];
  /** Laid over the image's variables, HOME and USER. */
  env?: Record<string, string>;
  /** Without it, stdin is at its end from the start. */
  stdin?: string | Uint8Array;
  /** A promise, for our own commands, to write nothing in the workspace but `.git`. It is then not hashed again. */
  leavesFiles?: boolean;
  /** For stdout and stderr together. A command that writes more is killed. Default: 16 MiB. */
  maxOutputBytes?: number;
  onStdout?: (chunk: Buffer) => void;
  onStderr?: (chunk: Buffer) => void;
  /** Kills the command. `run` then returns at once, even when the guest does not answer. */
  signal?: AbortSignal;
}

export interface CommandResult {
  end: "exited" | "aborted" | "output_limit";
  /** 128 + n after signal n. Null unless it exited. */
  exitCode: number | null;
  stdout: string;
  stderr: string;
}

export interface WorkspaceChanges {
  /** Files and symlinks, sorted by path. */
  files: { path: string; change: "added" | "modified" | "deleted" }[];
  /** What to remove from the start before `archive` is laid over it: the topmost path of all that is gone. */
  removed: string[];
  /**
   * A tar, relative to the workspace, of the added and modified files and of new empty folders; null when
   * there are none. It has been checked: only files, symlinks and folders, no `..`, nothing below a symlink.
   * Read it to its end before the sandbox is closed.
   */
  archive: Readable | null;
}

/**
 * Used once. Paths are absolute, start with `~`, or are relative to the workspace.
 * Every method rejects with a `SandboxError`, promptly when the sandbox has died.
 */
export interface Sandbox {
  /** As commands see them. `node` runs a script in any image. */
  paths: { workspace: string; home: string; node: string; overlay?: Overlay };
  toolPath(name: string): string;
  run(command: Command): Promise<CommandResult>;
  /** Makes the folder `place` if need be, and replaces what is in the way of the tar's entries. */
  unpack(place: string, tar: Bytes): Promise<void>;
  /** Paths that do not exist are passed over. */
  remove(paths: string[]): Promise<void>;
  /** The first `maxBytes` of a regular file, or null when there is none. */
  readFile(path: string, maxBytes: number): Promise<Buffer | null>;
  /** Takes the connections to a port on 127.0.0.1 inside the sandbox, and returns that port. */
  forward(onConnection: (connection: Duplex) => void): number;
  /** Takes the workspace as it is now for the start that `changes` compares with. */
  snapshot(): Promise<void>;
  /** Equal whenever this sandbox's workspace has the same source files. */
  digest(): Promise<string>;
  /**
   * Kills every process that commands started, also those that left their session. Returns the limit that they had
   * run into, if any: why one failed, or hung.
   */
  halt(): Promise<Limit | null>;
  /** Judged by content and the executable bit, with `.git` left out. Call `halt` first. */
  changes(maxBytes: number): Promise<WorkspaceChanges>;
  /** All that the workspace, the home folder and the spec's places now hold: a `prepared` layer's content. */
  capture(): Promise<Readable>;
  /** Resolves when the sandbox is gone. Never rejects, and may be called twice. */
  close(): Promise<void>;
}

export interface Job {
  /** Removed before `tar` is unpacked; relative to the workspace. */
  remove?: string[];
  /** Unpacked at the root, so that its entries are `workspace/...` and `tmp/...`. */
  tar?: Bytes;
  /** A line for /bin/sh, run in the workspace. */
  run: string;
  /** Variables that name an unpacked file, such as `{ ANSWER_FILE: "/tmp/answer" }`. */
  pathEnv?: Record<string, string>;
  /** A file to read when the command has ended. It counts as output. */
  collect?: string;
  /** Counted from when the command starts. */
  timeoutMs: number;
  /** A command that writes more is killed. Default: 16 MiB. */
  maxOutputBytes?: number;
  /** `runOnce` then rejects with the signal's reason. */
  signal?: AbortSignal;
}

export interface JobResult {
  end: "exited" | "timeout" | "output_limit" | "out_of_memory" | "unpack_failed";
  exitCode: number | null;
  /** stdout and stderr, in the order written. */
  output: string;
  /** What the file to `collect` held, unless the job was cut short. */
  collected?: string;
  durationMs: number;
}

export interface Backend {
  isolation: Isolation;
  /** Of the sandboxes, in Node's words. It need not be the worker's own. */
  platform: { os: string; arch: string };
  unenforced: Limit[];
  /** The stronger isolations that were tried first, and why each does not work here. */
  passedOver: { isolation: Isolation; reason: string }[];
  /** Pulled or made on first use. Without a name, the default image. `pin` asks for that very version. */
  image(name?: string, options?: { logins?: RegistryLogin[]; pin?: string }): Promise<Image>;
  /** `fill` gives a tar, and is called only when the cache lacks the key. What it throws is passed on. */
  layer(key: LayerKey, fill: () => Promise<Bytes>): Promise<Layer>;
  /** An abort while it starts leaves nothing, and rejects with the signal's reason. */
  start(spec: SandboxSpec, signal?: AbortSignal): Promise<Sandbox>;
  /** One command in a fresh sandbox with no guest and no way out. */
  runOnce(spec: SandboxSpec, job: Job): Promise<JobResult>;
  /** Starts sandboxes ahead of need, until `count` wait for a `start` or a `runOnce` with an equal spec. */
  warm(use: "start" | "runOnce", spec: SandboxSpec, count?: number): void;
  /** Removes the sandboxes that were started ahead of need. */
  cool(): Promise<void>;
  /** Removes every sandbox, and releases every layer. */
  close(): Promise<void>;
}

/**
 * - `engine`: the engine or the host demonstrably failed; trying again may help.
 * - `request`: what was asked for cannot be had, such as an image that does not exist.
 * - The others are the doing of what ran inside.
 */
type SandboxFault = "engine" | "request" | "out_of_memory" | "limit" | "crashed";

export class SandboxError extends Error {
  readonly fault: SandboxFault;

  constructor(fault: SandboxFault, message: string, options?: ErrorOptions) {
    super(message, options);
    this.name = "SandboxError";
    this.fault = fault;
  }
}

/** For failures of the engine's client or of the host, while nothing untrusted is running. */
export function asEngineFault(cause: unknown): SandboxError {
  if (cause instanceof SandboxError) return cause;
  return new SandboxError("engine", `The sandbox's engine failed: ${(cause as Error).message}`, { cause });
}
