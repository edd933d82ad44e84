import type { Lease, LeaseKey, Renewal } from "../../shared/protocol/leases.ts";
import type { Funding } from "../gateway/types.ts";

/** The attempt is to end now, through no fault of the agent's. */
export class LeaseEnded extends Error {
  constructor(readonly order: "stop" | "release") {
    super(order === "stop" ? "The experiment was cancelled or capped." : "The trial was handed back.");
  }
}

/** A lease while this worker holds it: its deadline, its money, and the order to end. */
export class HeldLease implements Funding {
  readonly key: LeaseKey;
  readonly capIsDefault: boolean;
  spentUsd = 0;
  wantsMore = false;
  private allowanceUsd: number | null;
  private readonly ending = new AbortController();
  private waiters: (() => void)[] = [];

  /** `deadline` is on this process's clock, counted from before the request that granted it. */
  constructor(
    readonly lease: Lease,
    private deadline: number,
    private readonly beatSoon: () => void,
  ) {
    this.key = { id: lease.id, token: lease.token };
    this.capIsDefault = lease.cap_is_default ?? false;
    this.allowanceUsd = lease.allowance_usd;
  }

  /** Its reason is a `LeaseEnded`. */
  get signal(): AbortSignal {
    return this.ending.signal;
  }

  end(order: LeaseEnded["order"]): void {
    this.ending.abort(new LeaseEnded(order));
    this.wake();
  }

  renew({ order, allowance_usd }: Renewal, deadline: number): void {
    if (order === "live") {
      this.deadline = deadline;
      this.allowanceUsd = allowance_usd;
      this.wake();
    } else {
      this.end(order);
    }
  }

  /** Past the deadline another worker may have the trial, so spending waits until the API says which. */
  async isLive(): Promise<boolean> {
    while (!this.signal.aborted && performance.now() > this.deadline) await this.nextWord();
    return !this.signal.aborted;
  }

  remainingUsd(): number | null {
    return this.allowanceUsd === null ? null : this.allowanceUsd - this.spentUsd;
  }

  async askForMore(): Promise<boolean> {
    const before = this.allowanceUsd;
    this.wantsMore = true;
    while (!this.signal.aborted && this.allowanceUsd !== null && this.allowanceUsd <= (before ?? 0)) {
      await this.nextWord();
    }
    this.wantsMore = false;
    return !this.signal.aborted;
  }

  charge(usd: number): void {
    this.spentUsd += usd;
  }

  private nextWord(): Promise<void> {
    this.beatSoon();
    return new Promise((resolve) => this.waiters.push(resolve));
  }

  private wake(): void {
    for (const resolve of this.waiters.splice(0)) resolve();
  }
}
