import { eq, sql } from "drizzle-orm";
import { type Hash, hashBytes } from "../../shared/hash.ts";
import type { BlobRef, SmallBlob } from "../../shared/protocol/blob-batch.ts";
import { instant, json, rows } from "../db/database.ts";
import { garbage } from "../db/tables/blobs.ts";
import { watched } from "../http/body.ts";
import { randomHex } from "../ids.ts";
import { Problem } from "../problem.ts";
import type { Services } from "../services.ts";
import { putPack } from "./slices.ts";
import type { Slice } from "./store.ts";

/** How long an upload may take, and how long a blob that nothing uses is kept. */
export const GRACE_MS = 24 * 3600_000;

export async function listAsGarbage({ db, now }: Services, prefix: string): Promise<void> {
  await db.insert(garbage).values({ prefix, due_at: new Date(now() + GRACE_MS) });
}

/** If the store is down, the entry stays for the sweep. */
export async function discard({ db, blobs, log }: Services, prefix: string): Promise<void> {
  try {
    if (await blobs.remove(prefix)) await db.delete(garbage).where(eq(garbage.prefix, prefix));
  } catch (err) {
    log.error({ err, prefix }, "could not remove an upload");
  }
}

function checkHash(claimed: string, actual: Hash): void {
  if (claimed === actual) return;
  throw new Problem(
    "invalid",
    `A blob that was sent as ${claimed} has the SHA-256 ${actual}. If the file changed meanwhile, submit again.`,
  );
}

/** The experiment, if there is one, holds the blobs from the start. */
export interface Owner {
  project: string;
  experiment?: string;
}

/** Each upload gets an object of its own, so a bad one can never replace a good blob. */
async function save(
  services: Services,
  { project, experiment }: Owner,
  write: (key: string) => Promise<(Slice & BlobRef)[]>,
): Promise<void> {
  const key = `blobs/${randomHex(16)}`;
  await listAsGarbage(services, key);
  const written = await write(key).catch(async (error: unknown) => {
    await discard(services, key);
    throw error;
  });
  const kept = await rows(
    services.db,
    sql`with saved as (
          insert into blobs (project, hash, key, start, size, idle_since)
          select ${project}, hash, key, start, size, ${instant(services.now())}
          from json_to_recordset(${json(written)}) as given (hash text, key text, start bigint, size bigint)
          order by hash
          on conflict (hash, project) do update set idle_since = excluded.idle_since
          returning key, hash
        ), held as (
          insert into blob_uses (holder, project, hash)
          select holder, ${project}, hash from saved, cast(${experiment ?? null} as text) holder where holder is not null
          on conflict do nothing
        )
        delete from garbage where prefix = ${key} and prefix in (select key from saved) returning 1`,
  );
  if (kept.length === 0) await discard(services, key);
}

export async function saveBatch(services: Services, project: string, batch: SmallBlob[]): Promise<void> {
  await Promise.all(batch.map(async ({ hash, bytes }) => checkHash(hash, await hashBytes(bytes))));
  const distinct = new Map(batch.map(({ hash, bytes }) => [hash, bytes]));
  const hashes = [...distinct.keys()];
  if (hashes.length === 0) return;
  await save(services, { project }, async (key) => {
    const slices = await putPack(services.blobs, key, [...distinct.values()]);
    return slices.map((slice, at) => ({ ...slice, hash: hashes[at] as Hash }));
  });
}

export function saveStream(
  services: Services,
  owner: Owner,
  { hash, size }: BlobRef,
  body: ReadableStream<Uint8Array>,
): Promise<void> {
  const exact = watched(body, (bytes, done) => {
    if (bytes > size || (done && bytes < size)) {
      throw new Problem("invalid", `The blob ${hash} does not have the ${size} bytes that its size states.`);
    }
  });
  return save(services, owner, async (key) => {
    checkHash(hash, await services.blobs.putStream(key, exact, size));
    return [{ hash, key, start: 0, size }];
  });
}
