/** A batch that is slow, or whose connection hangs, holds up the next for no longer than this. */
const PATIENCE_MS = 50;

interface Batch {
  items: unknown[];
  results: Promise<unknown[]>;
}

/**
 * Lets requests that come at once share one query or write. One that comes alone does not wait, and a batch never
 * begins before its last item came, so each is answered as if it had asked by itself.
 */
export class Batches {
  readonly #gathering = new Map<string, Batch>();
  readonly #running = new Map<string, Promise<void>>();

  /** Calls with one key must pass the same `run`, which gives a result for each item, in order. */
  async join<Item, Result>(
    key: string,
    item: Item,
    run: (items: Item[]) => Promise<Result[]>,
  ): Promise<Result> {
    const batch = this.#gathering.get(key) ?? this.#gather(key, run);
    const at = batch.items.push(item) - 1;
    return (await batch.results)[at] as Result;
  }

  #gather<Item>(key: string, run: (items: Item[]) => Promise<unknown[]>): Batch {
    const items: Item[] = [];
    const results = Promise.resolve(this.#running.get(key)).then(() => this.#run(key, () => run(items)));
    this.#gathering.set(key, { items, results });
    return { items, results };
  }

  async #run(key: string, run: () => Promise<unknown[]>): Promise<unknown[]> {
    let letNextRun = (): void => {};
    const running = new Promise<void>((resolve) => {
      letNextRun = resolve;
    });
    this.#gathering.delete(key);
    this.#running.set(key, running);
    const timer = setTimeout(letNextRun, PATIENCE_MS);
    try {
      return await run();
    } finally {
      clearTimeout(timer);
      letNextRun();
      if (this.#running.get(key) === running) this.#running.delete(key);
    }
  }
}
