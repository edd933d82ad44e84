import { z } from "zod";
import { Evidence } from "../evidence/evidence.ts";
import { Measurement, Pins } from "../evidence/measurement.ts";
import { Case } from "../manifest/case.ts";
import { Design } from "../manifest/manifest.ts";

const Dollars = z.number().nonnegative();

/** Names one attempt. The token fences off a worker whose lease has passed to another. */
export const LeaseKey = z.object({ id: z.string(), token: z.string() });
export type LeaseKey = z.infer<typeof LeaseKey>;

export const ClaimRequest = z.object({
  worker: z.string(),
  count: z.int().min(1).max(256),
  /** How long to wait for work when there is none. */
  wait_ms: z.int().min(0).max(30_000),
});
export type ClaimRequest = z.infer<typeof ClaimRequest>;

export const Lease = LeaseKey.extend({
  task: z.enum(["trial", "precheck"]),
  experiment: z.string(),
  trial: z.string(),
  /** An index into the design's arms. */
  arm: z.int(),
  case: Case,
  repetition: z.int(),
  /** How much this attempt may spend in all. Null when no cap applies. */
  allowance_usd: Dollars.nullable(),
  /** Nobody asked for the cap behind the allowance, so a model that has no price may still be called. */
  cap_is_default: z.literal(true).optional(),
  /** The agent has run already: fetch that run, and only score it. */
  has_checkpoint: z.boolean(),
});
export type Lease = z.infer<typeof Lease>;

export const ClaimResponse = z.object({
  /** How long a lease lasts from a claim or heartbeat. */
  lease_ms: z.int(),
  leases: z.array(Lease),
  /** By id, the experiments that the leases belong to. */
  experiments: z.record(z.string(), z.object({ project: z.string(), design: Design, pins: Pins })),
});
export type ClaimResponse = z.infer<typeof ClaimResponse>;

export const HeartbeatRequest = z.object({
  worker: z.string(),
  leases: z.array(LeaseKey.extend({ spent_usd: Dollars, wants_more: z.boolean() })).max(1024),
});
export type HeartbeatRequest = z.infer<typeof HeartbeatRequest>;

export const Renewal = z.object({
  id: z.string(),
  /**
   * `live`: go on; if the allowance has not grown, other leases hold the rest, so wait and ask again.
   * `release`: the project's quota is spent, so hand the trial back.
   * `stop`: the experiment was cancelled or capped, or the lease is no longer this worker's.
   */
  order: z.enum(["live", "release", "stop"]),
  allowance_usd: Dollars.nullable(),
});
export type Renewal = z.infer<typeof Renewal>;

export const HeartbeatResponse = z.object({ lease_ms: z.int(), leases: z.array(Renewal) });
export type HeartbeatResponse = z.infer<typeof HeartbeatResponse>;

/** `spent_usd` is all that this attempt spent, its judge and estimates for cut streams included. */
const Ending = LeaseKey.extend({ spent_usd: Dollars });

export const AttemptReport = z.discriminatedUnion("outcome", [
  Ending.extend({ outcome: z.literal("measured"), measurement: Measurement, evidence: Evidence.nullable() }),
  // Handed back unfinished. It costs the trial none of its attempts.
  Ending.extend({ outcome: z.literal("released") }),
  // No trial of this experiment can be evidence: a rejected key, or a failed `prepare` or pre-check.
  Ending.extend({ outcome: z.literal("invalid"), cause: z.string() }),
]);
export type AttemptReport = z.infer<typeof AttemptReport>;

export const ReportRequest = z.object({ worker: z.string(), reports: z.array(AttemptReport).max(256) });
export type ReportRequest = z.infer<typeof ReportRequest>;

/** A report is not accepted when its lease had already passed on. Its spend is charged either way. */
export const ReportResponse = z.object({
  reports: z.array(z.object({ id: z.string(), accepted: z.boolean() })),
});
export type ReportResponse = z.infer<typeof ReportResponse>;

/** Carries the lease's token in a request that names one lease. */
export const LEASE_HEADER = "lease-token";
