import { sql } from "drizzle-orm";
import {
  doublePrecision,
  index,
  integer,
  jsonb,
  pgTable,
  primaryKey,
  text,
  timestamp,
  uniqueIndex,
} from "drizzle-orm/pg-core";
import type { Needs } from "../../../shared/admission/needs.ts";
import type { Pins } from "../../../shared/evidence/measurement.ts";
import type { Case } from "../../../shared/manifest/case.ts";
import type { Design } from "../../../shared/manifest/manifest.ts";
import type { State, Summary } from "../../../shared/results/experiment.ts";
import type { Verdict } from "../../../shared/results/outcome.ts";
import type { Outline } from "../../../shared/results/outline.ts";
import type { Stops } from "../../../shared/verdict/run.ts";
import { document, TIME } from "./columns.ts";
import { projects } from "./fleet.ts";

/** Whatever writes to an experiment's trials, attempts or rounds takes the lock on its row here first. */
export const experiments = pgTable(
  "experiments",
  {
    id: text().primaryKey(),
    project: text()
      .notNull()
      .references(() => projects.name),
    name: text().notNull(),
    purpose: text().$type<Design["purpose"]>().notNull(),
    labels: jsonb().$type<Record<string, string>>().notNull(),
    priority: integer().notNull(),
    supersedes: text(),
    /** The experiment that this one rescores. */
    parent: text(),
    workload_hash: text().notNull(),
    submission_hash: text().notNull(),
    idempotency_key: text(),
    /** Orders the cases of each round. */
    seed: integer().notNull(),
    cap_usd: doublePrecision(),
    timeout_ms: doublePrecision(),

    state: text().$type<State>().notNull(),
    verdict: text().$type<Verdict>(),
    pins: document().$type<Pins>().notNull(),
    stops: document().$type<Stops>().notNull(),
    /** By worker, when it last lost an attempt through a fault of its own, in milliseconds. */
    setbacks: jsonb().$type<Record<string, number>>().notNull().default({}),
    /** Trials of later rounds may not be claimed yet. Round 0 is the pre-checks. */
    open_round: integer().notNull().default(0),
    /** The day and the project's daily cap, when the rest of that cap could not pay for one call. */
    paused_under: text(),
    spent_usd: doublePrecision().notNull().default(0),

    planned: integer().notNull(),
    /** What may be claimed now, and the live leases. Only these two counts include pre-checks. */
    queued: integer().notNull().default(0),
    running: integer().notNull().default(0),
    passed: integer().notNull().default(0),
    failed: integer().notNull().default(0),
    lost: integer().notNull().default(0),
    excluded: integer().notNull().default(0),
    skipped: integer().notNull().default(0),

    created_at: timestamp(TIME).notNull(),
    started_at: timestamp(TIME),
    /** When a trial was last claimed, or a round opened. */
    waiting_since: timestamp(TIME).notNull(),
    deadline: timestamp(TIME),
    ended_at: timestamp(TIME),
  },
  (table) => [
    index().on(table.project, table.created_at, table.id),
    index().on(table.project, table.ended_at),
    index("experiments_active").on(table.project).where(sql`ended_at is null`),
    uniqueIndex().on(table.project, table.idempotency_key),
  ],
);
export type ExperimentRow = typeof experiments.$inferSelect;

/** An experiment's large values, kept out of the row that every claim and report rewrites. */
export const documents = pgTable("documents", {
  experiment: text()
    .primaryKey()
    .references(() => experiments.id, { onDelete: "cascade" }),
  design: document().$type<Design>().notNull(),
  needs: document().$type<Needs>().notNull(),
  /** By arm. With a case's hash, one is a trial's fingerprint. */
  fingerprints: text().array().notNull(),
  /** Null until the experiment ends. */
  summary: document().$type<Summary>(),
});

/** An experiment that reuses or rescores another's evidence keeps that one from being deleted. */
export const borrowings = pgTable(
  "borrowings",
  {
    experiment: text()
      .notNull()
      .references(() => experiments.id, { onDelete: "cascade" }),
    source: text()
      .notNull()
      .references(() => experiments.id),
  },
  (table) => [primaryKey({ columns: [table.experiment, table.source] }), index().on(table.source)],
);

export const cases = pgTable(
  "cases",
  {
    experiment: text().notNull(),
    /** Its index in the manifest. */
    number: integer().notNull(),
    name: text().notNull(),
    hash: text().notNull(),
    body: document().$type<Case>().notNull(),
    outline: document().$type<Outline>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.experiment, table.number] })],
);
