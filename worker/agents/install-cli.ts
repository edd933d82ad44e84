import { execFile } from "node:child_process";
import { createReadStream } from "node:fs";
import { mkdir, mkdtemp, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { promisify } from "node:util";
import { createGunzip } from "node:zlib";
import { SandboxError } from "../../sandbox/sandbox.ts";
import { versionPin } from "../../shared/evidence/pin-keys.ts";
import type { Agent } from "../../shared/manifest/agent.ts";
import type { Installation, InstallHost } from "../adapters/adapter.ts";
import { installHook } from "./hooks.ts";

/** A coding agent whose makers publish its Linux builds on npm. */
export interface Cli {
  name: string;
  defaultVersion: string;
  packageOf(version: string, arch: string): string;
}

/** Anything wider could be a URL, a folder or a git repository, for which npm runs scripts. */
const EXACT_VERSION = /^\d{1,6}\.\d{1,6}\.\d{1,6}(?:-[a-z]{1,12}(?:\.\d{1,6}){0,3})?$/;
const DOWNLOAD_TIMEOUT_MS = 15 * 60_000;

/** npm itself does the download, so that the host's registry, login, proxy and cache apply. */
async function download(spec: string, folder: string): Promise<string> {
  try {
    await promisify(execFile)(
      "npm",
      ["pack", "--ignore-scripts", "--prefer-offline", "--loglevel=error", spec],
      {
        cwd: folder,
        timeout: DOWNLOAD_TIMEOUT_MS,
      },
    );
  } catch (cause) {
    const { message } = cause as Error;
    if (/\b(?:ETARGET|E404)\b/.test(message)) {
      throw new SandboxError(
        "request",
        `npm has no ${spec}. Set the agent's \`version\` to a published one.`,
        { cause },
      );
    }
    throw new Error(`Could not download ${spec}. Check that npm works on the worker's host.\n${message}`, {
      cause,
    });
  }
  const [tarball = ""] = await readdir(folder);
  return join(folder, tarball);
}

async function* packageTar(spec: string, { cacheFolder, log }: InstallHost): AsyncIterable<Uint8Array> {
  log(`Installing ${spec}. Later runs reuse it.`);
  await mkdir(cacheFolder, { recursive: true });
  const folder = await mkdtemp(join(cacheFolder, "download-"));
  try {
    yield* pipeline(
      createReadStream(await download(spec, folder)),
      createGunzip({ chunkSize: 1 << 20 }),
      () => {},
    );
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** The package goes straight into a layer, so nothing in it is unpacked or run on the host. */
export async function installCli(cli: Cli, agent: Agent, host: InstallHost): Promise<Installation> {
  const pin = versionPin(agent);
  const version = agent.version ?? host.pins[pin] ?? cli.defaultVersion;
  if (!EXACT_VERSION.test(version)) {
    throw new SandboxError(
      "request",
      `The version of ${cli.name} must be exact, such as ${cli.defaultVersion}, not ${JSON.stringify(version)}.`,
    );
  }
  const { os, arch } = host.backend.platform;
  if (os !== "linux") {
    throw new SandboxError("request", `${cli.name} needs a Linux sandbox. Start Docker, and run with it.`);
  }
  const spec = cli.packageOf(version, arch);
  const layer = await host.backend.layer({ key: `npm:${spec}` }, async () => packageTar(spec, host));
  try {
    return { tools: { [cli.name]: layer, ...(await installHook(agent, host)) }, pins: { [pin]: version } };
  } catch (error) {
    await layer.release();
    throw error;
  }
}
