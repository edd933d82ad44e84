import type { Hash } from "../hash.ts";
import type { Manifest } from "../manifest/manifest.ts";
import type { CompareQuery, ExperimentQuery, Progress } from "../protocol/experiments.ts";
import { everyPage, type Page, REPORT_PAGE_ITEMS } from "../protocol/pages.ts";
import type { ReportFormat } from "../reports/formats.ts";
import type { ExperimentComparison } from "../results/comparison.ts";
import type { Experiment, Result } from "../results/experiment.ts";
import type { Trial } from "../results/trial.ts";
import type { Call, Connection } from "./connection.ts";
import { type BlobSource, type UploadOptions, uploadBlobs } from "./upload-blobs.ts";

/** A frozen experiment, and the blobs that it names. */
export interface Submission {
  manifest: Manifest;
  blobs: ReadonlyMap<Hash, BlobSource>;
}

export interface SubmitOptions extends UploadOptions {
  /** Submitting again with the same key gives the same experiment. Default: a new key. */
  idempotencyKey?: string;
}

export interface WaitOptions {
  /** Answer when the experiment ends, or after this many seconds. */
  wait?: number;
  signal?: AbortSignal;
}

export interface Experiments {
  /** Uploads the blobs that the server lacks, and queues the trials. */
  submit(submission: Submission, options?: SubmitOptions): Promise<Experiment>;
  get(id: string, options?: WaitOptions): Promise<Experiment>;
  /** Cheap enough to poll. */
  progress(id: string, options?: WaitOptions): Promise<Progress>;
  /** Waits for as long as the experiment takes. With `onProgress`, reports on it every `everyMs`. */
  wait(
    id: string,
    options?: { signal?: AbortSignal; onProgress?: (progress: Progress) => void; everyMs?: number },
  ): Promise<Experiment>;
  /** Newest first. */
  list(query?: ExperimentQuery): Promise<Page<Progress>>;
  /** The experiment with all its trials. */
  result(id: string): Promise<Result>;
  report(id: string, format: ReportFormat): Promise<string>;
  /** For a report that may be too large for a string. */
  streamReport(id: string, format: ReportFormat): Promise<ReadableStream<Uint8Array>>;
  manifest(id: string): Promise<Manifest>;
  cancel(id: string): Promise<Experiment>;
  /** Queues what is lost or unfinished again, in the same experiment. */
  resume(id: string): Promise<Experiment>;
  /** Scores the stored runs against new checks, as a new experiment. */
  rescore(id: string, submission: Submission, options?: SubmitOptions): Promise<Experiment>;
  compare(id: string, query: CompareQuery): Promise<ExperimentComparison>;
}

/** A running experiment outlasts a restart of the server, and so should the wait for it. */
const WAIT_RETRY_MS = 120_000;

export function experimentPath(id: string): string {
  return `/v1/experiments/${encodeURIComponent(id)}`;
}

export function trialPages(json: Connection["json"], id: string, arm?: string): AsyncGenerator<Trial[]> {
  return everyPage((cursor) =>
    json<Page<Trial>>({
      path: `${experimentPath(id)}/trials`,
      query: { arm, cursor, limit: REPORT_PAGE_ITEMS },
    }),
  );
}

function reportCall(id: string, format: ReportFormat): Call {
  return { path: `${experimentPath(id)}/report`, query: { format } };
}

export function experiments(connection: Connection): Experiments {
  const { json, send, project } = connection;

  async function submit(
    path: string,
    project: string | undefined,
    { manifest, blobs }: Submission,
    options: SubmitOptions = {},
  ): Promise<Experiment> {
    await uploadBlobs({ ...connection, project }, blobs, options);
    const headers = { "idempotency-key": options.idempotencyKey ?? crypto.randomUUID() };
    return json({ path, query: { project }, headers, json: manifest, signal: options.signal });
  }

  const read = <Answer>(
    path: string,
    { wait, signal }: WaitOptions = {},
    retryMs?: number,
  ): Promise<Answer> =>
    json({ path, query: { wait }, signal, retryMs, timeoutMs: ((wait ?? 0) + 120) * 1000 });
  const progress: Experiments["progress"] = (id, options) => read(`${experimentPath(id)}/progress`, options);

  return {
    submit: (submission, options) => submit("/v1/experiments", project, submission, options),
    get: (id, options) => read(experimentPath(id), options),
    progress,
    async wait(id, { signal, onProgress, everyMs = 500 } = {}) {
      const wait = onProgress ? everyMs / 1000 : 25;
      for (;;) {
        const now = await read<Progress>(`${experimentPath(id)}/progress`, { wait, signal }, WAIT_RETRY_MS);
        onProgress?.(now);
        if (now.ended_at !== null) return read(experimentPath(id), { signal }, WAIT_RETRY_MS);
      }
    },
    list: (query) => json({ path: "/v1/experiments", query: { project, ...query } }),
    async result(id) {
      const result: Result = { ...(await read<Experiment>(experimentPath(id))), trials: [] };
      for await (const page of trialPages(json, id)) result.trials.push(...page);
      return result;
    },
    streamReport: (id, format) => connection.stream(reportCall(id, format)),
    report: (id, format) =>
      send(reportCall(id, format), async (response) =>
        // text() would drop the byte order mark that a spreadsheet needs.
        new TextDecoder("utf-8", { ignoreBOM: true }).decode(await response.arrayBuffer()),
      ),
    manifest: (id) => json({ path: `${experimentPath(id)}/manifest` }),
    cancel: (id) => json({ method: "POST", path: `${experimentPath(id)}/cancel` }),
    resume: (id) => json({ method: "POST", path: `${experimentPath(id)}/resume` }),
    rescore: async (id, submission, options) =>
      submit(`${experimentPath(id)}/rescore`, (await progress(id)).project, submission, options),
    compare: (id, query) => json({ path: `${experimentPath(id)}/compare`, query }),
  };
}
