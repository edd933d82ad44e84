import { startServer } from "../support/fairtrial.ts";
import type { ProcessOptions } from "../support/processes.ts";
import type { Step } from "./growth.ts";
import { costOfFairtrial, timed } from "./measure.ts";

export const count = (number: number): string => number.toLocaleString("en");

const withoutIds = (text: string): string => text.replace(/[0-9a-f]{16}/g, "ID");

/** Serves the project's home. A first request loads the pages' code, and does not count. */
export async function* requests(project: ProcessOptions, of: string, paths: string[]): AsyncIterable<Step> {
  const { url, adminToken, stop } = await startServer(project);
  const headers = { authorization: `Bearer ${adminToken}`, cookie: `fairtrial=${adminToken}` };
  async function get(path: string): Promise<void> {
    const response = await fetch(url + path, { headers, redirect: "error" });
    if (!response.ok) throw new Error(`${path} answered ${response.status}.`);
    await response.body?.pipeTo(new WritableStream());
  }
  await get("/fleet");
  for (const path of paths) {
    yield [`GET ${withoutIds(path)}, ${of}`, { seconds: (await timed(() => get(path))) / 1000 }];
  }
  await stop();
}

export async function* commands(project: ProcessOptions, of: string, lines: string[]): AsyncIterable<Step> {
  for (const line of lines)
    yield [`${withoutIds(line)}, ${of}`, await costOfFairtrial(line.split(" "), project)];
}

export async function newestId(project: ProcessOptions): Promise<string> {
  return JSON.parse((await costOfFairtrial(["list", "--json"], project)).stdout)[0].id;
}
