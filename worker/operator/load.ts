import { readFile } from "node:fs/promises";
import { named } from "../../shared/admission/offer.ts";
import { validate } from "../../shared/experiment/reading/document.ts";
import { Place, type Placed } from "../../shared/experiment/reading/place.ts";
import { decodeText } from "../../shared/experiment/reading/text.ts";
import { parseYaml } from "../../shared/experiment/reading/yaml.ts";
import type { Isolation } from "../../shared/isolation.ts";
import { serviceVariable } from "../gateway/egress/services.ts";
import { messageOf } from "../logger.ts";
import { proxiesOf } from "../outbound/proxies.ts";
import { OperatorFile, type Section, type ServiceEntry } from "./file-schema.ts";
import { builtInProviders, resolveProvider } from "./providers.ts";
import { type Environment, requireSecret } from "./secret-reader.ts";
import type { Operator, ProjectSettings, Service } from "./settings.ts";

const GIB = 2 ** 30;

export interface Mode {
  /** The user is the operator, so what the file leaves unsaid is theirs to choose in the experiment. */
  embedded: boolean;
  /** From the command line. The file's own `weakest_isolation` comes first. */
  weakestIsolation?: Isolation;
}

async function readOperatorFile(path: string | undefined): Promise<Placed<OperatorFile>> {
  if (!path) return { value: {}, place: new Place("environment") };
  const bytes = await readFile(path).catch((error) => {
    throw new Place(path).error(
      `the operator's file cannot be read (${messageOf(error)})`,
      "Correct FAIRTRIAL_CONFIG, or unset it.",
    );
  });
  const { value, place } = parseYaml(decodeText(bytes, path), path);
  return validate({ value: value ?? {}, place }, OperatorFile);
}

function resolveService(name: string, entry: ServiceEntry, env: Environment, place: Place): Service {
  if (/^(OPENAI|ANTHROPIC)_BASE_URL$/.test(serviceVariable(name))) {
    throw place.error(
      `${serviceVariable(name)} is the gateway's own variable`,
      "Give the service another name.",
    );
  }
  if (!entry.secret_env && !entry.secret_file) return { url: entry.url, credential: undefined };
  const given = requireSecret("secret", entry, env, place);
  const header = entry.header.toLowerCase();
  // In `Bearer abc`, what must never come back is `abc`.
  const secret = given.replace(/^(Bearer|Basic|Token) +/i, "");
  const prefix = entry.prefix ?? (header === "authorization" && !given.includes(" ") ? "Bearer " : "");
  return { url: entry.url, credential: { header, value: prefix + given, secret } };
}

/** Resolves each entry and lays it over `base` by name. A null entry takes that name away. */
function layOver<Entry, T>(
  base: Record<string, T>,
  entries: Record<string, Entry | null> | undefined,
  resolve: (name: string, entry: Entry) => T,
): Record<string, T> {
  const result = { ...base };
  for (const [name, entry] of Object.entries(entries ?? {})) {
    if (entry === null) delete result[name];
    else result[name] = resolve(name, entry);
  }
  return result;
}

function applySection(
  base: ProjectSettings,
  section: Section,
  env: Environment,
  place: Place,
): ProjectSettings {
  const { memory, disk, timeout, ...counts } = section.ceilings ?? {};
  return {
    providers: layOver(base.providers, section.providers, (name, entry) =>
      resolveProvider(name, entry, named(base.providers, name), env, place.at("providers", name)),
    ),
    services: layOver(base.services, section.services, (name, entry) =>
      resolveService(name, entry, env, place.at("services", name)),
    ),
    registries: layOver(base.registries, section.registries, (host, entry) => ({
      username: entry.username,
      password: requireSecret("password", entry, env, place.at("registries", host)),
    })),
    egress: { ...base.egress, ...section.egress },
    ceilings: {
      ...base.ceilings,
      ...counts,
      memory_bytes: memory ?? base.ceilings.memory_bytes,
      disk_bytes: disk ?? base.ceilings.disk_bytes,
      timeout_ms: timeout ?? base.ceilings.timeout_ms,
    },
    prices: { ...base.prices, ...section.prices },
    weakest_isolation: section.weakest_isolation ?? base.weakest_isolation,
    prepare_cache_bytes: section.prepare_cache ?? base.prepare_cache_bytes,
  };
}

/** Reads the file that FAIRTRIAL_CONFIG names, over the default providers. Throws an `InputError`. */
export async function loadOperator(
  env: Environment,
  { embedded, weakestIsolation }: Mode,
): Promise<Operator> {
  const { value: file, place } = await readOperatorFile(env.FAIRTRIAL_CONFIG);
  const builtIn: ProjectSettings = {
    providers: builtInProviders(env),
    services: {},
    registries: {},
    egress: { allow: embedded ? ["*:*", "provider:*"] : [], prepare: [embedded ? "*:*" : "*"], private: [] },
    ceilings: {},
    prices: {},
    weakest_isolation: weakestIsolation ?? (embedded ? "namespace" : "gvisor"),
    prepare_cache_bytes: 20 * GIB,
  };
  const defaults = applySection(builtIn, file, env, place);
  const projects = Object.entries(file.projects ?? {}).map(([name, section]) => [
    name,
    applySection(defaults, section, env, place.at("projects", name)),
  ]);
  return {
    labels: file.labels ?? [],
    proxies: proxiesOf(env),
    blob_cache_bytes: file.blob_cache ?? 20 * GIB,
    defaults,
    projects: Object.fromEntries(projects),
  };
}
