import { named, type Policy, type ProviderPolicy, SCRIPTED } from "../../shared/admission/offer.ts";
import type { Proxies } from "../outbound/proxies.ts";

export interface Provider extends ProviderPolicy {
  name: string;
  /** What `/messages`, `/chat/completions` and `/responses` are added to. */
  url: string;
  /** The family of protocols that it speaks natively. */
  protocol: "anthropic" | "openai";
  key: string | undefined;
  max_parallel: number;
  /** How long a call is tried again before the provider counts as down. */
  retry_ms: number;
  /** How long a stream may be silent. */
  stall_ms: number;
}

export const PROVIDER_DEFAULTS = {
  location: "cloud",
  protocol: "openai",
  trusted_for: [],
  key: undefined,
  max_parallel: 256,
  retry_ms: 20_000,
  stall_ms: 240_000,
} satisfies Partial<Provider>;

/** It is answered within the process, so its address is never dialled. */
export const BUILT_IN_SCRIPTED: Provider = {
  ...PROVIDER_DEFAULTS,
  name: SCRIPTED,
  url: "scripted:/v1",
  location: "local",
};

export interface Service {
  url: string;
  credential: { header: string; value: string; secret: string } | undefined;
}

export interface RegistryLogin {
  username: string;
  password: string;
}

/** What the operator gives one project, secrets included. */
export interface ProjectSettings extends Pick<Policy, "prices" | "ceilings" | "weakest_isolation"> {
  providers: Record<string, Provider>;
  services: Record<string, Service>;
  /** `private` holds the addresses and ranges that may be dialled although they are not public. */
  egress: Policy["egress"] & { private: string[] };
  /** By the registry's host. */
  registries: Record<string, RegistryLogin>;
  /** The most that this project's `prepare` results may take on one worker. */
  prepare_cache_bytes: number;
}

export interface Operator {
  labels: string[];
  proxies: Proxies;
  /** The most that downloaded blobs may take on this worker. */
  blob_cache_bytes: number;
  /** For every project that `projects` does not name. */
  defaults: ProjectSettings;
  projects: Record<string, ProjectSettings>;
}

export function settingsFor(operator: Operator, project: string): ProjectSettings {
  return named(operator.projects, project) ?? operator.defaults;
}

/** Every provider key, service secret and registry password, of all projects. */
export function secretsOf({ defaults, projects }: Operator): string[] {
  const secrets = [defaults, ...Object.values(projects)].flatMap(({ providers, services, registries }) => [
    ...Object.values(providers).map(({ key }) => key),
    ...Object.values(services).map(({ credential }) => credential?.secret),
    ...Object.values(registries).map(({ password }) => password),
  ]);
  return [...new Set(secrets)].filter((secret) => secret !== undefined);
}
