import { z } from "zod";
import { Manifest } from "../../shared/manifest/manifest.ts";
import { EMBEDDED_URL } from "../../shared/protocol/embedded.ts";
import { CompareQuery, ExperimentQuery, Progress } from "../../shared/protocol/experiments.ts";
import { LIMITS } from "../../shared/protocol/limits.ts";
import { pageOf } from "../../shared/protocol/pages.ts";
import { REPORT_FORMATS, ReportFormat } from "../../shared/reports/formats.ts";
import { ExperimentComparison } from "../../shared/results/comparison.ts";
import { Experiment, Result } from "../../shared/results/experiment.ts";
import { READERS, SUBMITTERS } from "../access/caller.ts";
import type { ExperimentRow } from "../db/tables/experiments.ts";
import { downloadPieces } from "../http/pieces.ts";
import { type Call, download, type Route, route } from "../http/route.ts";
import { endExperiment } from "../lifecycle/finish.ts";
import { resume } from "../lifecycle/resume.ts";
import {
  awaitExperiment,
  compareExperiments,
  experimentOf,
  findExperiment,
  listExperiments,
  progressOf,
} from "../reads/experiments.ts";
import { loadManifest } from "../reads/run.ts";
import { allEvidence, trialPages } from "../reads/trials.ts";

const WaitQuery = z.object({
  wait: z
    .string()
    .regex(/^\d+(\.\d+)?(ms|s|m|h)?$/, "must be a number of seconds, or a duration such as 10m")
    .optional()
    .describe("Answer when the experiment ends, or after this many seconds."),
});

const HTML = "text/html; charset=utf-8";
const UNIT_MS: Record<string, number> = { ms: 1, m: 60_000, h: 3_600_000 };

/** The experiment that a route's path names. */
export function named({ services, caller, param }: Call): Promise<ExperimentRow> {
  return findExperiment(services, caller, param("id"));
}

function awaited({
  services,
  caller,
  param,
  query,
  request,
}: Call<z.infer<typeof WaitQuery>>): Promise<ExperimentRow> {
  const { wait = "0" } = query;
  const ms = Number.parseFloat(wait) * (UNIT_MS[wait.replace(/[\d.]/g, "")] ?? 1000);
  return awaitExperiment(
    services,
    caller,
    param("id"),
    Math.min(ms, LIMITS.waitSeconds * 1000),
    request.signal,
  );
}

export const experimentRoutes: Route[] = [
  route({
    id: "listExperiments",
    method: "get",
    path: "/v1/experiments",
    summary: "Lists experiments, newest first",
    roles: READERS,
    query: ExperimentQuery,
    answer: pageOf(Progress),
    handle: ({ services, caller, query }) => listExperiments(services, caller, query),
  }),
  route({
    id: "getExperiment",
    method: "get",
    path: "/v1/experiments/{id}",
    summary: "An experiment's verdict, arms and comparisons",
    roles: READERS,
    query: WaitQuery,
    answer: Experiment,
    handle: async (call) => experimentOf(call.services, await awaited(call)),
  }),
  route({
    id: "getProgress",
    method: "get",
    path: "/v1/experiments/{id}/progress",
    summary: "An experiment's state and counts, which are cheap to poll",
    roles: READERS,
    query: WaitQuery,
    answer: Progress,
    handle: async (call) => progressOf(call.services, await awaited(call)),
  }),
  route({
    id: "getReport",
    method: "get",
    path: "/v1/experiments/{id}/report",
    summary: "The result with all its trials, as JSON or rendered",
    roles: READERS,
    query: WaitQuery.extend({ format: ReportFormat.default("json") }),
    answer: Result,
    downloads: [HTML, ...Object.values(REPORT_FORMATS).map(({ mediaType }) => mediaType)],
    async handle(call) {
      const { services, request, query } = call;
      const row = await awaited(call);
      if (query.format === "html") {
        const { htmlReport } = await import("../pages/report/html-report.tsx");
        return download(await htmlReport(services, row), HTML, `${row.id}.html`);
      }
      const { render, mediaType, extension } = REPORT_FORMATS[query.format];
      const { origin } = new URL(request.url);
      const pieces = render(await experimentOf(services, row), trialPages(services, row), {
        baseUrl: services.publicUrl ?? (origin === EMBEDDED_URL ? undefined : origin),
        evidence: allEvidence(services, row),
      });
      return downloadPieces(services, pieces, mediaType, `${row.id}.${extension}`);
    },
  }),
  route({
    id: "getManifest",
    method: "get",
    path: "/v1/experiments/{id}/manifest",
    summary: "The frozen experiment",
    roles: READERS,
    answer: Manifest,
    handle: async (call) => loadManifest(call.services, (await named(call)).id),
  }),
  route({
    id: "compareExperiments",
    method: "get",
    path: "/v1/experiments/{id}/compare",
    summary: "Compares an experiment with another, on the cases that they share",
    roles: READERS,
    query: CompareQuery,
    answer: ExperimentComparison,
    handle: ({ services, caller, param, query }) => compareExperiments(services, caller, param("id"), query),
  }),
  route({
    id: "cancelExperiment",
    method: "post",
    path: "/v1/experiments/{id}/cancel",
    summary: "Skips what has not run, and decides on the rest",
    roles: SUBMITTERS,
    answer: Experiment,
    async handle(call) {
      const ending = { kind: "cancelled", cause: "cancelled on request" } as const;
      return experimentOf(call.services, await endExperiment(call.services, (await named(call)).id, ending));
    },
  }),
  route({
    id: "resumeExperiment",
    method: "post",
    path: "/v1/experiments/{id}/resume",
    summary: "Queues the lost and unfinished trials again",
    roles: SUBMITTERS,
    answer: Experiment,
    handle: async (call) => experimentOf(call.services, await resume(call.services, (await named(call)).id)),
  }),
];
