import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { fetchCommit } from "../../cli/freeze/baseline-commit.ts";
import { openPullRequest } from "../github/pull-request.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";
import { git } from "./freezing.ts";

/** A shallow checkout in which `meanwhile` runs after each of our fetches, as another program's doing. */
function sharedCheckout(meanwhile: string) {
  const pull = openPullRequest({ file: "start" });
  const wanted = pull.commitTo("main", { file: "later" });
  const checkout = pull.checkOut("change");
  const script = `#!/bin/sh
PATH=\${PATH#*:}
git "$@"; status=$?
if [ "$3" = fetch ]; then cd "$2" && ${meanwhile}; fi
exit $status`;
  const programs = scratchFolder({ git: script });
  chmodSync(join(programs, "git"), 0o755);
  vi.stubEnv("PATH", `${programs}:${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  return { checkout, wanted };
}

test("another fetch in the checkout does not change the baseline, and no ref is left", async () => {
  const { checkout, wanted } = sharedCheckout("git fetch -q --depth=1 origin change");
  expect(await fetchCommit(checkout, wanted)).toBe(wanted);
  expect(git(checkout, "for-each-ref", "refs/fairtrial")).toBe("");
});

test("a fetch waits for another that holds the shallow checkout's lock", async () => {
  const { checkout, wanted } = sharedCheckout("rm -f .git/shallow.lock");
  writeFiles(checkout, { ".git/shallow.lock": "" });
  expect(await fetchCommit(checkout, "main")).toBe(wanted);
});
