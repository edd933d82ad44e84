import { z } from "zod";
import { Hash } from "../../shared/hash.ts";
import { decodeBatch } from "../../shared/protocol/blob-batch.ts";
import { LIMITS } from "../../shared/protocol/limits.ts";
import { ProjectName } from "../../shared/protocol/projects.ts";
import { projectFor, SUBMITTERS } from "../access/caller.ts";
import { findBlobs, missingBlobs } from "../blobs/find-blobs.ts";
import { type Owner, saveBatch, saveStream } from "../blobs/save-blobs.ts";
import { openSlice } from "../blobs/slices.ts";
import { bytesOf, declaredLength, streamOf } from "../http/body.ts";
import { BYTES, type Call, download, type Route, route } from "../http/route.ts";
import { Problem, parseOrRefuse, tooLarge } from "../problem.ts";
import type { Services } from "../services.ts";

const ProjectQuery = z.object({ project: ProjectName.optional() });
export const SizeQuery = z.object({
  size: z.coerce.number().int().nonnegative().optional().describe("In bytes. Default: the Content-Length."),
});
export const Stored = z.object({ stored: z.int() });

export async function receiveBlob(call: Call<z.infer<typeof SizeQuery>>, owner: Owner): Promise<void> {
  const { services, request, param, query } = call;
  const hash = parseOrRefuse(Hash, param("hash"), "The blob's name");
  const size = query.size ?? declaredLength(request);
  if (size > LIMITS.blobBytes) throw tooLarge("The blob", LIMITS.blobBytes);
  await saveStream(services, owner, { hash, size }, streamOf(request, LIMITS.blobBytes));
}

export function noSuchBlob(): Problem {
  return new Problem("not_found", "This experiment has no such blob.");
}

export async function sendBlob(
  { db, blobs }: Services,
  { project, experiment }: { project: string; experiment: string },
  hash: string,
  type: string,
): Promise<Response> {
  const [blob] = await findBlobs(db, project, [parseOrRefuse(Hash, hash, "The blob's name")], experiment);
  if (!blob) throw noSuchBlob();
  const response = download(await openSlice(blobs, blob), type);
  // Without it, a stream that breaks off could pass for a whole one.
  response.headers.set("content-length", String(blob.size));
  return response;
}

export const blobRoutes: Route[] = [
  route({
    id: "findMissingBlobs",
    method: "post",
    path: "/v1/blobs/missing",
    summary: "Which of these blobs the project lacks",
    roles: SUBMITTERS,
    query: ProjectQuery,
    body: z.object({ hashes: z.array(Hash).max(LIMITS.hashesAsked) }),
    answer: z.object({ missing: z.array(Hash) }),
    handle: async ({ services, caller, query, body }) => ({
      missing: await missingBlobs(services, await projectFor(services, caller, query.project), body.hashes),
    }),
  }),
  route({
    id: "uploadBlobs",
    method: "post",
    path: "/v1/blobs",
    summary:
      "Stores small blobs: for each, its SHA-256 in hex, its length as 4 big-endian bytes, and its bytes",
    roles: SUBMITTERS,
    query: ProjectQuery,
    uploads: { [BYTES]: null },
    answer: Stored,
    async handle({ services, caller, query, request }) {
      const project = await projectFor(services, caller, query.project);
      const batch = decodeBatch(await bytesOf(request, LIMITS.batchBytes));
      if (!batch)
        throw new Problem("malformed", `The batch is cut short, or has over ${LIMITS.batchBlobs} blobs.`);
      await saveBatch(services, project, batch);
      return { stored: batch.length };
    },
  }),
  route({
    id: "uploadBlob",
    method: "put",
    path: "/v1/blobs/{hash}",
    summary: "Stores one blob, streamed, under its SHA-256",
    roles: SUBMITTERS,
    query: ProjectQuery.extend(SizeQuery.shape),
    uploads: { [BYTES]: null },
    answer: Stored,
    async handle(call) {
      await receiveBlob(call, { project: await projectFor(call.services, call.caller, call.query.project) });
      return { stored: 1 };
    },
  }),
];
