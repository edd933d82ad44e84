import { hash, randomBytes } from "node:crypto";
import { readdirSync, writeFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { applyPatch } from "diff";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { BlobCache } from "../../worker/files/blob-cache.ts";
import { type Entry, fileOf, textFiles } from "../../worker/files/files.ts";
import { packFiles } from "../../worker/files/pack.ts";
import { Spool } from "../../worker/files/spool.ts";
import { unifiedDiff } from "../../worker/files/unified-diff.ts";
import { scratchFolder } from "../support/services.ts";

const blobOf = (size: number) => {
  const bytes = randomBytes(size);
  return { bytes, name: hash("sha256", bytes) };
};

describe("the blob cache", () => {
  test("keeps projects apart", async () => {
    const cache = new BlobCache(scratchFolder(), 1000);
    const { name, bytes } = blobOf(10);
    await cache.write("a", name, [bytes]);
    expect([cache.read("a", name), cache.read("b", name)]).toEqual([bytes, undefined]);
  });

  test("takes no wrong content, and gives none", async () => {
    const folder = scratchFolder();
    const cache = new BlobCache(folder, 1000);
    const { name, bytes } = blobOf(10);
    await expect(cache.write("a", name, [bytes.subarray(1)])).rejects.toThrow("does not match");
    const [project] = readdirSync(folder);
    expect(readdirSync(`${folder}/${project}`)).toEqual([]);
    writeFileSync(`${folder}/${project}/${name}`, "damaged");
    expect(cache.read("a", name)).toBeUndefined();
    await expect(buffer(cache.stream("a", name))).rejects.toThrow("does not match");
    expect(cache.has("a", name)).toBe(false);
  });

  test("drops what was used longest ago, counting what an earlier process left", async () => {
    const folder = scratchFolder();
    const blobs = [blobOf(40_000), blobOf(40_000), blobOf(40_000), blobOf(200_000)];
    const earlier = new BlobCache(folder, 100_000);
    for (const { name, bytes } of blobs.slice(0, 2)) await earlier.write("a", name, [bytes]);
    await sleep(20);
    const cache = new BlobCache(folder, 100_000);
    cache.read("a", blobs[0].name);
    const keptAfter = async ({ name, bytes }) => {
      await cache.write("a", name, [bytes]);
      return blobs.map((blob) => cache.has("a", blob.name));
    };
    expect(await keptAfter(blobs[2])).toEqual([true, false, true, false]);
    expect(await keptAfter(blobs[3])).toEqual([false, false, false, true]);
  });

  test("stays within its size while several processes each write a little", async () => {
    const folder = scratchFolder();
    const blobs = Array.from({ length: 60 }, () => blobOf(4096));
    const kept = () => blobs.filter(({ name }) => new BlobCache(folder, 0).has("a", name)).length;
    for (const { name, bytes } of blobs) {
      await new BlobCache(folder, 20 * 4096).write("a", name, [bytes]);
      expect(kept()).toBeLessThanOrEqual(20);
    }
    expect(kept()).toBeGreaterThanOrEqual(18);
  });
});

test("packing many files lets other trials go on", async () => {
  const files = new Map(Array.from({ length: 100 }, (_, at) => [`file${at}`, fileOf(randomBytes(10_000))]));
  let hasHadATurn = false;
  setImmediate(() => {
    hasHadATurn = true;
  });
  await packFiles({ files }).toArray();
  expect(hasHadATurn).toBe(true);
});

test("a spooled tar packs to the same bytes, and puts no name on the host", async () => {
  const folder = scratchFolder();
  const files = new Map<string, Entry>([
    ["large", fileOf(randomBytes(3_000_000))],
    [`${"déep/".repeat(60)}run`, fileOf("#!/bin/sh", true)],
    ["larger", fileOf(randomBytes(3_000_001))],
    ["fills the memory", fileOf(randomBytes(2 * 1024 ** 2 - 10))],
    ["small, on disk", fileOf(randomBytes(100))],
    ["nothing", fileOf("")],
    ["link", { type: "symlink", target: "/etc/passwd" }],
    ["empty", { type: "folder" }],
  ]);
  const spool = new Spool(folder);
  const read = await spool.read(packFiles({ files }));
  expect((await buffer(packFiles({ files: read }))).equals(await buffer(packFiles({ files })))).toBe(true);
  expect(readdirSync(folder)).toEqual([]);
  await spool.close();
});

test("a diff leads from the start to the agent's text", () => {
  const text = fc
    .array(fc.constantFrom("a\n", "b\n", "-c\n", "\n"), { minLength: 1 })
    .map((lines) => lines.join(""));
  const property = fc.asyncProperty(fc.option(text, { nil: "" }), text, async (before, after) => {
    fc.pre(before !== after);
    const files = [{ path: "f", change: before ? ("modified" as const) : ("added" as const) }];
    expect(
      applyPatch(before, await unifiedDiff(files, textFiles({ f: before }), textFiles({ f: after }))),
    ).toBe(after);
  });
  return fc.assert(property, { seed: 1 });
});
