import type { Pins } from "../../shared/evidence/measurement.ts";
import type { InvalidExperiment } from "./endings.ts";

/** What one experiment's trials share on this worker. */
export class ExperimentMemory {
  pins: Pins = {};
  /** How many are running here now. */
  trials = 0;
  /** When a `prepare` last ended. */
  preparedAt = 0;
  /** Why the experiment is invalid. The API hears it in a moment, and no trial is to find it out again. */
  invalid: InvalidExperiment | undefined;
  private readonly results = new Map<string, Promise<unknown>>();
  private readonly cleanUps: (() => Promise<unknown>)[] = [];

  /** A failure is not kept, so that the next attempt tries again. */
  once<T>(key: string, work: () => Promise<T>): Promise<T> {
    const result = (this.results.get(key) as Promise<T> | undefined) ?? work();
    this.results.set(key, result);
    result.catch(() => this.results.get(key) === result && this.results.delete(key));
    return result;
  }

  defer(cleanUp: () => Promise<unknown>): void {
    this.cleanUps.push(cleanUp);
  }

  async forget(): Promise<void> {
    await Promise.allSettled(this.cleanUps.splice(0).map((cleanUp) => cleanUp()));
  }
}

/** Long enough to bridge the wait between two rounds. */
const KEPT_MS = 10_000;
const KEPT_INVALID_MS = 250;

export class Memories {
  private readonly kept = new Map<string, { memory: ExperimentMemory; timer?: NodeJS.Timeout }>();

  /** `onPause` is told when none of an experiment's trials is running. `idle` is whether it was the last experiment. */
  constructor(
    private readonly onPause: () => void,
    private readonly onForget: (forgetting: Promise<void>, idle: boolean) => void,
  ) {}

  use(experiment: string): { memory: ExperimentMemory; release(): void } {
    const entry = this.kept.get(experiment) ?? { memory: new ExperimentMemory() };
    const { memory } = entry;
    this.kept.set(experiment, entry);
    clearTimeout(entry.timer);
    memory.trials++;
    return {
      memory,
      release: () => {
        if (--memory.trials > 0) return;
        this.onPause();
        // A resumed experiment deserves a fresh look, for the key or the package server may be mended.
        entry.timer = setTimeout(() => this.forget(experiment), memory.invalid ? KEPT_INVALID_MS : KEPT_MS);
      },
    };
  }

  forgetAll(): void {
    for (const experiment of [...this.kept.keys()]) this.forget(experiment);
  }

  private forget(experiment: string): void {
    const entry = this.kept.get(experiment);
    if (!entry) return;
    clearTimeout(entry.timer);
    this.kept.delete(experiment);
    this.onForget(entry.memory.forget(), this.kept.size === 0);
  }
}
