import { availableParallelism, totalmem } from "node:os";
import { join as joinPath } from "node:path";
import { type Backend, SandboxError } from "../sandbox/sandbox.ts";
import type { WorkerOffer } from "../shared/admission/offer.ts";
import type { Client } from "../shared/client/index.ts";
import { BlobCache } from "./files/blob-cache.ts";
import { createGateway } from "./gateway/gateway.ts";
import type { Logger } from "./logger.ts";
import { Fitness } from "./loop/fitness.ts";
import { startHeartbeat } from "./loop/heartbeat.ts";
import { join } from "./loop/membership.ts";
import { PullLoop } from "./loop/pull-loop.ts";
import { createReporter } from "./loop/reporter.ts";
import { offerOf } from "./operator/offer.ts";
import type { Operator } from "./operator/settings.ts";
import { attempt } from "./trial/attempt.ts";
import { Memories } from "./trial/experiment-memory.ts";
import { Standby } from "./trial/standby.ts";
import type { Workshop } from "./trial/trial.ts";

export type { Logger };

/** How long an aborted worker still tries to tell the API what it spent. */
const LAST_WORDS_MS = 5000;

export interface Machine {
  name: string;
  operator: Operator;
  backend: Backend | null;
  concurrency: number;
}

export interface WorkerOptions extends Pick<Machine, "operator" | "backend"> {
  client: Client;
  offer: WorkerOffer;
  cacheFolder: string;
  log: Logger;
  /** The one experiment to serve. */
  experiment?: string;
}

export interface RunningWorker {
  /** Claims no more, and resolves when the running trials have been reported. */
  drain(): Promise<void>;
  /** Hands the running trials back, and resolves when their sandboxes are gone. */
  abort(): Promise<void>;
  /** Settles when the worker has stopped. It rejects when the API refused the worker, as for a revoked token. */
  done: Promise<void>;
}

async function probe(backend: Backend, operator: Operator): Promise<true> {
  const { probeSandbox } = await import("../sandbox/probe.ts");
  const providers = [operator.defaults, ...Object.values(operator.projects)].flatMap((each) =>
    Object.values(each.providers),
  );
  const { passed, checks } = await probeSandbox(backend, {
    secrets: providers.flatMap(({ key }) => key ?? []),
  });
  if (passed) return true;
  const failures = checks
    .filter((check) => !check.passed)
    .map(({ name, detail }) => `\n  ${name}: ${detail}`);
  throw new SandboxError(
    "engine",
    `The ${backend.isolation} sandbox failed its probe, so no trial runs in it.${failures.join("")}`,
  );
}

/** What a worker here would register. It rejects unless the sandbox passes its probe. */
export async function makeOffer({ name, operator, backend, concurrency }: Machine): Promise<WorkerOffer> {
  return offerOf(operator, {
    name,
    isolation: backend?.isolation ?? "none",
    slots: concurrency,
    resources: { memory_bytes: totalmem(), cpus: availableParallelism() },
    probe_passed: backend && backend.isolation !== "none" ? await probe(backend, operator) : null,
  });
}

export async function startWorker(options: WorkerOptions): Promise<RunningWorker> {
  const { client, operator, backend, offer, cacheFolder, log, experiment } = options;
  const membership = await join(client, { offer, experiment }, log);
  const heartbeat = startHeartbeat(client, membership, log);
  const draining = new AbortController();
  const givingUp = new AbortController();

  const background = new Set<Promise<unknown>>();
  const inBackground = (work: Promise<unknown>): void => {
    const tracked: Promise<unknown> = Promise.allSettled([work]).then(() => background.delete(tracked));
    background.add(tracked);
  };
  const standby = new Standby(backend, availableParallelism(), draining.signal);
  if (!experiment) inBackground(standby.rest());
  const workshop: Workshop = {
    operator,
    backend,
    probePassed: offer.probe_passed,
    gateway: createGateway(operator.proxies),
    leases: client.leases,
    membership,
    blobs: new BlobCache(joinPath(cacheFolder, "blobs"), operator.blob_cache_bytes),
    memories: new Memories(
      () => void (experiment ?? standby.keepOne()),
      (forgetting, idle) => inBackground(Promise.all([forgetting, idle && standby.rest()])),
    ),
    standby,
    cacheFolder,
    log,
    inBackground,
  };
  const loop = new PullLoop({
    client,
    membership,
    heartbeat,
    report: createReporter(client, membership, log, givingUp.signal),
    // With no other worker to leave the trials to, waiting for the engine would hang the run.
    fitness: backend && !experiment ? new Fitness(backend, log, draining.signal) : undefined,
    slots: offer.slots,
    attempt: (claimed) => attempt(workshop, claimed),
  });

  function handEverythingBack(): void {
    draining.abort();
    for (const held of heartbeat.held) held.end("release");
    setTimeout(() => givingUp.abort(), LAST_WORDS_MS).unref();
  }

  async function work(): Promise<void> {
    try {
      await loop.pull(draining.signal);
    } catch (error) {
      handEverythingBack();
      throw error;
    } finally {
      await loop.settle();
      await Promise.all([heartbeat.stop(), ...background]);
      workshop.memories.forgetAll();
      workshop.gateway.close();
      await Promise.all([membership.leave(), backend?.cool(), ...background]);
    }
  }

  const done = work();
  const stopped = done.catch(() => {});
  return {
    done,
    drain() {
      draining.abort();
      return stopped;
    },
    abort() {
      handEverythingBack();
      return stopped;
    },
  };
}
