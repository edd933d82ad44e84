import { setTimeout as sleep } from "node:timers/promises";
import { untilAborted } from "../../../sandbox/until-aborted.ts";

/** One provider's parallel calls and its back-off, shared by all the trials of a worker. */
export class ProviderQueue {
  /** When it last served anyone, on the `performance` clock. */
  servedAt = 0;
  /** The endpoints and models with which it has, each as `protocol model`. */
  readonly served = new Set<string>();
  #free: number;
  #pausedUntil = 0;
  readonly #waiting = new Set<() => void>();

  constructor(size: number) {
    this.#free = size;
  }

  get isPaused(): boolean {
    return this.#pausedUntil > performance.now();
  }

  pause(ms: number): void {
    this.#pausedUntil = Math.max(this.#pausedUntil, performance.now() + ms);
  }

  /** Takes a slot, to be given back with `leave`. There is a promise only when there is a wait. */
  enter(signal: AbortSignal): Promise<void> | undefined {
    if (this.#free === 0 || this.isPaused) return this.#queue(signal);
    this.#free--;
    return undefined;
  }

  leave(): void {
    const [next] = this.#waiting;
    if (next) next();
    else this.#free++;
  }

  async #queue(signal: AbortSignal): Promise<void> {
    let grant = (): void => {};
    const granted = new Promise<void>((resolve) => {
      grant = () => {
        this.#waiting.delete(grant);
        resolve();
      };
    });
    if (this.#free > 0) {
      this.#free--;
      grant();
    } else this.#waiting.add(grant);
    try {
      await untilAborted(granted, signal);
      while (this.isPaused) {
        await sleep(this.#pausedUntil - performance.now(), undefined, { signal });
      }
    } catch (error) {
      if (!this.#waiting.delete(grant)) this.leave();
      throw error;
    }
  }
}
