import fc from "fast-check";
import { expect, test } from "vitest";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import { describeWith, isolationNeeds } from "../support/services.ts";
import { DOCKER_ISOLATIONS, entriesOf, MiB, outputIn, useBackend } from "./fixtures.ts";

/** Folders that cannot be told apart by their names or their files' sizes, also within each other. */
const FOLDERS = ["a", "b", "a/a", "a/b", "b/a", "b/b", "a/a/a", "a/b/a", "b/a/a"];
const MAKE = FOLDERS.map((folder, at) => `mkdir -p ${folder}; echo ${at} > ${folder}/f`).join("\n");

/** One system call each, so that nothing falls back to copying. It prints the steps that fail. */
const STEPS = `import json, os, shutil, sys
def write(path): open(path + "/f", "w").write("x\\n")
def swap(one, two): os.rename(one, "t"); os.rename(two, one); os.rename("t", two)
def replace(one, two): os.rename(one, "t"); shutil.rmtree(two); os.rename("t", two)
steps = dict(move=os.rename, swap=swap, replace=replace, write=lambda a, b: write(a),
  remove=lambda a, b: shutil.rmtree(a), make=lambda a, b: os.mkdir(a))
for name, one, two in json.load(sys.stdin):
  try: steps[name](one, two)
  except OSError as error: print(name, one, two, error.errno)`;

const place = fc.constantFrom(...FOLDERS, "c", "a/c");
const step = fc
  .tuple(fc.constantFrom("move", "swap", "replace", "replace", "write", "remove", "make"), place, place)
  .filter(([, one, two]) => one !== two);

async function outcomeOf(sandbox: Sandbox, steps: string[][]) {
  await sandbox.snapshot();
  const start = await sandbox.digest();
  const { stdout, stderr } = await sandbox.run({
    run: ["python3", "-c", STEPS],
    stdin: JSON.stringify(steps),
  });
  await sandbox.halt();
  const isSame = (await sandbox.digest()) === start;
  const { files, removed, archive } = await sandbox.changes(MiB);
  const written = await entriesOf(archive);
  await sandbox.close();
  return { failures: stdout + stderr, isSame, files, removed: removed.sort(), written };
}

for (const isolation of DOCKER_ISOLATIONS) {
  describeWith(isolationNeeds[isolation], `prepared folders under ${isolation}`, () => {
    const bench = useBackend(isolation);

    test("can be renamed, with the same changes found as in a plain workspace", async () => {
      const prepared = [await bench.prepare(MAKE)];
      const property = fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 4 }), async (steps) => {
        const [overlaid, plain] = await Promise.all([bench.start({ prepared }), bench.start()]);
        await outputIn(plain, MAKE);
        const [found, wanted] = await Promise.all([overlaid, plain].map((each) => outcomeOf(each, steps)));
        expect(found).toEqual(wanted);
      });
      const examples = [[[["move", "a", "c"]]], [[["swap", "a", "b"]]], [[["replace", "a/a", "a"]]]];
      await fc.assert(property, {
        seed: 1,
        numRuns: isolation === "gvisor" ? 5 : 25,
        examples,
        endOnFailure: true,
      });
    });
  });
}
