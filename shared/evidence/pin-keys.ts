import type { Agent } from "../manifest/agent.ts";

export function imagePin(image: string | undefined): string {
  return `image:${image ?? "default"}`;
}

/** For an agent whose program Fairtrial installs. */
export function versionPin({ adapter, version }: Agent): string {
  return `${adapter}:${version ?? "default"}`;
}
