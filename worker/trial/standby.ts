import { type Backend, DEFAULT_LIMITS, type SandboxSpec } from "../../sandbox/sandbox.ts";

/** Each one that waits holds memory, and those left at the end were started for nothing. */
const MOST_AHEAD = 4;
/** For the agent's process to start, before other sandboxes compete with it for the processor. */
const HEAD_START_MS = 50;
/** An agent that runs this long is waiting for its model, or has enough to do that one more start is little. */
const LONG_RUN_MS = 1000;

/** The sandboxes that a trial calls for, and how many trials of its experiment are running. */
export interface Wanted {
  agent?: SandboxSpec;
  verifier?: SandboxSpec;
  count: number;
}

/** Decides which sandboxes are started ahead of need. */
export class Standby {
  private latest: SandboxSpec | undefined;

  constructor(
    private readonly backend: Pick<Backend, "warm" | "cool" | "image"> | null,
    private readonly cores: number,
    private readonly draining: AbortSignal,
  ) {}

  /** For a trial's verifier, and for the trial that will follow it. */
  ahead({ agent, verifier, count }: Wanted): void {
    if (verifier) this.backend?.warm("runOnce", verifier, Math.min(count, MOST_AHEAD));
    if (agent && !this.draining.aborted)
      this.backend?.warm("start", agent, Math.min(Math.ceil(count / 2), MOST_AHEAD));
  }

  /**
   * Called as an agent starts, and the function returned as it ends. Quick trials that fill the cores get nothing
   * ahead of need: each start then takes longer, and none is over sooner.
   */
  whileRunning(wanted: Wanted): () => void {
    const { agent, count } = wanted;
    // A layer could be evicted once its experiment is over.
    if (agent && !agent.prepared?.length && Object.keys(agent.tools ?? {}).length === 0) this.latest = agent;
    const timer = setTimeout(() => this.ahead(wanted), count < this.cores ? HEAD_START_MS : LONG_RUN_MS);
    return () => clearTimeout(timer);
  }

  /** Keeps one sandbox like the last one, since the same experiment tends to come again. */
  keepOne(spec: SandboxSpec | undefined = this.latest): void {
    if (spec && !this.draining.aborted) this.backend?.warm("start", spec);
  }

  /** An idle worker keeps that one alone. */
  async rest(): Promise<void> {
    if (!this.backend) return;
    await this.backend.cool();
    if (this.draining.aborted) return;
    this.keepOne(this.latest ?? { image: await this.backend.image(), limits: DEFAULT_LIMITS });
  }
}
