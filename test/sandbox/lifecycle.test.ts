import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DEFAULT_LIMITS } from "../../sandbox/sandbox.ts";
import { startProcess } from "../support/processes.ts";
import { describeWith, isolationNeeds, onCleanUp, repositoryRoot } from "../support/services.ts";
import {
  containersOf,
  DOCKER_ISOLATIONS,
  engine,
  open,
  optionsFor,
  outputIn,
  processesWith,
  useBackend,
} from "./fixtures.ts";

async function startDoomedWorker(options: object, mark: string) {
  const worker = startProcess(
    process.execPath,
    ["--import", "tsx", join(import.meta.dirname, "doomed-worker.ts")],
    {
      cwd: repositoryRoot,
      env: { OPTIONS: JSON.stringify(options), MARK: mark },
    },
  );
  await worker.waitForOutput(/started/);
  return worker;
}

const running = async (owner: string) =>
  (await containersOf(owner)).filter(({ State }) => State === "running");

for (const isolation of DOCKER_ISOLATIONS) {
  describeWith(isolationNeeds[isolation], `a killed worker, with ${isolation}`, () => {
    test("leaves no container, frozen or not yet started, and none of their volumes", async () => {
      const options = optionsFor(isolation);
      const worker = await startDoomedWorker(options, "");
      await expect.poll(async () => (await running(options.owner)).length).toBe(4);
      const mounts = (await containersOf(options.owner)).flatMap(({ Mounts }) => Mounts);
      const ownVolumes = mounts.map(({ Name }) => String(Name)).filter((name) => /^[0-9a-f]{64}$/.test(name));
      expect(ownVolumes).toHaveLength(2);
      const docker = await engine();
      const [{ ImageID, Labels }] = await containersOf(options.owner);
      await docker.createContainer({ Image: ImageID, Cmd: ["true"], Labels });
      await worker.stop("SIGKILL");
      await expect.poll(() => containersOf(options.owner)).toEqual([]);
      await expect
        .poll(async () => (await docker.listVolumes({ filters: { name: ownVolumes } })).Volumes)
        .toEqual([]);
      await open(options);
    });
  });
}

describeWith(isolationNeeds.namespace, "a killed worker, with bubblewrap", () => {
  test("leaves no process", async () => {
    const mark = randomUUID();
    const worker = await startDoomedWorker(optionsFor("namespace"), mark);
    await expect.poll(() => processesWith(mark).length).toBeGreaterThanOrEqual(2);
    await worker.stop("SIGKILL");
    await expect.poll(() => processesWith(mark)).toEqual([]);
  });
});

describeWith(isolationNeeds.namespace, "bubblewrap", () => {
  const bench = useBackend("namespace");
  const once = async (run: string, places: string[] = []) =>
    bench.backend.runOnce(await bench.spec({ places }), { run, timeoutMs: 60_000 });

  test("a job that kills all it can has failed by itself, and the next one runs", async () => {
    for (const line of ["kill -9 0", "kill -9 -1; kill -9 $$"])
      expect(await once(line)).toMatchObject({ end: "exited", exitCode: 137 });
    expect(await once("echo next")).toMatchObject({ exitCode: 0, output: "next\n" });
  });

  test("a job holds no descriptor of the shell that started it", async () => {
    const { output } = await once("readlink /proc/[0-9]*/fd/* | grep -c socket");
    expect(output).toBe("0\n");
  });

  test.each(["bubblewrap", "its launcher"])("killing %s is the host's fault", async (victim) => {
    const [place, seconds] = [`/${randomUUID()}`, `1000.${Date.now()}`];
    const job = once(`sleep ${seconds}`, [place]).catch((error) => error);
    await expect.poll(() => processesWith(`sleep\0${seconds}`)).toHaveLength(1);
    const parentOf = (pid) => Number(readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ")[1]);
    const copies = processesWith(place);
    const outer = copies.find((pid) => !copies.includes(parentOf(pid)));
    process.kill(victim === "bubblewrap" ? outer : parentOf(outer), "SIGKILL");
    expect(await job).toMatchObject({ fault: "engine" });
    await expect.poll(() => processesWith(`sleep\0${seconds}`)).toEqual([]);
    expect(await once("true")).toMatchObject({ exitCode: 0 });
  });
});

describeWith(["docker"], "starting containers", () => {
  const bench = useBackend("container");
  const left = () => containersOf(bench.options.owner);

  test("a cancel at any moment of a start leaves nothing", async () => {
    const spec = await bench.spec();
    await expect.poll(left).toEqual([]);
    for (const delay of [0, 5, 20, 50]) {
      const signal = AbortSignal.timeout(delay);
      const outcomes = await Promise.allSettled([
        bench.backend.start(spec, signal).then((sandbox) => sandbox.close()),
        bench.backend.runOnce(spec, { run: "sleep 1000", timeoutMs: 100_000, signal }),
      ]);
      expect(outcomes[1]).toEqual({ status: "rejected", reason: signal.reason });
      expect(await left()).toEqual([]);
    }
  });

  test("100 failed starts leave nothing", async () => {
    // Each is created, and then cannot start, because a file is in the way of its place.
    const spec = await bench.spec({ places: ["/etc/passwd/below"] });
    const outcomes = await Promise.allSettled(Array.from({ length: 100 }, () => bench.backend.start(spec)));
    expect(outcomes.filter(({ status }) => status === "rejected")).toHaveLength(100);
    expect(await left()).toEqual([]);
  });

  test("sandboxes started ahead of need are each used once, and a dead one is passed over", async () => {
    const spec = await bench.spec();
    bench.backend.warm("start", spec, 3);
    bench.backend.warm("start", spec, 3);
    await expect.poll(async () => (await running(bench.options.owner)).length).toBe(3);
    const warmed = (await left()).map(({ Id }) => Id).sort();
    const [first, second] = await Promise.all([bench.start(), bench.start()]);
    expect((await left()).map(({ Id }) => Id).sort()).toEqual(warmed);
    await outputIn(first, "touch mine");
    expect(await outputIn(second, "ls")).toBe("");
    await Promise.all([first.close(), second.close()]);

    await (await engine()).getContainer((await left())[0].Id).kill();
    await expect.poll(left).toEqual([]);
    const third = await bench.start();
    expect(await outputIn(third, "echo fresh")).toBe("fresh");
    await third.close();

    bench.backend.warm("runOnce", spec, 2);
    await bench.backend.cool();
    expect(await left()).toEqual([]);
  });

  test("opening reaps this owner's orphans, and no living process's or other owner's", async () => {
    const docker = await engine();
    const { id } = await bench.backend.image();
    const orphanOf = (owner: string) =>
      docker.createContainer({
        Image: id,
        Cmd: ["true"],
        Labels: { "fairtrial.owner": owner, "fairtrial.process": `${process.pid}xearlier` },
      });
    const [ours, theirs] = await Promise.all([orphanOf(bench.options.owner), orphanOf(randomUUID())]);
    onCleanUp(() => theirs.remove());
    const living = await bench.start();
    await open(bench.options);
    await expect(ours.inspect()).rejects.toMatchObject({ statusCode: 404 });
    await expect(theirs.inspect()).resolves.toBeDefined();
    expect(await outputIn(living, "echo alive")).toBe("alive");
  });

  test("limits too low to start with are the request's fault", async () => {
    const start = bench.start({ limits: { ...DEFAULT_LIMITS, memory_bytes: 1024 } });
    await expect(start).rejects.toMatchObject({ fault: "request" });
  });
});
