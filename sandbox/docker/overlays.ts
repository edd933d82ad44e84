import { once } from "node:events";
import type Docker from "dockerode";
import { RUNTIME, USER_ID } from "../places.ts";
import { type PreparedFolder, WRITES } from "../prepared-folders.ts";
import { commandLine } from "../shell.ts";
import type { Container } from "./container.ts";

export interface Overlays {
  mounts: Docker.MountSettings[];
  /** Taken over in this way, the tmpfs is removed with the sandbox. Mounted by name, it would stay. */
  volumesFrom: string[];
  /** Call once the sandbox has started, or has failed to. */
  letGo(): Promise<void>;
}

/** It has no name, so it is removed with the last container that uses it. */
function anonymousVolume(target: string, options: Record<string, string>): Docker.MountSettings {
  const VolumeOptions = { NoCopy: true, Labels: {}, DriverConfig: { Name: "local", Options: options } };
  return { Type: "volume", Source: "", Target: target, VolumeOptions };
}

/**
 * Copy-on-write folders, as overlay volumes whose writes go to one tmpfs of the disk limit's size. The engine
 * keeps a tmpfs mounted only while a container uses it, and an overlay needs its folders made first, so a
 * short-lived container of ours makes them and holds the tmpfs until the sandbox has it.
 */
export async function mountOverlays(
  folders: PreparedFolder[],
  layerPaths: string[],
  diskBytes: number,
  startHolder: (script: string, mount: Docker.MountSettings) => Promise<Container>,
): Promise<Overlays> {
  const names = folders.flatMap(({ name }) => [name, `work${name}`]);
  const holder = await startHolder(
    `cd ${WRITES} && ${RUNTIME}/busybox mkdir -- ${commandLine(names)} && echo && read -r _`,
    anonymousVolume(WRITES, {
      type: "tmpfs",
      device: "tmpfs",
      o: `size=${diskBytes},uid=${USER_ID},mode=755`,
    }),
  );
  try {
    const [{ Id, Mounts }] = await Promise.all([holder.inspect(), once(holder.stdout, "readable")]);
    const writes = Mounts.find(({ Destination }) => Destination === WRITES);
    if (!writes || holder.stdout.read() === null) throw new Error(holder.stderr());
    const overlays = folders.map(({ folder, name, layers }) => {
      const lowers = layers.map((index) => `${layerPaths[index]}/${name}`).join(":");
      // Without redirects, a prepared folder could not be renamed.
      const o = `lowerdir=${lowers},upperdir=${writes.Source}/${name},workdir=${writes.Source}/work${name},redirect_dir=on`;
      return anonymousVolume(folder, { type: "overlay", device: "overlay", o });
    });
    return { mounts: overlays, volumesFrom: [`${Id}:ro`], letGo: holder.remove };
  } catch (error) {
    await holder.remove();
    throw error;
  }
}
