import { policyFor } from "../../shared/admission/objections.ts";
import type { WorkerOffer } from "../../shared/admission/offer.ts";
import type { Pins } from "../../shared/evidence/measurement.ts";
import { imagePin, versionPin } from "../../shared/evidence/pin-keys.ts";
import { needsSandbox } from "../../shared/manifest/agent.ts";
import type { ExperimentRow } from "../db/tables/experiments.ts";
import { advanceLocked } from "../lifecycle/advance.ts";
import { changeExperiment, recount, save } from "../lifecycle/change-experiment.ts";
import { reuses, reuseTrials } from "../lifecycle/reuse.ts";
import type { StoredDesign } from "../reads/design.ts";
import type { Services } from "../services.ts";
import type { KnownLease } from "./find-leases.ts";

/** The first writer of each key wins. */
async function addPins(services: Services, id: string, known: Pins, offered: Pins): Promise<Pins> {
  const hasAll = (pins: Pins): boolean => Object.keys(offered).every((key) => Object.hasOwn(pins, key));
  if (hasAll(known)) return known;
  const row = await changeExperiment(services, id, async (tx, row) => {
    if (hasAll(row.pins) || row.ended_at) return row;
    const pinned = await save(tx, row, { pins: { ...offered, ...row.pins } });
    if (!(await reuseTrials(services, tx, pinned))) return pinned;
    return advanceLocked(services, tx, await recount(tx, pinned));
  });
  return row.pins;
}

export function pin(services: Services, lease: KnownLease, offered: Pins): Promise<Pins> {
  return addPins(services, lease.experiment, JSON.parse(lease.pins), offered);
}

/**
 * Stored trials match only once the run is pinned. This pins the worker's addresses, and gives whether the baseline
 * has to wait for an image or a version that only a trial can resolve.
 */
export async function pinBeforeReuse(
  services: Services,
  { design, needs }: StoredDesign,
  row: Pick<ExperimentRow, "id" | "project" | "parent" | "pins">,
  offer: WorkerOffer,
): Promise<boolean> {
  if (!reuses(design, row)) return false;
  const pins = await addPins(services, row.id, row.pins, policyFor(offer, row.project).addresses);
  const baseline = design.arms[0]?.agent;
  if (!baseline || !needsSandbox(baseline)) return false;
  const isInstalled = baseline.adapter === "claude-code" || baseline.adapter === "codex";
  const awaited = [
    "isolation",
    ...needs.images.map(imagePin),
    ...(isInstalled ? [versionPin(baseline)] : []),
  ];
  return awaited.some((key) => !Object.hasOwn(pins, key));
}
