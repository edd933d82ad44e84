import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import type { Box, BoxPlan, Driver, Layout } from "./driver.ts";
import { fillLayer } from "./fill-layer.ts";
import { type Guest, guestSandbox } from "./guest-sandbox.ts";
import type { LayerCache } from "./layer-cache.ts";
import { keptFolders } from "./places.ts";
import { jobScript, runJob } from "./run-job.ts";
import { type Backend, type Layer, SandboxError, type SandboxSpec } from "./sandbox.ts";
import { sizedTar } from "./sized-tar.ts";
import { guestScript, makeSnapshot, SNAPSHOT_TOOL, snapshotKey, startGuest } from "./start-guest.ts";
import { createWarmPool } from "./warm-pool.ts";

/** Making it costs about as much as this many starts save, so a first short run does without. */
export const GUESTS_BEFORE_SNAPSHOT = 6;
const GUESTS_BEFORE_RETRY = 100;

interface Launched {
  box: Box;
  plan: BoxPlan;
}

function keyOf({ image, limits, places, tools = {}, prepared = [] }: SandboxSpec): string {
  const toolIds = Object.entries(tools).map(([name, { id }]) => [name, id]);
  const layerIds = prepared.map(({ id }) => id);
  return JSON.stringify([image.id, Object.entries(limits).sort(), places ?? [], toolIds.sort(), layerIds]);
}

/** All that is the same for every back end. */
export function assembleBackend(driver: Driver, layers: LayerCache, spoolFolder: string): Backend {
  const starts = pLimit(Math.max(4, availableParallelism()));
  const launching = new Set<Promise<unknown>>();
  const boxes = new Set<Box>();
  let closed = false;

  function underWay<T>(work: Promise<T>): Promise<T> {
    launching.add(work);
    return work.finally(() => launching.delete(work));
  }

  /** The box holds its layers, from before it waits for its turn until it is gone. */
  async function launch<T>(
    spec: SandboxSpec,
    script: (layout: Layout) => string,
    finish: (launched: Launched) => Promise<T>,
    signal?: AbortSignal,
  ): Promise<T> {
    const holds: Layer[] = [];
    const release = (): Promise<unknown> => Promise.allSettled(holds.map((layer) => layer.release()));
    const stored = ({ id }: Layer): BoxPlan["prepared"][number] => {
      const hold = layers.hold(id);
      holds.push(hold);
      return hold.stored;
    };
    let box: Box | undefined;
    try {
      const plan: BoxPlan = {
        image: spec.image,
        limits: spec.limits,
        folders: keptFolders(spec.places),
        tools: Object.fromEntries(
          Object.entries(spec.tools ?? {}).map(([name, layer]) => [name, stored(layer)]),
        ),
        prepared: (spec.prepared ?? []).map(stored).reverse(),
      };
      const started = starts(async () => {
        signal?.throwIfAborted();
        if (closed) throw new SandboxError("engine", "The sandbox back end was closed.");
        box = tracked(await driver.launch(plan, script), release);
        signal?.throwIfAborted();
        return finish({ box, plan });
      });
      return await underWay(started);
    } catch (error) {
      await (box ? box.remove() : release());
      throw error;
    }
  }

  function tracked(inner: Box, release: () => Promise<unknown>): Box {
    let removal: Promise<void> | undefined;
    const box: Box = {
      ...inner,
      remove() {
        removal ??= inner
          .remove()
          .then(release)
          .then(() => void boxes.delete(box));
        return removal;
      },
    };
    boxes.add(box);
    return box;
  }

  let guestsUntilSnapshot = GUESTS_BEFORE_SNAPSHOT;
  let snapshot: Layer | undefined;
  let lookUp: Promise<void> | undefined;

  async function findSnapshot(): Promise<void> {
    snapshot = await layers.find(await snapshotKey(driver));
  }

  function launchFrom(from: Layer | undefined, spec: SandboxSpec, signal?: AbortSignal): Promise<Guest> {
    return launch(
      from ? { ...spec, tools: { ...spec.tools, [SNAPSHOT_TOOL]: from } } : spec,
      (layout) => guestScript(layout, from !== undefined),
      async (launched) => ({ ...launched, ...(await startGuest(launched.box, from !== undefined)) }),
      signal,
    );
  }

  /** A snapshot only saves time. Not every Node can make one, and none loads on another kind of processor. */
  async function launchGuest(spec: SandboxSpec, signal?: AbortSignal): Promise<Guest> {
    lookUp ??= underWay(findSnapshot()).catch(() => {});
    await lookUp;
    if (!snapshot && --guestsUntilSnapshot === 0 && !closed) {
      snapshot = await underWay(makeSnapshot(driver, layers)).catch(() => undefined);
    }
    if (!snapshot) return launchFrom(undefined, spec, signal);
    return launchFrom(snapshot, spec, signal).catch(async () => {
      const guest = await launchFrom(undefined, spec, signal);
      snapshot = undefined;
      guestsUntilSnapshot = GUESTS_BEFORE_RETRY;
      return guest;
    });
  }

  const launchBare = (spec: SandboxSpec, signal?: AbortSignal): Promise<Box> =>
    launch(spec, jobScript, async ({ box }) => box, signal);
  const guests = createWarmPool<Guest>(
    ({ link }) => link.isOpen(),
    ({ box, link }) => {
      link.close();
      return box.remove();
    },
  );
  const bare = createWarmPool<Box>(
    (box) => !box.hasEnded(),
    (box) => box.remove(),
  );
  const cool = async (): Promise<void> => void (await Promise.all([guests.empty(), bare.empty()]));

  return {
    isolation: driver.isolation,
    platform: driver.platform,
    unenforced: driver.unenforced,
    passedOver: [],
    image: driver.image,
    layer: (key, source) => layers.acquire(key, (name) => fillLayer(driver, name, source)),
    cool,

    async start(spec, signal) {
      const guest = await guests.take(keyOf(spec), () => launchGuest(spec, signal));
      const sandbox = guestSandbox(guest, driver);
      if (signal?.aborted) await sandbox.close();
      signal?.throwIfAborted();
      return sandbox;
    },

    async runOnce(spec, job) {
      const tar = await sizedTar(job, spoolFolder);
      let box: Box | undefined;
      try {
        box = await bare.take(keyOf(spec), () => launchBare(spec, job.signal));
        return await runJob(box, job, tar);
      } finally {
        const removal = box?.remove();
        // One that has ended can do no more harm, and the result need not wait for the engine to tidy up.
        if (!box?.hasEnded()) await removal;
        await tar.close();
      }
    },

    warm(use, spec, count = 1) {
      if (use === "start") guests.fill(keyOf(spec), count, () => launchGuest(spec));
      else bare.fill(keyOf(spec), count, () => launchBare(spec));
    },

    async close() {
      closed = true;
      await Promise.allSettled([cool(), ...launching]);
      await Promise.all([...boxes].map((box) => box.remove()));
      await layers.close();
    },
  };
}
