import { inspect } from "node:util";
import { type Client, createClient } from "../shared/client/index.ts";
import { EMBEDDED_URL } from "../shared/protocol/embedded.ts";
import { proxiesOf } from "../worker/outbound/proxies.ts";
import type { Context } from "./context.ts";
import { hasStore, openHome } from "./embedded/home.ts";
import { Refusal } from "./failures.ts";

/** The API that a command talks to. */
export interface Service {
  client: Client;
  /** The server's address. Undefined in the embedded mode. */
  url: string | undefined;
  /** In the embedded mode, the API itself and its token. */
  embedded?: { fetch(request: Request): Promise<Response>; token: string };
}

export function isEmbedded({ env }: Context): boolean {
  return env.FAIRTRIAL_URL === undefined;
}

export function serverOf({ env }: Context, token = env.FAIRTRIAL_TOKEN): Service & { url: string } {
  const url = env.FAIRTRIAL_URL?.trim().replace(/\/+$/, "") ?? "";
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new Refusal("Set FAIRTRIAL_URL to the server's address, such as https://fairtrial.example.com.");
  }
  // A token read from a file often ends in a newline.
  const secret = token?.trim() ?? "";
  if (!/^[!-~]+$/.test(secret)) {
    throw new Refusal("Set FAIRTRIAL_TOKEN to a token of that server. `fairtrial token create` makes one.");
  }
  const { fetch } = proxiesOf(env);
  return { url, client: createClient({ url, token: secret, project: env.FAIRTRIAL_PROJECT, fetch }) };
}

/** A service whose store may still be opening. */
type Opening = Service & { ready?: Promise<unknown> };

async function embeddedService(context: Context): Promise<Opening> {
  const { openEmbeddedApi } = await import("./embedded/embedded-api.ts");
  const home = await openHome(context.home);
  const api = await openEmbeddedApi(home, {
    debug() {},
    info() {},
    error: (fields, message) => context.terminal.note(`The embedded API: ${message} ${inspect(fields)}`),
  });
  context.defer(api.close);
  const client = createClient({
    url: EMBEDDED_URL,
    token: home.token,
    project: context.env.FAIRTRIAL_PROJECT,
    fetch: (url, init) => api.fetch(new Request(url, init)),
  });
  return { client, url: undefined, embedded: { fetch: api.fetch, token: home.token }, ready: api.ready };
}

const opened = new WeakMap<Context, Promise<Opening>>();

function open(context: Context): Promise<Opening> {
  const service =
    opened.get(context) ??
    (isEmbedded(context) ? embeddedService(context) : Promise.resolve(serverOf(context)));
  opened.set(context, service);
  return service;
}

/** Opened on first use, so that a command which is refused before then leaves nothing on disk. */
export async function serviceOf(context: Context): Promise<Service> {
  const service = await open(context);
  await service.ready;
  return service;
}

/** Lets an embedded store that exists already open while the command does other work. */
export async function openServiceEarly(context: Context): Promise<void> {
  if (isEmbedded(context) && hasStore(context.home)) await open(context);
}

/** For projects and tokens, which an operator also manages from the shell that started the server. */
export async function adminClientOf(context: Context): Promise<Client> {
  const { env } = context;
  if (!isEmbedded(context)) return serverOf(context, env.FAIRTRIAL_TOKEN ?? env.FAIRTRIAL_ADMIN_TOKEN).client;
  if (env.DATABASE_URL !== undefined) {
    throw new Refusal(
      "Only `fairtrial serve` opens DATABASE_URL. Set FAIRTRIAL_URL to that server's address, or unset DATABASE_URL to use the embedded store.",
    );
  }
  return (await serviceOf(context)).client;
}

/** The id as given, or the newest experiment's. */
export async function idOrNewest(client: Client, id: string | undefined): Promise<string> {
  const found = id ?? (await client.experiments.list({ limit: 1 })).items[0]?.id;
  if (found === undefined) throw new Refusal("There is no experiment yet. Start one with `fairtrial run`.");
  return found;
}
