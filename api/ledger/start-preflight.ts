import { and, eq } from "drizzle-orm";
import { planReplay } from "../../shared/ledger/plan-replay.ts";
import type { Preflight, Proposal } from "../../shared/ledger/proposal.ts";
import { type Database, lockName } from "../db/database.ts";
import { preflights } from "../db/tables/replay.ts";
import { Problem } from "../problem.ts";
import type { Services } from "../services.ts";
import { receive, type Upload } from "../submission/receive.ts";
import { submit } from "../submission/submit.ts";
import { workloadsOf } from "../workloads/read-workloads.ts";
import { checkPreflight } from "./check-preflight.ts";

const MOST_PREFLIGHTS = 20;
const DEFAULT_CAP_USD = 25;

type Start = Pick<Preflight, "outcome" | "reason" | "experiment" | "workload" | "queries">;

/** Every run stays on record, so that trying until it passes shows. A note that nothing ran is replaced. */
async function record({ now }: Services, tx: Database, proposal: string, start: Start): Promise<void> {
  const own = eq(preflights.proposal, proposal);
  await lockName(tx, `proposal ${proposal}`);
  await tx.delete(preflights).where(and(own, eq(preflights.outcome, "not_run")));
  if ((await tx.$count(preflights, own)) >= MOST_PREFLIGHTS) {
    throw new Problem("conflict", `This proposal has had ${MOST_PREFLIGHTS} pre-flights. Add a new one.`);
  }
  const at = new Date(now()).toISOString();
  const body = { ...start, runs: 0, baseline: null, value: null, comparison: null, scripted: false, at };
  await tx
    .insert(preflights)
    .values({ proposal, experiment: start.experiment, outcome: start.outcome, body });
}

/** Queues the replay and gives its experiment, or records why none can run. Only a replay needs the request's body. */
export async function startPreflight(
  services: Services,
  proposal: Proposal,
  upload: Pick<Upload, "request" | "file">,
  idempotencyKey: string | undefined,
): Promise<string | null> {
  const { db } = services;
  const { id, project, status, live } = proposal;
  if (live)
    throw new Problem("conflict", `The live value has marked this proposal ${status}. Add a new one.`);
  const replay = await planReplay(proposal, workloadsOf(db, project));
  if (typeof replay === "string") {
    const start = {
      outcome: "not_run",
      reason: replay,
      experiment: null,
      workload: null,
      queries: 0,
    } as const;
    await db.transaction((tx) => record(services, tx, id, start));
    return null;
  }
  const { workload, cases } = replay;
  const { row } = await receive(services, { ...upload, project, overrides: {}, replay }, (received) => {
    checkPreflight(received.manifest, replay);
    const running = { outcome: "running", reason: "", workload, queries: cases.length } as const;
    return submit(services, {
      ...{ project, idempotencyKey, ...received },
      defaultCapUsd: DEFAULT_CAP_USD,
      alongside: (tx, experiment) => record(services, tx, id, { ...running, experiment }),
    });
  });
  return row.id;
}
