import { once } from "node:events";
import { chmodSync, existsSync } from "node:fs";
import { createServer } from "node:http";
import { homedir } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openBackend } from "../../sandbox/open-backend.ts";
import { DEFAULT_LIMITS } from "../../sandbox/sandbox.ts";
import { describeWith, onCleanUp, requireProgram, scratchFolder } from "../support/services.ts";
import { MiB, open, optionsFor, outputIn, processesWith, tarOf, useBackend } from "./fixtures.ts";

const noEngine = () => `unix://${scratchFolder()}/docker.sock`;

describe("opening a back end", () => {
  test("with no sandbox, says why each does not work, and never falls back to the host", async () => {
    const env = { DOCKER_HOST: noEngine(), PATH: scratchFolder() };
    await expect(openBackend({ ...optionsFor("none"), isolation: undefined, env })).rejects.toThrow(
      /gvisor: There is no Docker engine.*\n.*container: There is no.*\n.*namespace: bubblewrap is not installed/,
    );
  });

  test("refuses Podman by name", async () => {
    const socket = join(scratchFolder(), "podman.sock");
    const server = createServer((_request, response) =>
      response.end('{"Components":[{"Name":"Podman Engine"}]}'),
    );
    await once(server.listen(socket), "listening");
    onCleanUp(() => server.close());
    const options = {
      ...optionsFor("none"),
      isolation: "container" as const,
      env: { DOCKER_HOST: `unix://${socket}` },
    };
    await expect(openBackend(options)).rejects.toThrow(/is Podman, which is not supported/);
  });
});

describeWith(["bubblewrap"], "bubblewrap", () => {
  const bench = useBackend("namespace");

  test("is chosen when there is no engine, with the reasons", async () => {
    const options = optionsFor("namespace");
    const backend = await open({
      ...options,
      isolation: undefined,
      env: { ...options.env, DOCKER_HOST: noEngine() },
    });
    expect(backend.isolation).toBe("namespace");
    expect(backend.passedOver.map(({ isolation }) => isolation)).toEqual(["gvisor", "container"]);
    expect(backend.unenforced).toEqual(["memory_bytes", "cpus", "processes"]);
  });

  test("shows no home folder, cache or secret of the host", async () => {
    const paths = [
      homedir(),
      bench.options.cacheFolder,
      "/etc/shadow",
      "/etc/resolv.conf",
      "/etc/hostname",
      "/var",
    ];
    const look = `for path in ${paths.join(" ")}; do test -e $path && echo $path; done; cut -d: -f1 /etc/passwd`;
    expect(await outputIn(await bench.start(), look)).toBe("root\nagent");
  });

  test("copies prepared files when it is too old for overlays", async () => {
    const old = `#!/bin/sh\ncase "$*" in *--overlay*) exit 1;; esac\nexec ${requireProgram("bwrap")} "$@"`;
    const folder = scratchFolder({ bwrap: old });
    chmodSync(join(folder, "bwrap"), 0o755);
    const messages: string[] = [];
    const backend = await open({
      ...bench.options,
      env: { PATH: folder },
      log: (message) => messages.push(message),
    });
    await bench.prepare("mkdir lib; echo 1 > lib/a");
    const layer = await backend.layer({ key: "mkdir lib; echo 1 > lib/a", project: "test" }, () =>
      Promise.reject(),
    );
    const sandbox = await backend.start(
      await bench.spec({ prepared: [layer], limits: { ...DEFAULT_LIMITS, disk_bytes: 20_000 } }),
    );
    await sandbox.snapshot();
    await outputIn(sandbox, "cp lib/a lib/b");
    expect((await sandbox.changes(MiB)).files).toEqual([{ path: "lib/b", change: "added" }]);
    expect(messages).toEqual([expect.stringContaining("copied into each sandbox")]);
  });

  test("keeps a large layer's writes from other sandboxes, and finds them", async () => {
    const prepared = [await bench.prepare("mkdir lib; head -c 2000000 /dev/zero > lib/big; echo 1 > lib/a")];
    const spec = { prepared, limits: { ...DEFAULT_LIMITS, disk_bytes: 4 * MiB } };
    const [first, second] = await Promise.all([bench.start(spec), bench.start(spec)]);
    await first.snapshot();
    await outputIn(first, "echo 2 > lib/a");
    expect((await first.changes(MiB)).files).toEqual([{ path: "lib/a", change: "modified" }]);
    expect(await outputIn(second, "cat lib/a")).toBe("1");
  });

  test("refuses a named image", async () => {
    await expect(bench.backend.image("python:3.13")).rejects.toMatchObject({ fault: "request" });
  });
});

describe("with no sandbox", () => {
  const bench = useBackend("none");

  test("a trial runs in a temporary folder with a clean environment, and leaves nothing", async () => {
    const prepared = [await bench.prepare("echo ready > dependency; echo home > ~/setting")];
    const sandbox = await bench.start({ prepared });
    const { workspace } = sandbox.paths;
    await sandbox.snapshot();
    expect(
      await outputIn(
        sandbox,
        `pwd; cat dependency ~/setting; touch new; sh -c 'sleep 1000; : ${workspace}' &`,
      ),
    ).toBe(`${workspace}\nready\nhome`);
    expect(await outputIn(sandbox, "env")).not.toContain("VITEST");
    expect((await sandbox.changes(MiB)).files).toEqual([{ path: "new", change: "added" }]);
    await sandbox.close();
    expect(existsSync(workspace)).toBe(false);
    await expect.poll(() => processesWith(workspace)).toEqual([]);

    const result = await bench.backend.runOnce(await bench.spec({ prepared }), {
      tar: tarOf({ "tmp/answer": "42 " }),
      pathEnv: { ANSWER: "/tmp/answer" },
      run: 'cat "$ANSWER" dependency; sleep 1000 &',
      timeoutMs: 60_000,
    });
    expect(result).toMatchObject({ exitCode: 0, output: "42 ready\n" });
  });

  test("a place outside the home folder is refused, with what to do", async () => {
    await expect(bench.start({ places: ["/agent"] })).rejects.toThrow("such as ~/agent");
  });
});
