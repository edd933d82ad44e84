import type { Evidence } from "../evidence/evidence.ts";
import type { TrialDetail, TrialQuery } from "../protocol/experiments.ts";
import type { Page } from "../protocol/pages.ts";
import type { Trial } from "../results/trial.ts";
import type { Connection } from "./connection.ts";
import { ApiError } from "./errors.ts";
import { experimentPath, trialPages } from "./experiments.ts";

export interface Trials {
  /** By case, arm and repetition. */
  list(experiment: string, query?: TrialQuery): Promise<Page<Trial>>;
  /** All of them, or one arm's, a page at a time. */
  pages(experiment: string, arm?: string): AsyncGenerator<Trial[]>;
  get(experiment: string, trial: string): Promise<TrialDetail>;
  /** Null when the trial left none. */
  evidence(experiment: string, trial: string): Promise<Evidence | null>;
}

export function trials({ json }: Connection): Trials {
  const pathOf = (experiment: string, trial: string): string =>
    `${experimentPath(experiment)}/trials/${encodeURIComponent(trial)}`;
  return {
    list: (experiment, query) => json({ path: `${experimentPath(experiment)}/trials`, query }),
    pages: (experiment, arm) => trialPages(json, experiment, arm),
    get: (experiment, trial) => json({ path: pathOf(experiment, trial) }),
    evidence: (experiment, trial) =>
      json<Evidence>({ path: `${pathOf(experiment, trial)}/evidence` }).catch((error: unknown) => {
        if (error instanceof ApiError && error.code === "not_found") return null;
        throw error;
      }),
  };
}
