import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { GUESTS_BEFORE_SNAPSHOT } from "../../sandbox/assemble-backend.ts";
import { DEFAULT_LIMITS } from "../../sandbox/sandbox.ts";
import { describeWith, isolationNeeds } from "../support/services.ts";
import { open, outputIn, REAL_ISOLATIONS, useBackend } from "./fixtures.ts";

for (const isolation of REAL_ISOLATIONS) {
  describeWith(isolationNeeds[isolation], `the guest's snapshot, with ${isolation}`, () => {
    const bench = useBackend(isolation);
    const shownTools = async () => outputIn(await bench.start(), "echo /.fairtrial/tools/guest/s*");

    test("is used once it pays, and no sandbox can change it", async () => {
      for (let count = 1; count < GUESTS_BEFORE_SNAPSHOT; count++) expect(await shownTools()).toMatch(/s\*$/);
      expect(await shownTools()).toMatch(/snapshot$/);
      const sandbox = await bench.start();
      expect((await sandbox.run({ run: "echo > /.fairtrial/tools/guest/snapshot" })).stderr).toMatch(
        /read-only/i,
      );
    });

    test("is used from the first sandbox on by the next command", async () => {
      const backend = await open(bench.options);
      const sandbox = await backend.start({ image: await backend.image(), limits: DEFAULT_LIMITS });
      expect(await outputIn(sandbox, "echo /.fairtrial/tools/guest/s*")).toMatch(/snapshot$/);
      await backend.close();
    });

    if (isolation !== "namespace") return;

    test("is done without when it does not load", async () => {
      const { cacheFolder } = bench.options;
      const file = readdirSync(cacheFolder, { recursive: true }).find((path) => path.endsWith("/snapshot"));
      writeFileSync(join(cacheFolder, file), "made on another processor");
      expect(await shownTools()).toMatch(/s\*$/);
    });
  });
}
