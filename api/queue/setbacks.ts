import { sql } from "drizzle-orm";
import { json, rows } from "../db/database.ts";
import type { ExperimentRow } from "../db/tables/experiments.ts";
import type { Services } from "../services.ts";
import { objectionsOf, workersFor } from "./workers.ts";

// A worker that lacks an experiment's image, or the disk for its files, loses attempts far faster than others finish
// them. Left alone, it would use up the attempts of every trial.

const REST_MS = 30_000;
/** A worker that is at work is seen more often than this. */
const SILENT_MS = 25_000;
/** A trial that breaks every worker must not go round the whole fleet. */
const MOST_FORGIVEN = 6;

type Experiment = Pick<ExperimentRow, "id" | "project" | "pins" | "setbacks"> & { daily_usd: number | null };

/** Whether another worker could run it that has not failed at it, or did so clearly earlier. */
async function hasSounder(services: Services, worker: string, experiment: Experiment): Promise<boolean> {
  const { id, project, setbacks } = experiment;
  const failedAt = (each: string): number => setbacks[each] ?? -Infinity;
  for (const other of await workersFor(services, project)) {
    const isThere = (other.experiment ?? id) === id && other.seen_at.getTime() > services.now() - SILENT_MS;
    if (!isThere || failedAt(other.id) >= failedAt(worker) - REST_MS) continue;
    if ((await objectionsOf(services, other, experiment)).length === 0) return true;
  }
  return false;
}

/** Which of an experiment's trials a worker may take. */
export async function trialsOpenTo(
  services: Services,
  worker: string,
  experiment: Experiment,
): Promise<"all" | "untried" | "none"> {
  const failedAt = experiment.setbacks[worker];
  if (failedAt === undefined || !(await hasSounder(services, worker, experiment))) return "all";
  return services.now() - failedAt < REST_MS ? "none" : "untried";
}

/** Notes the attempts that their own workers failed, and gives those that are not to count against their trials. */
export async function noteSetbacks<Lost extends { worker: string; attempt: number }>(
  services: Services,
  id: string,
  lost: Lost[],
): Promise<Lost[]> {
  if (lost.length === 0) return [];
  const news = Object.fromEntries(lost.map(({ worker }) => [worker, services.now()]));
  const [row] = await rows<Omit<Experiment, "pins" | "setbacks"> & { pins: string; setbacks: string }>(
    services.db,
    sql`update experiments e set setbacks = setbacks || ${json(news)}::jsonb
        from projects p where e.id = ${id} and p.name = e.project
        returning id, project, pins, setbacks::text, daily_usd`,
  );
  if (!row) return [];
  const experiment = { ...row, pins: JSON.parse(row.pins), setbacks: JSON.parse(row.setbacks) };
  const forgiven: Lost[] = [];
  for (const worker of Object.keys(news)) {
    if (!(await hasSounder(services, worker, experiment))) continue;
    forgiven.push(...lost.filter((each) => each.worker === worker && each.attempt <= MOST_FORGIVEN));
  }
  return forgiven;
}
