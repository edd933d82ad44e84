import { and, eq, isNull, ne } from "drizzle-orm";
import { needsOf } from "../../shared/admission/needs.ts";
import { hashValue } from "../../shared/hash.ts";
import { type Manifest, workloadHash } from "../../shared/manifest/manifest.ts";
import { holdBlobs } from "../blobs/find-blobs.ts";
import { type Database, lockName } from "../db/database.ts";
import { documents, type ExperimentRow, experiments } from "../db/tables/experiments.ts";
import { newId } from "../ids.ts";
import { advanceLocked } from "../lifecycle/advance.ts";
import { announce, recount } from "../lifecycle/change-experiment.ts";
import { finish } from "../lifecycle/finish.ts";
import { Problem } from "../problem.ts";
import type { Services } from "../services.ts";
import { checkWorkload } from "../workloads/check-workload.ts";
import { admit } from "./admit.ts";
import { checkTrees } from "./check-trees.ts";
import { fingerprintsOf } from "./fingerprints.ts";
import { planTrials } from "./plan-trials.ts";
import type { Rescoring } from "./rescore.ts";

export interface Submission {
  project: string;
  /** As `checkManifest` returned it. */
  manifest: Manifest;
  idempotencyKey?: string | undefined;
  /** Stores the manifest's blobs. It is called only when the experiment has been admitted. */
  upload?: (() => Promise<void>) | undefined;
  rescoring?: Rescoring;
  /** For a manifest with no cap of its own. */
  defaultCapUsd?: number;
  /** Stores what must exist if and only if the experiment does. */
  alongside?(tx: Database, experiment: string): Promise<void>;
}

export interface Submitted {
  row: ExperimentRow;
  /** False when the idempotency key named an earlier submission. */
  isNew: boolean;
}

/** A later deadline would overflow a timestamp. */
const LONGEST_MS = 1e13;

async function earlierSubmission(
  db: Database,
  { project, idempotencyKey }: Submission,
  hash: string,
): Promise<Submitted | undefined> {
  if (idempotencyKey === undefined) return undefined;
  const [row] = await db
    .select()
    .from(experiments)
    .where(and(eq(experiments.project, project), eq(experiments.idempotency_key, idempotencyKey)));
  if (!row || row.submission_hash === hash) return row && { row, isNew: false };
  throw new Problem(
    "invalid",
    `This Idempotency-Key was used for a different experiment, ${row.id}. Use a new key.`,
  );
}

async function cancelSuperseded(
  services: Services,
  tx: Database,
  row: ExperimentRow,
): Promise<ExperimentRow[]> {
  const { id, project, supersedes } = row;
  if (supersedes === null) return [];
  await lockName(tx, `supersedes ${project} ${supersedes}`);
  const active = and(eq(experiments.project, project), isNull(experiments.ended_at), ne(experiments.id, id));
  const older = await tx
    .select()
    .from(experiments)
    .where(and(active, eq(experiments.supersedes, supersedes)))
    .for("no key update");
  const cancelled: ExperimentRow[] = [];
  for (const each of older) {
    cancelled.push(await finish(services, tx, each, { kind: "cancelled", cause: `superseded by ${id}` }));
  }
  return cancelled;
}

/** Stores and queues all of an experiment, or nothing of it. */
export async function submit(services: Services, submission: Submission): Promise<Submitted> {
  const { project, manifest, rescoring } = submission;
  const { cases, ...design } = manifest;
  const parent = rescoring?.parent ?? null;
  const workload_hash = await workloadHash(cases);
  const submission_hash = await hashValue({ design, workload_hash, parent });
  const earlier = await earlierSubmission(services.db, submission, submission_hash);
  if (earlier) return earlier;

  await checkWorkload(services.db, project, manifest);
  const needs = needsOf(manifest, rescoring !== undefined);
  await admit(services, project, needs);
  await submission.upload?.();
  const blobs = await checkTrees(services, project, manifest);
  const fingerprints = await fingerprintsOf(design);
  const { name, purpose, labels = {}, priority = 0, limits } = design;
  const { cost_usd = submission.defaultCapUsd, timeout_ms } = limits.experiment;
  const created_at = new Date(services.now());

  const [row, ...superseded] = await services.db.transaction(async (tx) => {
    const [added] = await tx
      .insert(experiments)
      .values({
        ...{ id: newId(), project, name, purpose, labels, priority, parent, workload_hash, submission_hash },
        ...{ state: "queued", pins: {}, stops: {}, created_at, waiting_since: created_at, cap_usd: cost_usd },
        timeout_ms: timeout_ms && Math.min(timeout_ms, LONGEST_MS),
        supersedes: purpose === "run" && !rescoring ? design.supersedes : null,
        idempotency_key: submission.idempotencyKey,
        seed: Math.floor(Math.random() * 2 ** 31),
        planned: purpose === "check_arms" ? 0 : cases.length * design.arms.length * design.repetitions,
      })
      .onConflictDoNothing({ target: [experiments.project, experiments.idempotency_key] })
      .returning();
    if (!added) return [];
    await tx.insert(documents).values({ experiment: added.id, design, needs, fingerprints });
    await holdBlobs(tx, added.id, project, blobs);
    await planTrials(tx, added, manifest);
    await rescoring?.startFromStoredRuns(tx, added.id);
    await submission.alongside?.(tx, added.id);
    const opened = await advanceLocked(services, tx, await recount(tx, added));
    return [opened, ...(await cancelSuperseded(services, tx, added))];
  });
  // The same key came twice at once, and the other request won.
  if (!row) return (await earlierSubmission(services.db, submission, submission_hash)) as Submitted;

  services.log.info({ experiment: row.id, project, name, trials: row.planned }, "experiment submitted");
  for (const each of [row, ...superseded]) announce(services, each);
  return { row, isNew: true };
}
