import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { type AppOptions, createApp } from "../../api/app.ts";
import type { Database } from "../../api/db/database.ts";
import { serve } from "../../api/entries/node.ts";
import { folderStore } from "../../api/stores/folder.ts";
import { pgliteDatabase } from "../../api/stores/pglite.ts";
import { postgresDatabase } from "../../api/stores/postgres.ts";
import { startDatabase } from "../../cli/embedded/start-database.ts";
import type { WorkerOffer } from "../../shared/admission/offer.ts";
import { type Client, createClient } from "../../shared/client/index.ts";
import type { Measurement } from "../../shared/evidence/measurement.ts";
import type { AttemptReport, Lease } from "../../shared/protocol/leases.ts";
import type { ProjectSettings, Role } from "../../shared/protocol/projects.ts";
import { startProcess } from "../support/processes.ts";
import {
  denoPath,
  freePort,
  freshBucket,
  freshDatabase,
  onCleanUp,
  repositoryRoot,
  scratchFolder,
} from "../support/services.ts";
import { measured, offer } from "./samples.ts";

export const ADMIN_TOKEN = "dummy-admin-token";

export interface Server {
  url: string;
  fetch(url: string, init?: RequestInit): Promise<Response>;
}

export function clientOf({ url, fetch }: Server, token = ADMIN_TOKEN): Client {
  return createClient({ url, fetch, token, retryMs: 0 });
}

export async function onPglite(): Promise<Database> {
  const pglite = startDatabase(join(scratchFolder(), "database"));
  onCleanUp(() => pglite.close());
  return pgliteDatabase(pglite);
}

export async function onPostgres(url?: string): Promise<Database> {
  const { db, close } = await postgresDatabase(url ?? (await freshDatabase()));
  onCleanUp(close);
  return db;
}

/** The app in this process, with a clock that only `skip` moves. */
export function inProcess(db: Database, options: Partial<AppOptions> = {}) {
  let time = Date.UTC(2027, 0, 1, 12);
  const folder = scratchFolder();
  const log = {
    debug() {},
    info() {},
    error: console.error,
  };
  const app = createApp({
    db,
    blobs: folderStore(folder),
    adminToken: ADMIN_TOKEN,
    now: () => time,
    log,
    rateLimit: null,
    // Otherwise each jump of the clock would look like an outage.
    graceMs: 0,
    ...options,
  });
  const fetch = (url: string, init?: RequestInit) => app.fetch(new Request(url, init));
  const skip = (ms: number) => {
    time += ms;
  };
  return { url: "http://api.test", fetch, db, folder, skip };
}

export async function servedFromPglite(folder = scratchFolder()): Promise<Server> {
  const env = { FAIRTRIAL_ADMIN_TOKEN: ADMIN_TOKEN, FAIRTRIAL_LOG_LEVEL: "error" };
  const { url, close } = await serve({
    env,
    port: 0,
    host: "127.0.0.1",
    fallback: { database: onPglite, folder },
  });
  onCleanUp(close);
  return { url, fetch };
}

/** The built product, as a process of its own on Postgres and S3. */
export async function servedBy(
  runtime: "node" | "deno",
  databaseUrl: string,
  bucket?: Record<string, string>,
): Promise<Server> {
  const port = String(await freePort());
  const env = {
    ...(bucket ?? (await freshBucket()).env),
    ...{
      DATABASE_URL: databaseUrl,
      FAIRTRIAL_ADMIN_TOKEN: ADMIN_TOKEN,
      PORT: port,
      DENO_NO_UPDATE_CHECK: "1",
    },
  };
  const dist = join(repositoryRoot, "dist");
  const server =
    runtime === "deno"
      ? startProcess(denoPath, ["run", "-A", join(dist, "deno.js")], { env })
      : startProcess(
          process.execPath,
          [join(dist, "fairtrial.js"), "serve", "--host", "127.0.0.1", "--port", port],
          { env },
        );
  const url = `http://127.0.0.1:${port}`;
  await server.waitUntil("the API", () =>
    fetch(`${url}/readyz`).then(
      ({ ok }) => ok,
      () => false,
    ),
  );
  return { url, fetch };
}

type Outcome = (lease: Lease) => Partial<Measurement>;

/** Speaks the workers' protocol, and measures whatever a test says. */
export async function simulatedWorker(client: Client, extra: Partial<WorkerOffer> = {}, experiment?: string) {
  const { id } = await client.workers.register({ offer: offer(extra), experiment });
  const claim = async (count = 256, wait_ms = 0) =>
    (await client.leases.claim({ worker: id, count, wait_ms })).leases;
  const report = async (...reports: AttemptReport[]) =>
    (await client.leases.report({ worker: id, reports })).reports.map(({ accepted }) => accepted);
  return {
    id,
    leases: client.leases,
    claim,
    report,
    async claimOne() {
      const [lease] = await claim(1);
      if (!lease) throw new Error("There was nothing to claim.");
      return lease;
    },
    async beat(lease: Lease, spent_usd = 0, wants_more = false) {
      const leases = [{ id: lease.id, token: lease.token, spent_usd, wants_more }];
      return (await client.leases.heartbeat({ worker: id, leases })).leases[0];
    },
    /** Runs all that it can claim, and returns the leases in order. */
    async drain(outcome: Outcome = () => ({}), count = 256) {
      const all: Lease[] = [];
      for (let leases = await claim(count); leases.length > 0; leases = await claim(count)) {
        await report(...leases.map((lease) => measured(lease, outcome(lease))));
        all.push(...leases);
      }
      return all;
    },
  };
}

/** A new project, with a client that submits to it and a worker that serves it alone. */
export async function newTeam(server: Server, settings: Partial<ProjectSettings> = {}) {
  const admin = clientOf(server);
  const project = `team-${randomUUID().slice(0, 8)}`;
  await admin.projects.set(project, settings);
  const tokenFor = async (role: Role) => (await admin.tokens.create({ project, role })).token;
  const token = await tokenFor("submit");
  const workerClient = clientOf(server, await tokenFor("worker"));
  const client = clientOf(server, token);
  return {
    ...{
      admin,
      project,
      tokenFor,
      workerClient,
      client,
      experiments: client.experiments,
      trials: client.trials,
    },
    worker: await simulatedWorker(workerClient),
    /** As curl would. */
    request: (path: string, init: RequestInit = {}) =>
      server.fetch(server.url + path, {
        ...init,
        headers: { authorization: `Bearer ${token}`, ...init.headers },
      }),
  };
}
