import type { FrozenBlob, Overrides, Replay } from "../../shared/experiment/request.ts";
import type { Hash } from "../../shared/hash.ts";
import { planBatches } from "../../shared/protocol/blob-batch.ts";
import { LIMITS } from "../../shared/protocol/limits.ts";
import { resolverOf } from "../../shared/workloads/as-cases.ts";
import { missingBlobs } from "../blobs/find-blobs.ts";
import { discard, listAsGarbage, saveBatch, saveStream } from "../blobs/save-blobs.ts";
import { chunksOf } from "../db/database.ts";
import { atMost, collect, declaredLength, joinBytes, streamOf } from "../http/body.ts";
import { randomHex } from "../ids.ts";
import { Problem, tooLarge } from "../problem.ts";
import type { Services } from "../services.ts";
import { workloadsOf } from "../workloads/read-workloads.ts";
import { checkManifest } from "./check-manifest.ts";
import type { Staged } from "./stage-archive.ts";
import type { Submission } from "./submit.ts";

type Bytes = Uint8Array<ArrayBuffer>;
type Received = Pick<Submission, "manifest" | "upload">;

export interface Upload {
  project: string;
  request: Request;
  /** Where the experiment file is in a tar. Default: `experiment.yaml` at the top. */
  file?: string | undefined;
  overrides: Overrides;
  replay?: Replay;
}

const TAR_MAGIC = { at: 257, text: "ustar" };

/** Gives a stream's first bytes, and the whole stream. */
async function peek(stream: ReadableStream<Bytes>): Promise<{ head: Bytes; whole: ReadableStream<Bytes> }> {
  const reader = stream.getReader();
  let head: Bytes = new Uint8Array();
  while (head.length < TAR_MAGIC.at + TAR_MAGIC.text.length) {
    const { value } = await reader.read();
    if (!value) break;
    head = joinBytes([head, value]);
  }
  const whole = new ReadableStream<Bytes>({
    start: (controller) => controller.enqueue(head),
    async pull(controller) {
      const { value } = await reader.read();
      if (value) controller.enqueue(value);
      else controller.close();
    },
  });
  return { head, whole };
}

async function saveMissing(
  services: Services,
  project: string,
  blobs: Map<Hash, FrozenBlob>,
  order: Hash[],
): Promise<void> {
  const all = new Set([...order.filter((hash) => blobs.has(hash)), ...blobs.keys()]);
  for (const hashes of chunksOf([...all], LIMITS.hashesAsked)) {
    const missing = await missingBlobs(services, project, hashes);
    const { batches, large } = planBatches(
      missing.map((hash) => ({ hash, ...(blobs.get(hash) as FrozenBlob) })),
    );
    const open = (hash: Hash): ReadableStream<Uint8Array> => (blobs.get(hash) as FrozenBlob).open();
    for (const batch of batches) {
      const read = [];
      for (const { hash } of batch) read.push({ hash, bytes: await collect(open(hash)) });
      await saveBatch(services, project, read);
    }
    for (const blob of large) await saveStream(services, { project }, blob, open(blob.hash));
  }
}

async function freezeSource(
  services: Services,
  upload: Upload,
  { source, order }: Staged,
): Promise<Received> {
  const { project, file, overrides, replay } = upload;
  const { freeze } = await import("../../shared/experiment/freeze.ts");
  const { findExperiment } = await import("../../shared/experiment/files/indexed-source.ts");
  const path = file ?? (await findExperiment(source));
  const workloads = resolverOf(workloadsOf(services.db, project));
  const { manifest, blobs } = await freeze({ source, path, overrides, workloads, replay });
  return { manifest: checkManifest(manifest), upload: () => saveMissing(services, project, blobs, order) };
}

/** A manifest is JSON with a `format`, a key that no experiment file has. */
function manifestIn(bytes: Bytes): unknown {
  try {
    const value = JSON.parse(new TextDecoder().decode(bytes));
    return "format" in value ? value : undefined;
  } catch {
    return undefined;
  }
}

/** `curl -d @FILE` drops the line breaks, and YAML's own complaint about that would mislead. */
function refuseJoinedLines(request: Request, bytes: Bytes): void {
  const isForm = request.headers.get("content-type") === "application/x-www-form-urlencoded";
  if (
    !isForm ||
    bytes.includes(0x0a) ||
    bytes.includes(0x0d) ||
    /^\s*\{/.test(new TextDecoder().decode(bytes))
  )
    return;
  throw new Problem(
    "malformed",
    "The body has no line breaks. Send it with curl's --data-binary and not -d.",
  );
}

/**
 * Reads a manifest, an experiment file or a tar, gzipped or not. The bytes say which, since curl calls them all a
 * form. A tar's files last until `use` has ended.
 */
export async function receive<Answer>(
  services: Services,
  upload: Upload,
  use: (received: Received) => Promise<Answer>,
): Promise<Answer> {
  const { request, overrides } = upload;
  if (request.headers.get("content-type")?.startsWith("multipart/")) {
    throw new Problem("malformed", "Send the file itself as the body, with curl's --data-binary and not -F.");
  }
  let { head, whole } = await peek(streamOf(request, LIMITS.archiveBytes));
  if (head[0] === 0x1f && head[1] === 0x8b) {
    const unpacked = whole.pipeThrough(new DecompressionStream("gzip"));
    ({ head, whole } = await peek(atMost(unpacked, LIMITS.archiveBytes, "The unpacked body")));
  }
  if (head.length === 0) {
    throw new Problem("malformed", "The body is empty. Send an experiment file, or a tar of its folder.");
  }

  if (new TextDecoder().decode(head.subarray(TAR_MAGIC.at)).startsWith(TAR_MAGIC.text) && head.includes(0)) {
    const { stageArchive } = await import("./stage-archive.ts");
    const folder = `uploads/${randomHex(16)}/`;
    await listAsGarbage(services, folder);
    try {
      return await use(
        await freezeSource(services, upload, await stageArchive(services.blobs, folder, whole)),
      );
    } finally {
      await discard(services, folder);
    }
  }

  if (declaredLength(request) > LIMITS.manifestBytes) throw tooLarge("The body", LIMITS.manifestBytes);
  const bytes = await collect(atMost(whole, LIMITS.manifestBytes, "The body"));
  const manifest = manifestIn(bytes);
  if (manifest === undefined) {
    refuseJoinedLines(request, bytes);
    const { singleFileSource } = await import("../../shared/experiment/files/indexed-source.ts");
    const source = await singleFileSource(upload.file ?? "experiment.yaml", bytes);
    return use(await freezeSource(services, upload, { source, order: [] }));
  }
  if (Object.values(overrides).some((value) => value !== undefined)) {
    throw new Problem(
      "invalid",
      "A manifest is frozen, so the query cannot change it. Send the experiment file.",
    );
  }
  return use({ manifest: checkManifest(manifest) });
}
