import type Docker from "dockerode";
import { TEMP, USER_ID } from "../places.ts";
import type { Limit, Limits } from "../sandbox.ts";
import type { EngineInfo } from "./connect.ts";

/** The host threads and helper processes of gVisor itself, which count against the container's limit. */
export const GVISOR_THREADS = 128;

/**
 * For a runtime that ignores the filter. The engine's own is long, and each of gVisor's processes reads it. This one
 * allows nothing, so no sandbox would start if the runtime ever applied it.
 */
export const REFUSING_FILTER = 'seccomp={"defaultAction":"SCMP_ACT_ERRNO"}';

export function unenforcedBy(info: EngineInfo): Limit[] {
  const enforced = { memory_bytes: info.MemoryLimit, cpus: info.CpuCfsQuota, processes: info.PidsLimit };
  return (["memory_bytes", "cpus", "processes"] as const).filter((limit) => !enforced[limit]);
}

export function volume(name: string, target: string, writable = false): Docker.MountSettings {
  // Without NoCopy, an empty volume takes on the image's files at that path, and their owner.
  const options = { NoCopy: !writable } as Docker.MountSettings["VolumeOptions"];
  return { Type: "volume", Source: name, Target: target, ReadOnly: !writable, VolumeOptions: options };
}

/** Nothing can be written but `writable`, /tmp and /dev/shm, and each of those has a size. */
export function confinement(info: EngineInfo, limits: Limits, writable: string[]): Docker.HostConfig {
  const unenforced = unenforcedBy(info);
  const enforce = (limit: Limit, value: number): number | undefined =>
    unenforced.includes(limit) ? undefined : value;
  const sized = `rw,exec,size=${limits.disk_bytes}`;
  return {
    NetworkMode: "none",
    ReadonlyRootfs: true,
    CapDrop: ["ALL"],
    SecurityOpt: ["no-new-privileges"],
    IpcMode: "private",
    Memory: enforce("memory_bytes", limits.memory_bytes),
    MemorySwap: enforce("memory_bytes", limits.memory_bytes),
    NanoCpus: enforce("cpus", Math.round(Math.min(limits.cpus, info.NCPU) * 1e9)),
    PidsLimit: enforce("processes", limits.processes),
    ShmSize: limits.disk_bytes,
    Ulimits: [{ Name: "core", Soft: 0, Hard: 0 }],
    Tmpfs: Object.fromEntries([
      ...writable.map((folder) => [folder, `${sized},uid=${USER_ID},gid=${USER_ID},mode=755`]),
      [TEMP, `${sized},mode=1777`],
    ]),
  };
}
