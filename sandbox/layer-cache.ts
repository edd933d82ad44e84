import { createHash, randomBytes } from "node:crypto";
import { mkdir, readdir, readFile, rename, rm, stat, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import type { Shelf, Stored } from "./driver.ts";
import { isRunning, PROCESS_TOKEN } from "./process-token.ts";
import { type Layer, type LayerKey, SandboxError } from "./sandbox.ts";

export interface LayerCache {
  /** `fill` is given the name of an empty layer. */
  acquire(key: LayerKey, fill: (name: string) => Promise<Stored>): Promise<Layer>;
  /** The layer, if the cache has it. */
  find(key: LayerKey): Promise<Layer | undefined>;
  /** A further hold on a layer that is held. */
  hold(id: string): Layer & { stored: Stored };
  close(): Promise<void>;
}

type LayerRecord = Stored & { project?: string };

const DEFAULT_CACHE_BYTES = 20 * 1024 ** 3;
/** A lock whose holder has died is taken over after this long. */
const STALE_MS = 10_000;

async function locked<T>(path: string, work: () => Promise<T>): Promise<T> {
  const { default: lockfile } = await import("proper-lockfile");
  const unlock = await lockfile.lock(path, {
    realpath: false,
    stale: STALE_MS,
    retries: { forever: true, minTimeout: 5, maxTimeout: 200 },
    // A stalled holder may then fill a layer a second time, and the spare copy is collected.
    onCompromised: () => {},
  });
  try {
    return await work();
  } finally {
    await unlock().catch(() => {});
  }
}

/**
 * Beside the shelf there is a folder with, for each layer, a record `KEY.json` whose time is its last use, and a
 * file `NAME.PROCESS.N.use` for each holder. A layer is recorded only once it is whole, and has a name that is
 * never used again.
 */
export async function openLayerCache(
  shelf: Shelf,
  cacheFolder: string,
  maxBytes: number = DEFAULT_CACHE_BYTES,
): Promise<LayerCache> {
  const folder = join(cacheFolder, "layer-records", shelf.id);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const held = new Map<string, { stored: Stored; holders: number; marker: string }>();
  const inTurn = pLimit(1);
  const exclusively = <T>(work: () => Promise<T>): Promise<T> =>
    inTurn(() => locked(join(folder, "all"), work));

  async function mark(name: string): Promise<string> {
    const marker = join(folder, `${name}.${PROCESS_TOKEN}.${randomBytes(4).toString("hex")}.use`);
    await writeFile(marker, "");
    return marker;
  }

  function hold(id: string): Layer & { stored: Stored } {
    const entry = held.get(id);
    if (!entry) throw new SandboxError("engine", "A layer was used after it had been released.");
    entry.holders++;
    let released = false;
    async function release(): Promise<void> {
      if (released || !entry) return;
      released = true;
      if (--entry.holders > 0) return;
      held.delete(id);
      await rm(entry.marker, { force: true });
    }
    return { id, stored: entry.stored, release };
  }

  /** A record that a crash cut short is as good as none. */
  function readRecord(path: string): Promise<LayerRecord | undefined> {
    return readFile(path, "utf8")
      .then(JSON.parse)
      .catch(() => undefined);
  }

  async function take(record: string): Promise<Layer | undefined> {
    const stored = await readRecord(record);
    if (!stored || !(await shelf.has(stored.name))) return undefined;
    await utimes(record, new Date(), new Date());
    if (!held.has(stored.name))
      held.set(stored.name, { stored, holders: 0, marker: await mark(stored.name) });
    return hold(stored.name);
  }

  /** Drops the records of the least recently used, and returns the layers that nothing refers to any more. */
  async function evict({ project, projectBytes = maxBytes }: LayerKey): Promise<string[]> {
    const shelved = await shelf.list();
    const files = await readdir(folder);
    const wanted = new Set<string>();
    for (const file of files.filter((name) => name.endsWith(".use"))) {
      const [name = "", token = ""] = file.split(".");
      if (isRunning(token)) wanted.add(name);
      else await rm(join(folder, file), { force: true });
    }
    const paths = files.filter((name) => name.endsWith(".json")).map((name) => join(folder, name));
    const records = await Promise.all(
      paths.map(async (path) => ({
        path,
        stored: await readRecord(path),
        usedAt: (await stat(path)).mtimeMs,
      })),
    );
    const kept = new Set(records.sort((a, b) => a.usedAt - b.usedAt).map(({ stored }) => stored));
    const all = (): LayerRecord[] => [...kept].filter((stored) => stored !== undefined);
    function shrink(layers: LayerRecord[], cap: number): void {
      let total = layers.reduce((sum, { bytes }) => sum + bytes, 0);
      for (const layer of layers.filter(({ name }) => !wanted.has(name))) {
        if (total <= cap) return;
        total -= layer.bytes;
        kept.delete(layer);
      }
    }
    shrink(
      all().filter((layer) => layer.project === project),
      projectBytes,
    );
    shrink(all(), maxBytes);
    for (const { path, stored } of records) {
      if (stored && kept.has(stored)) wanted.add(stored.name);
      else await rm(path);
    }
    return shelved.filter((name) => !wanted.has(name));
  }

  async function make(
    key: LayerKey,
    record: string,
    fill: (name: string) => Promise<Stored>,
  ): Promise<Layer> {
    const name = `fairtrial-layer-${randomBytes(12).toString("hex")}`;
    const marker = await mark(name);
    try {
      await shelf.create(name);
      const stored = await fill(name);
      await writeFile(`${marker}.new`, JSON.stringify({ ...stored, project: key.project }));
      await rename(`${marker}.new`, record);
      held.set(name, { stored, holders: 0, marker });
      return hold(name);
    } catch (error) {
      await rm(marker, { force: true });
      throw error;
    } finally {
      // What cannot be removed now is found again by the next eviction.
      await exclusively(() => evict(key))
        .then((names) => Promise.allSettled(names.map(shelf.remove)))
        .catch(() => {});
    }
  }

  function recordOf({ project, key }: LayerKey): string {
    const hash = createHash("sha256").update(JSON.stringify([project ?? null, key]));
    return join(folder, `${hash.digest("hex")}.json`);
  }

  const find: LayerCache["find"] = (key) => exclusively(() => take(recordOf(key)));

  return {
    hold,
    find,
    async acquire(key, fill) {
      const record = recordOf(key);
      return (await find(key)) ?? locked(record, async () => (await find(key)) ?? make(key, record, fill));
    },
    async close() {
      await Promise.all([...held.values()].map(({ marker }) => rm(marker, { force: true })));
      held.clear();
    },
  };
}
