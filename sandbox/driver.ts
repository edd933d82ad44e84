import type { Readable, Writable } from "node:stream";
import type { Overlay } from "./guest/overlay.ts";
import type { Backend, Image, Limits, SandboxError } from "./sandbox.ts";

/** A layer as it is stored. */
export interface Stored {
  name: string;
  bytes: number;
  /** The real folders at its top. Only these may be mounted: a symlink there could lead to the host's files. */
  folders: string[];
}

export interface BoxPlan {
  image: Image;
  limits: Limits;
  /** To be writable, besides /tmp. */
  folders: string[];
  tools: Record<string, Stored>;
  /** Topmost first. */
  prepared: Stored[];
  /** The name of a layer to be writable at FILLING. */
  filling?: string;
}

/** How a box looks from inside. */
export interface Layout {
  /** Goes before every absolute path. Empty in a real sandbox. */
  root: string;
  /** What commands start with. */
  env: Record<string, string>;
  /** Goes before the name of a standard tool, such as `tar`. */
  toolbox: string[];
  /** Where there is one, a tar that takes longer than the toolbox's to start, and less for each file. */
  bulkTar?: string;
  /** Starts the guest's Node. */
  guestNode: string[];
  /** The same for users, as one path. */
  node: string;
  scratch: string;
  overlay?: Overlay;
}

/** One shell script, isolated. */
export interface Box {
  layout: Layout;
  stdin: Writable;
  stdout: Readable;
  /** The end of what it has written to stderr. */
  stderr(): string;
  /** Null when the engine cannot tell. Never rejects. */
  exitCode: Promise<number | null>;
  hasEnded(): boolean;
  /** Once it has ended: what the engine or the kernel did to it, if anything. */
  diagnose(): Promise<SandboxError | undefined>;
  /** Never rejects. */
  remove(): Promise<void>;
}

/** Where layers are kept. */
export interface Shelf {
  /** Tells this shelf from others that share the cache folder. */
  id: string;
  create(name: string): Promise<void>;
  /** The names of those that were created, whether or not they were filled. */
  list(): Promise<string[]>;
  has(name: string): Promise<boolean>;
  remove(name: string): Promise<void>;
}

/** What differs between back ends. */
export interface Driver extends Pick<Backend, "isolation" | "platform" | "unenforced" | "image"> {
  shelf: Shelf;
  launch(plan: BoxPlan, script: (layout: Layout) => string): Promise<Box>;
}

const STDERR_CHARACTERS = 2000;

export function keepEnd(): { add(chunk: Buffer): void; read(): string } {
  let text = "";
  return {
    add(chunk) {
      text = (text + chunk.toString()).slice(-STDERR_CHARACTERS);
    },
    read: () => text.trim(),
  };
}
