import { createHash } from "node:crypto";
import { Readable } from "node:stream";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import type { Hash } from "../../shared/hash.ts";
import { SMALL_BLOB_BYTES } from "../../shared/protocol/blob-batch.ts";
import { type Files, NO_FILES } from "../files/files.ts";
import { packFiles } from "../files/pack.ts";
import { unifiedDiff } from "../files/unified-diff.ts";
import { exportHistory } from "../verify/repository.ts";
import type { Work } from "./session.ts";
import type { Trial } from "./trial.ts";

const LARGEST_CHANGES_BYTES = 1024 ** 3;

async function storeArchive({ workshop, held, persist }: Trial, files: Files): Promise<Hash> {
  const digest = createHash("sha256");
  const head: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of packFiles({ files })) {
    digest.update(chunk);
    size += chunk.length;
    if (size <= SMALL_BLOB_BYTES) head.push(chunk);
  }
  const hash = digest.digest("hex");
  const open = (): ReadableStream<Uint8Array> =>
    Readable.toWeb(packFiles({ files })) as ReadableStream<Uint8Array>;
  const content = size <= SMALL_BLOB_BYTES ? Buffer.concat(head) : { size, open };
  await persist(() => workshop.leases.putBlob(held.key, hash, content));
  return hash;
}

/** Takes what the agent changed out of its sandbox. */
export async function exportWork(trial: Trial, sandbox: Sandbox): Promise<Work> {
  const { files, removed, archive } = await sandbox.changes(LARGEST_CHANGES_BYTES);
  const written = archive ? await trial.spool.read(archive) : NO_FILES;
  const diff = await unifiedDiff(files, await trial.readTree(trial.case.workspace), written);
  const history = await exportHistory(trial, sandbox);
  return { changes: { files, removed, archive: null, diff }, written: new Map([...written, ...history]) };
}

/** Apart from the export, so that an outage of the API is never taken for a sandbox that hangs. */
export async function storeWork(trial: Trial, { changes, written }: Work): Promise<Work> {
  return {
    changes: { ...changes, archive: written.size > 0 ? await storeArchive(trial, written) : null },
    written,
  };
}
