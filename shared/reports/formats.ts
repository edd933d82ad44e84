import { z } from "zod";
import type { Evidence } from "../evidence/evidence.ts";
import type { Experiment } from "../results/experiment.ts";
import type { Trial } from "../results/trial.ts";
import { excerptOf } from "./excerpt.ts";

export const ReportFormat = z.enum(["table", "markdown", "json", "junit", "csv", "html", "atif"]);
export type ReportFormat = z.infer<typeof ReportFormat>;

export interface ReportOptions {
  /** Where the web pages are served. With it, `markdown` and `junit` link to trials. */
  baseUrl?: string | undefined;
  colour?: boolean | undefined;
  /** Each trial's id and evidence, which `atif` needs. */
  evidence?: AsyncIterable<[string, Evidence]> | undefined;
}

/** Reads an experiment's trials, or one arm's, from the start: by case, arm and repetition. */
export type TrialPages = (arm?: string) => AsyncIterable<Trial[]> | Iterable<Trial[]>;

/** In pieces, since all of a report can be larger than a string or than memory. */
type Render = (experiment: Experiment, pages: TrialPages, options: ReportOptions) => AsyncGenerator<string>;

interface Report {
  mediaType: string;
  extension: string;
  render: Render;
}

/** Each renderer is loaded when it is first used. The API makes `html` from the parts of its pages. */
export const REPORT_FORMATS: Record<Exclude<ReportFormat, "html">, Report> = {
  table: {
    mediaType: "text/plain; charset=utf-8",
    extension: "txt",
    async *render(experiment, pages, options) {
      yield (await import("./table.ts")).renderTable(await excerptOf(experiment, pages), options);
    },
  },
  markdown: {
    mediaType: "text/markdown; charset=utf-8",
    extension: "md",
    async *render(experiment, pages, options) {
      yield (await import("./markdown.ts")).renderMarkdown(await excerptOf(experiment, pages), options);
    },
  },
  json: {
    mediaType: "application/json",
    extension: "json",
    async *render(experiment, pages) {
      yield* (await import("./json.ts")).renderResult(experiment, pages);
    },
  },
  junit: {
    mediaType: "application/xml",
    extension: "xml",
    async *render(experiment, pages, options) {
      yield* (await import("./junit.ts")).renderJunit(experiment, pages, options);
    },
  },
  csv: {
    mediaType: "text/csv; charset=utf-8",
    extension: "csv",
    async *render(experiment, pages) {
      yield* (await import("./csv.ts")).renderCsv(experiment, pages);
    },
  },
  atif: {
    mediaType: "application/json",
    extension: "atif.json",
    async *render(experiment, pages, options) {
      yield* (await import("./atif.ts")).renderAtif(experiment, pages, options);
    },
  },
};
