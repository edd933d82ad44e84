import { expect, test } from "vitest";
import { REFUSING_FILTER } from "../../sandbox/docker/confinement.ts";
import { DEFAULT_LIMITS, type Sandbox, type SandboxError } from "../../sandbox/sandbox.ts";
import { describeWith, isolationNeeds } from "../support/services.ts";
import { containersOf, DOCKER_ISOLATIONS, engine, MiB, outputIn, useBackend } from "./fixtures.ts";

const limits = { ...DEFAULT_LIMITS, memory_bytes: 192 * MiB, processes: 48, cpus: 1 };
const MEMORY_HOG = `python3 -c 'hoard = b"x" * 2**30'`;
const FORK_BOMB = `python3 -Sc 'import os, time
while True:
    try: os.fork()
    except OSError: time.sleep(1000 if os.getpid() != os.getsid(0) else 0); os._exit(1)'`;

/** Under gVisor the whole sandbox dies; under runc only the process suffers, and the guest can tell why. */
function causeOf(sandbox: Sandbox, run: string): Promise<string | null> {
  return sandbox.run({ run: `exec ${run}` }).then(
    () => sandbox.halt(),
    (error: SandboxError) => `${error.fault}: ${error.message}`,
  );
}

for (const isolation of DOCKER_ISOLATIONS) {
  describeWith(isolationNeeds[isolation], `the limits of a ${isolation} sandbox`, () => {
    const bench = useBackend(isolation);

    test("system calls are filtered by the engine's profile, or by one that would allow none", async () => {
      const mode = await outputIn(await bench.start(), "grep ^Seccomp: /proc/self/status");
      const [{ Id }] = (await containersOf(bench.options.owner)).filter(({ State }) => State === "running");
      const { HostConfig } = await (await engine()).getContainer(Id).inspect();
      expect([mode, HostConfig.SecurityOpt]).toEqual(
        isolation === "gvisor"
          ? ["Seccomp:\t0", ["no-new-privileges", REFUSING_FILTER]]
          : ["Seccomp:\t2", ["no-new-privileges"]],
      );
    });

    test("a memory hog is named, in the agent and in the verifier", async () => {
      expect(bench.backend.unenforced).toEqual([]);
      expect(await causeOf(await bench.start({ limits }), MEMORY_HOG)).toMatch(
        /^(memory_bytes|out_of_memory)/,
      );
      const result = await bench.backend.runOnce(await bench.spec({ limits }), {
        run: MEMORY_HOG,
        timeoutMs: 100_000,
      });
      expect(result.end).toBe("out_of_memory");
    });

    test("a fork bomb is named, and the next sandbox works", async () => {
      const sandbox = await bench.start({ limits: { ...limits, memory_bytes: 1024 * MiB } });
      expect(await causeOf(sandbox, FORK_BOMB)).toMatch(/^(processes|limit: .*process limit)/);
      await sandbox.close();
      expect(await outputIn(await bench.start({ limits }), "echo fine")).toBe("fine");
    });

    test("writes over prepared files count against the disk", async () => {
      const prepared = [await bench.prepare("touch file")];
      const sandbox = await bench.start({ prepared, limits: { ...limits, disk_bytes: 4 * MiB } });
      expect(await causeOf(sandbox, "head -c 8000000 /dev/zero > file")).toBe("disk_bytes");
    });

    test("a sandbox that is stopped through the engine is not the agent's fault", async () => {
      const sandbox = await bench.start({ limits });
      const hung = expect(sandbox.run({ run: "sleep 1000" })).rejects.toMatchObject({ fault: "engine" });
      const [{ Id }] = await containersOf(bench.options.owner);
      const container = (await engine()).getContainer(Id);
      expect((await container.inspect()).HostConfig.NanoCpus).toBe(1e9);
      await container.kill();
      await hung;
    });
  });
}
