import { z } from "zod";
import { AgentRun } from "../../shared/evidence/evidence.ts";
import { Pins } from "../../shared/evidence/measurement.ts";
import { Hash } from "../../shared/hash.ts";
import { encodeBatch } from "../../shared/protocol/blob-batch.ts";
import { LEASE_HEADER } from "../../shared/protocol/leases.ts";
import { LIMITS } from "../../shared/protocol/limits.ts";
import { WORKERS } from "../access/caller.ts";
import { findBlobs } from "../blobs/find-blobs.ts";
import { readSlices } from "../blobs/slices.ts";
import { BYTES, type Call, download, type Route, route } from "../http/route.ts";
import { tooLarge } from "../problem.ts";
import { getCheckpoint, putCheckpoint } from "../queue/checkpoints.ts";
import { type KnownLease, liveLease } from "../queue/find-leases.ts";
import { pin } from "../queue/pins.ts";
import { noSuchBlob, receiveBlob, SizeQuery, Stored, sendBlob } from "./blobs.ts";

const UNDER_LEASE = { roles: WORKERS, headers: { [LEASE_HEADER]: "The lease's token." } };

function leaseOf({ services, caller, param, request }: Call): Promise<KnownLease> {
  return liveLease(services, caller, { id: param("lease"), token: request.headers.get(LEASE_HEADER) ?? "" });
}

/** What a worker may do while it holds one lease. */
export const leaseRoutes: Route[] = [
  route({
    ...UNDER_LEASE,
    id: "pin",
    method: "post",
    path: "/v1/leases/{lease}/pins",
    summary: "Pins what is not pinned yet, and returns all of the experiment's pins",
    body: Pins,
    answer: Pins,
    handle: async (call) => pin(call.services, await leaseOf(call), call.body),
  }),
  route({
    ...UNDER_LEASE,
    id: "putCheckpoint",
    method: "put",
    path: "/v1/leases/{lease}/checkpoint",
    summary: "Commits the agent's run, so that no later attempt repeats it",
    body: AgentRun,
    bodyLimit: LIMITS.evidenceBytes,
    answer: Stored,
    async handle(call) {
      await putCheckpoint(call.services, await leaseOf(call), call.body);
      return { stored: 1 };
    },
  }),
  route({
    ...UNDER_LEASE,
    id: "getCheckpoint",
    method: "get",
    path: "/v1/leases/{lease}/checkpoint",
    summary: "The run that an earlier attempt committed",
    answer: AgentRun,
    handle: async (call) => getCheckpoint(call.services, await leaseOf(call)),
  }),
  route({
    ...UNDER_LEASE,
    id: "putLeaseBlob",
    method: "put",
    path: "/v1/leases/{lease}/blobs/{hash}",
    summary: "Stores a blob that the trial made",
    query: SizeQuery,
    uploads: { [BYTES]: null },
    answer: Stored,
    async handle(call) {
      await receiveBlob(call, await leaseOf(call));
      return { stored: 1 };
    },
  }),
  route({
    ...UNDER_LEASE,
    id: "getLeaseBlob",
    method: "get",
    path: "/v1/leases/{lease}/blobs/{hash}",
    summary: "One of the experiment's blobs, streamed",
    downloads: [BYTES],
    handle: async (call) => sendBlob(call.services, await leaseOf(call), call.param("hash"), BYTES),
  }),
  route({
    ...UNDER_LEASE,
    id: "getLeaseBlobs",
    method: "post",
    path: "/v1/leases/{lease}/blobs",
    summary: "Small blobs of the experiment, framed as for an upload",
    body: z.object({ hashes: z.array(Hash).max(LIMITS.batchBlobs) }),
    downloads: [BYTES],
    async handle(call) {
      const { project, experiment } = await leaseOf(call);
      const hashes = [...new Set(call.body.hashes)];
      const found = await findBlobs(call.services.db, project, hashes, experiment);
      if (found.length < hashes.length) throw noSuchBlob();
      if (found.reduce((sum, { size }) => sum + size, 0) > LIMITS.batchBytes) {
        throw tooLarge("The batch", LIMITS.batchBytes);
      }
      return download(encodeBatch(await readSlices(call.services.blobs, found)), BYTES);
    },
  }),
];
