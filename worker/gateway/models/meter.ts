import { untilAborted } from "../../../sandbox/until-aborted.ts";
import { LEASE_ENDED, type TrialState } from "../trial-state.ts";

export interface Spend {
  tokens: number;
  /** At the experiment's prices. */
  usd: number;
  /** At prices that the experiment cannot lower. */
  charged: number;
}

const AMOUNTS = ["tokens", "usd", "charged"] as const;

const dollars = (usd: number): string => `$${Number(usd.toPrecision(4))}`;

const REACHED: Record<keyof Spend, (spent: number, limit: number) => string> = {
  tokens: (spent, limit) => `total tokens ${spent} reached limits.trial.total_tokens ${limit}`,
  usd: (spent, limit) => `cost ${dollars(spent)} reached limits.trial.cost_usd ${dollars(limit)}`,
  charged: (spent, limit) =>
    `cost ${dollars(spent)} reached the operator's ceiling of ${dollars(limit)} a trial`,
};

/**
 * Enforces the limits before each call. A call holds the most that it could use until it ends, and the next
 * starts only if that still leaves room. So near a limit calls go one at a time, and only the last overshoots.
 */
export class Meter {
  chargedUsd = 0;
  readonly #state: TrialState;
  readonly #limits: Spend;
  readonly #spent: Spend = { tokens: 0, usd: 0, charged: 0 };
  readonly #held = new Set<Spend>();
  #wake: (() => void)[] = [];

  constructor(state: TrialState, limits: Spend) {
    this.#state = state;
    this.#limits = limits;
  }

  /** `most` is asked afresh after each wait, because a call that has ended tells what the next may use. */
  async admit(most: () => Spend, gone: AbortSignal): Promise<() => void> {
    const state = this.#state;
    for (;;) {
      const hold = most();
      const used = AMOUNTS.filter((amount) => hold[amount] > 0);
      const reached = used.find((amount) => this.#spent[amount] >= this.#limits[amount]);
      if (reached)
        throw state.stop({
          kind: "limit",
          cause: REACHED[reached](this.#spent[reached], this.#limits[reached]),
        });

      const allowed = used.every(
        (amount) => this.#spent[amount] + this.#holding(amount) < this.#limits[amount],
      );
      const funded =
        hold.charged === 0 || this.#holding("charged") < (state.funding.remainingUsd() ?? Infinity);
      if (allowed && funded) {
        this.#held.add(hold);
        return () => this.#release(hold);
      }
      if (this.#held.size > 0)
        await untilAborted(new Promise<void>((resolve) => this.#wake.push(resolve)), gone);
      else if (!(await state.clock.wait(untilAborted(state.funding.askForMore(), gone))))
        throw state.stop(LEASE_ENDED);
    }
  }

  /** What the provider wasted is paid for, but brings the agent no nearer to its limits. */
  record(spend: Spend, wasted: boolean): void {
    if (!wasted) for (const amount of AMOUNTS) this.#spent[amount] += spend[amount];
    this.chargedUsd += spend.charged;
    this.#state.funding.charge(spend.charged);
  }

  #holding(amount: keyof Spend): number {
    let total = 0;
    for (const hold of this.#held) total += hold[amount];
    return total;
  }

  #release(hold: Spend): void {
    this.#held.delete(hold);
    for (const wake of this.#wake.splice(0)) wake();
  }
}
