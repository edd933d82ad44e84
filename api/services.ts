import { Batches } from "./batches.ts";
import type { BlobStore } from "./blobs/store.ts";
import type { Database } from "./db/database.ts";
import type { StoredDesign } from "./reads/design.ts";
import { Recent } from "./recent.ts";
import { Signals } from "./signals.ts";
import { Presence } from "./sweep/presence.ts";

/** A pino logger is one. */
export type Log = Record<"debug" | "info" | "error", (fields: object, message: string) => void>;

export interface AppOptions {
  db: Database;
  blobs: BlobStore;
  /** The server's first admin token. */
  adminToken: string;
  log?: Log;
  /** Requests a second for each token, on each copy of the API. `null` lifts the limit. Default: 100. */
  rateLimit?: number | null;
  /** How long a lease lasts without a heartbeat. Default: 30 seconds. */
  leaseMs?: number;
  /** How long workers have to renew their leases after an outage of ours. Default: half a lease. */
  graceMs?: number;
  /** Where people reach this server, for the links in reports. Default: the request's own origin. */
  publicUrl?: string;
  now?: () => number;
}

/** All that a route or a page needs. */
export interface Services extends AppOptions {
  log: Log;
  rateLimit: number | null;
  leaseMs: number;
  now: () => number;
  signals: Signals;
  presence: Presence;
  batches: Batches;
  /** Only what never changes is cached, so copies of the API cannot disagree. */
  designs: Recent<StoredDesign>;
  objections: Recent<string[]>;
  /** When this copy next does each kind of timed work. */
  due: { sweep: number; retention: number };
}

const ignore = (): void => {};

export function createServices(options: AppOptions): Services {
  const { leaseMs = 30_000, graceMs = leaseMs / 2 } = options;
  return {
    ...options,
    log: options.log ?? { debug: ignore, info: ignore, error: ignore },
    rateLimit: options.rateLimit === undefined ? 100 : options.rateLimit,
    leaseMs,
    now: options.now ?? Date.now,
    signals: new Signals(),
    presence: new Presence(graceMs),
    batches: new Batches(),
    designs: new Recent(256),
    objections: new Recent(100_000),
    due: { sweep: 0, retention: 0 },
  };
}
