import { asOfPreflight } from "../../shared/ledger/as-of-preflight.ts";
import { LiveRequest, Proposal, ProposalQuery, ProposalRequest } from "../../shared/ledger/proposal.ts";
import { pageOf } from "../../shared/protocol/pages.ts";
import { projectFor, READERS, SUBMITTERS } from "../access/caller.ts";
import { type Call, type Route, route } from "../http/route.ts";
import { findProposal, listProposals } from "../ledger/read-proposals.ts";
import { startPreflight } from "../ledger/start-preflight.ts";
import { addProposal, recordLive } from "../ledger/write-proposals.ts";
import { idempotencyKeyOf, SubmitQuery, UPLOADS } from "./submissions.ts";

const ONCE = { "Idempotency-Key": "Sending it again adds nothing." };

function named({ services, caller, param }: Call): Promise<Proposal> {
  return findProposal(services, caller, param("proposal"));
}

export const proposalRoutes: Route[] = [
  route({
    id: "addProposal",
    method: "post",
    path: "/v1/proposals",
    summary: "Adds a proposal to the ledger",
    roles: SUBMITTERS,
    query: SubmitQuery.pick({ project: true }),
    headers: ONCE,
    body: ProposalRequest,
    status: 201,
    answer: Proposal,
    async handle({ services, caller, request, query, body }) {
      const project = await projectFor(services, caller, query.project);
      return findProposal(
        services,
        caller,
        await addProposal(services, project, body, idempotencyKeyOf(request)),
      );
    },
  }),
  route({
    id: "listProposals",
    method: "get",
    path: "/v1/proposals",
    summary: "The ledger, newest first",
    roles: READERS,
    query: ProposalQuery,
    answer: pageOf(Proposal),
    handle: ({ services, caller, query }) => listProposals(services, caller, query),
  }),
  route({
    id: "getProposal",
    method: "get",
    path: "/v1/proposals/{proposal}",
    summary: "A proposal, with its pre-flights and its live value",
    roles: READERS,
    answer: Proposal,
    handle: named,
  }),
  route({
    id: "startPreflight",
    method: "post",
    path: "/v1/proposals/{proposal}/preflight",
    summary: "Replays the workload on the agent of an experiment file or a tar, or records why it cannot",
    roles: SUBMITTERS,
    query: SubmitQuery.pick({ file: true }),
    headers: ONCE,
    uploads: UPLOADS,
    answer: Proposal,
    async handle(call) {
      const { services, request, query } = call;
      const experiment = await startPreflight(
        services,
        await named(call),
        { request, file: query.file },
        idempotencyKeyOf(request),
      );
      return asOfPreflight(await named(call), experiment);
    },
  }),
  route({
    id: "recordLiveValue",
    method: "post",
    path: "/v1/proposals/{proposal}/live",
    summary: "Records the live value, which marks the proposal kept or discarded",
    roles: SUBMITTERS,
    body: LiveRequest,
    answer: Proposal,
    async handle(call) {
      await recordLive(call.services, await named(call), call.body);
      return named(call);
    },
  }),
];
