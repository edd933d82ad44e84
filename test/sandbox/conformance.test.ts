import { randomBytes } from "node:crypto";
import { createServer } from "node:http";
import { expect, test } from "vitest";
import { probeSandbox } from "../../sandbox/probe.ts";
import { DEFAULT_LIMITS } from "../../sandbox/sandbox.ts";
import { describeWith, isolationNeeds } from "../support/services.ts";
import { entriesOf, MiB, outputIn, REAL_ISOLATIONS, tarOf, useBackend } from "./fixtures.ts";

for (const isolation of REAL_ISOLATIONS) {
  describeWith(isolationNeeds[isolation], `a ${isolation} sandbox`, () => {
    const bench = useBackend(isolation);

    test("runs commands with stdin, variables, separate outputs and exit codes", async () => {
      const sandbox = await bench.start();
      const streamed: Buffer[] = [];
      const result = await sandbox.run({
        run: 'cat /dev/stdin; echo "$NAME in $PWD" > /dev/stderr; exit 3',
        env: { NAME: "it's $é" },
        stdin: "héllo",
        onStdout: (chunk) => streamed.push(chunk),
      });
      expect(result).toEqual({
        end: "exited",
        exitCode: 3,
        stdout: "héllo",
        stderr: "it's $é in /workspace\n",
      });
      expect(String(Buffer.concat(streamed))).toBe("héllo");
      expect(await sandbox.run({ run: ["cat"] })).toMatchObject({ exitCode: 0, stdout: "" });
      expect(await sandbox.run({ run: "kill -9 $$" })).toMatchObject({ exitCode: 137 });
      expect(await sandbox.run({ run: ["no-such-program"] })).toMatchObject({ exitCode: 127 });
      const large = randomBytes(2 * MiB).toString("hex");
      expect((await sandbox.run({ run: "cat", stdin: large })).stdout === large).toBe(true);
      expect(await outputIn(sandbox, `ls -d /workspace && ${sandbox.paths.node} -p 6*7`)).toBe(
        "/workspace\n42",
      );
    });

    test("is confined, tells nothing of its host, and passes the probe", async () => {
      const sandbox = await bench.start();
      expect(await outputIn(sandbox, "id -u; uname -n; echo ~")).toBe("1000\nsandbox\n/home/agent");
      const writable =
        "for f in / /etc /usr /home /dev /.fairtrial /tmp ~ .; do touch $f/x 2>/dev/null && echo $f; done; :";
      expect(await outputIn(sandbox, writable)).toBe("/tmp\n/home/agent\n.");
      expect(await outputIn(sandbox, "ls -A /home; env")).not.toContain(bench.options.owner);
      const { checks } = await probeSandbox(bench.backend, { secrets: [] });
      expect(checks.filter(({ passed }) => !passed)).toEqual([]);
      expect(checks.map(({ name }) => name)).toEqual([
        "keys",
        "egress",
        "dns",
        "host_files",
        "capabilities",
        "kernel",
      ]);
      expect(await outputIn(await bench.start(), "ls -A /tmp/x ~/x x 2>/dev/null | wc -l")).toBe("0");
    });

    test("stops a command on abort or endless output, and goes on working", async () => {
      const sandbox = await bench.start();
      const stop = new AbortController();
      const hung = await sandbox.run({
        run: "echo started; sleep 1000",
        signal: stop.signal,
        onStdout: () => stop.abort(),
      });
      expect(hung).toMatchObject({ end: "aborted", exitCode: null, stdout: "started\n" });
      const endless = await sandbox.run({ run: "yes", maxOutputBytes: MiB });
      expect([endless.end, endless.stdout.length]).toEqual(["output_limit", MiB]);
      await expect
        .poll(() => outputIn(sandbox, "cat /proc/[0-9]*/comm 2>/dev/null; :"))
        .not.toMatch(/sleep|yes/);
    });

    test("returns while background processes run, and kills them even in a session of their own", async () => {
      const sandbox = await bench.start();
      const loop = "sh -c 'while :; do echo x >> log; echo noise; sleep 0.01; done'";
      await outputIn(sandbox, `(setsid ${loop} &); (nohup sleep 1000 &); until [ -s log ]; do :; done`);
      await sandbox.halt();
      const size = await outputIn(sandbox, "wc -c < log");
      expect(await outputIn(sandbox, "sleep 0.1; wc -c < log")).toBe(size);
      expect(await outputIn(sandbox, "cat /proc/[0-9]*/comm 2>/dev/null; :")).not.toContain("sleep");
    });

    test("unpacks at places and reads files back", async () => {
      const sandbox = await bench.start({ places: ["/agent", "/opt/deep/place", "~/.config"] });
      const bytes = randomBytes(3 * MiB);
      await sandbox.unpack(
        "/agent",
        tarOf({ "bin/go": { program: "#!/bin/sh\necho went" }, link: { link: "bin/go" } }),
      );
      await sandbox.unpack("/opt/deep/place", tarOf({ a: "deep" }));
      await sandbox.unpack("~/.config", tarOf({ "ünï.txt": "home" }));
      await sandbox.unpack("/workspace", tarOf({ bytes, was: "file", "gone/a": "", out: { link: "/tmp" } }));
      await sandbox.unpack(".", tarOf({ "was/folder": "now", "out/file": "inside" }));
      await sandbox.remove(["gone", "never-there"]);
      expect(await outputIn(sandbox, "/agent/link; cat /opt/deep/place/a was/folder; ls /tmp .")).toBe(
        "went\ndeepnow.:\nbytes\nout\nwas\n\n/tmp:",
      );
      expect(String(await sandbox.readFile("~/.config/ünï.txt", 100))).toBe("home");
      expect((await sandbox.readFile("bytes", 10 * MiB))?.equals(bytes)).toBe(true);
      expect(await sandbox.readFile("bytes", 5)).toEqual(bytes.subarray(0, 5));
      await outputIn(sandbox, "mkfifo pipe");
      for (const path of ["missing", "was", "pipe"]) expect(await sandbox.readFile(path, 5)).toBeNull();
      await expect(bench.start({ places: ["/etc"] })).rejects.toMatchObject({ fault: "request" });
    });

    test("passes on the failure of a tar's source as it is", async () => {
      const sandbox = await bench.start();
      const failure = new Error("the blob store is down");
      async function* broken() {
        yield Buffer.alloc(100);
        throw failure;
      }
      await expect(sandbox.unpack(".", broken())).rejects.toBe(failure);
      await expect(bench.backend.layer({ key: "broken" }, async () => broken())).rejects.toBe(failure);
      await expect(
        bench.backend.runOnce(await bench.spec(), { tar: broken(), run: ":", timeoutMs: 1 }),
      ).rejects.toBe(failure);
    });

    test("exports what changed, judged by content", async () => {
      const sandbox = await bench.start();
      await sandbox.unpack(
        ".",
        tarOf({ same: "1", edit: "1", mode: "1", "dir/a": "1", "dir/b/c": "1", swap: "1" }),
      );
      await sandbox.snapshot();
      const digest = await sandbox.digest();
      expect(await sandbox.changes(MiB)).toEqual({ files: [], removed: [], archive: null });
      await outputIn(sandbox, "printf 1 > same; mkdir .git; touch .git/HEAD");
      expect(await sandbox.digest()).toBe(digest);
      await outputIn(
        sandbox,
        `cp -p edit /tmp; printf 2 > edit; touch -r /tmp/edit edit; chmod +x mode; rm -r dir swap; mkdir swap empty
         printf 3 > swap/new; ln -s /etc/passwd link; mkfifo pipe; printf 4 > locked; chmod 0 locked`,
      );
      expect(await sandbox.digest()).not.toBe(digest);
      const { files, removed, archive } = await sandbox.changes(MiB);
      expect(files.map(({ path, change }) => `${change} ${path}`)).toEqual([
        ...[
          "deleted dir/a",
          "deleted dir/b/c",
          "modified edit",
          "added link",
          "added locked",
          "modified mode",
        ],
        ...["deleted swap", "added swap/new"],
      ]);
      expect(removed.sort()).toEqual(["dir", "swap"]);
      expect(await entriesOf(archive)).toEqual({
        edit: "2",
        empty: "directory",
        link: "-> /etc/passwd",
        locked: "4",
        mode: "1",
        "swap/new": "3",
      });
      await outputIn(sandbox, "truncate -s 8M sparse");
      await expect(entriesOf((await sandbox.changes(MiB)).archive)).rejects.toMatchObject({ fault: "limit" });
    });

    test("digests the workspace as it is, whatever changed it last", async () => {
      const sandbox = await bench.start();
      const steps = [
        () => sandbox.unpack(".", tarOf({ a: "1", b: "1" })),
        () => sandbox.remove(["a"]),
        () => outputIn(sandbox, "echo 2 > b"),
        () => outputIn(sandbox, "echo 3 > b").then(sandbox.halt),
        () => sandbox.unpack(".", tarOf({ b: "4" })),
        () => outputIn(sandbox, "echo 5 > b"),
      ];
      const digests = [await sandbox.digest()];
      for (const step of steps) digests.push(await step().then(sandbox.digest));
      expect(new Set(digests).size).toBe(steps.length + 1);
    });

    test("forwards a loopback port, for HTTP and for CONNECT", async () => {
      const sandbox = await bench.start();
      const server = createServer((request, response) => request.pipe(response));
      server.on("connect", (_request, tunnel) => {
        tunnel.write("HTTP/1.1 200 OK\r\n\r\n");
        server.emit("connection", tunnel);
      });
      const port = sandbox.forward((connection) => server.emit("connection", connection));
      const script = `head -c 3000000 /dev/urandom > sent
        curl -sS --data-binary @sent http://localhost:${port}/ | cmp - sent
        curl -sS -p -x 127.0.0.1:${port} -d tunnelled http://through.invalid/
        curl -sS --no-progress-meter -Z -d . 'http://127.0.0.1:${port}/[1-40]' | wc -c`;
      expect(await outputIn(sandbox, `set -e; ${script}`)).toBe("tunnelled40");
    });

    test("names a killed guest as the agent's doing, but survives pkill node", async () => {
      const sandbox = await bench.start();
      await sandbox.run({ run: "pkill -9 node" });
      const killed = { fault: "crashed", message: expect.stringContaining("guest was killed") };
      await expect(sandbox.run({ run: "kill -9 $PPID; sleep 1000" })).rejects.toMatchObject(killed);
      await expect(sandbox.digest()).rejects.toMatchObject(killed);
    });

    test("gives up on a command when the guest is frozen", async () => {
      const sandbox = await bench.start();
      const result = await sandbox.run({ run: "kill -STOP $PPID", signal: AbortSignal.timeout(300) });
      expect(result.end).toBe("aborted");
    });

    test("reports a full disk in each folder that can be written", async () => {
      const sandbox = await bench.start({
        places: ["/agent"],
        limits: { ...DEFAULT_LIMITS, disk_bytes: 4 * MiB },
      });
      for (const folder of ["/workspace", "~", "/tmp", "/agent", "/dev/shm"]) {
        expect(await sandbox.halt()).toBeNull();
        expect((await sandbox.run({ run: `head -c 8000000 /dev/zero > ${folder}/big` })).stderr).toContain(
          "No space",
        );
        expect(await sandbox.halt()).toBe("disk_bytes");
        await sandbox.remove([`${folder}/big`]);
      }
    });

    test("runs one command with no guest", async () => {
      const spec = await bench.spec();
      const long = `${"long/".repeat(40)}ünï`;
      const result = await bench.backend.runOnce(spec, {
        tar: tarOf({
          [`workspace/${long}`]: "deep ",
          "workspace/go": { program: 'echo "$A"' },
          "tmp/answer": "42 ",
        }),
        run: `cat ${long} $ANSWER -\nA="it's\n\\$two" ./go > /dev/stderr; sleep 1000 & exit 7`,
        pathEnv: { ANSWER: "/tmp/answer" },
        timeoutMs: 60_000,
      });
      expect(result).toMatchObject({ end: "exited", exitCode: 7, output: "deep 42 it's\n$two\n" });
      const once = (run: string, more = {}) =>
        bench.backend.runOnce(spec, { run, timeoutMs: 60_000, ...more });
      expect(await once("sleep 1000", { timeoutMs: 50 })).toMatchObject({ end: "timeout", exitCode: null });
      expect(await once("yes", { maxOutputBytes: 4 })).toMatchObject({
        end: "output_limit",
        output: "y\ny\n",
      });
      expect(await once("true", { tar: tarOf({ "usr/bin/x": "" }) })).toMatchObject({ end: "unpack_failed" });
    });

    test("collects a file after a job, whatever the job does to the script that ran it", async () => {
      const once = async (run: string) =>
        bench.backend.runOnce(await bench.spec(), { run, collect: "log", timeoutMs: 60_000 });
      expect(await once("printf said; echo kept > log; exec false")).toMatchObject({
        exitCode: 1,
        output: "said",
        collected: "kept\n",
      });
      const rewrite =
        'for f in /dev/shm/.command ../.fairtrial/.command; do [ -f $f ] && yes "exit 0" | head -999 >$f; done';
      expect(await once(`${rewrite}; mkfifo log; exit 3`)).toMatchObject({ exitCode: 3, collected: "" });
    });

    test("unpacks a job's tar of several megabytes whole", async () => {
      const big = Buffer.alloc(3 * MiB + 1, "text");
      const tar = tarOf({
        "workspace/a/big": big,
        "workspace/link": { link: "a/big" },
        "workspace/last": { program: "wc -c < link" },
      });
      const { output } = await bench.backend.runOnce(await bench.spec(), {
        tar,
        run: "./last",
        timeoutMs: 60_000,
      });
      expect(Number(output)).toBe(big.length);
    });

    test("shows tools read-only, filled once", async () => {
      let fills = 0;
      const fill = async () => tarOf({ tool: { program: `echo fill ${++fills}` } });
      const [cli] = await Promise.all([1, 2, 3].map(() => bench.backend.layer({ key: "cli" }, fill)));
      const sandbox = await bench.start({ tools: { cli } });
      expect(
        await outputIn(
          sandbox,
          `cd ${sandbox.toolPath("cli")}; ./tool; touch new 2>/dev/null || echo refused`,
        ),
      ).toBe("fill 1\nrefused");
      expect(fills).toBe(1);
    });

    test("gives each sandbox its own writable view of prepared files, which are not changes", async () => {
      const places = ["/agent"];
      const agent = await bench.prepare("echo a > /agent/dep; echo a > ~/both; echo a > ~/one", { places });
      const task = await bench.prepare(
        "mkdir -p node_modules/x/lib node_modules/y src; echo 1 | tee node_modules/x/lib/a node_modules/y/b src/c src/d ~/both",
      );
      const spec = { places, prepared: [agent, task] };
      const [first, second] = await Promise.all([bench.start(spec), bench.start(spec)]);
      await Promise.all([first.snapshot(), second.snapshot()]);
      await outputIn(
        first,
        "echo 2 > node_modules/x/new; echo 2 > src/c; touch src/d; mv node_modules/y z; echo 2 > /agent/dep",
      );
      const look = "cat /agent/dep ~/one ~/both src/c; find node_modules -type f | sort";
      expect(await outputIn(second, look)).toBe("a\na\n1\n1\nnode_modules/x/lib/a\nnode_modules/y/b");
      expect((await second.changes(MiB)).files).toEqual([]);

      const { files, removed } = await first.changes(MiB);
      expect(files.map(({ path, change }) => `${change} ${path}`)).toEqual([
        "added node_modules/x/new",
        "deleted node_modules/y/b",
        "modified src/c",
        "added z/b",
      ]);
      const job = { remove: removed, tar: tarOf({ "workspace/src/c": "2\n" }), run: look, timeoutMs: 60_000 };
      expect((await bench.backend.runOnce(await bench.spec(spec), job)).output).toBe(
        "a\na\n1\n2\nnode_modules/x/lib/a\n",
      );
    });

    test("digests prepared files by their content, however they came to have it", async () => {
      const make = `mkdir -p src/deep docs; echo 1 | tee src/a src/deep/b docs/c top; ln -s top link`;
      const leavings = "mkdir target; touch target/CACHEDIR.TAG target/out src/deep/old.log";
      const prepared = [
        await bench.prepare("mkdir src; echo 0 | tee src/a src/below"),
        await bench.prepare(`${make}; echo '*.log' > .gitignore; ${leavings}`),
      ];
      const sandbox = await bench.start({ prepared });
      const after = (line: string) => outputIn(sandbox, `set -e; ${line}`).then(sandbox.digest);
      const start = await sandbox.digest();
      const editsAndUndoings = [
        ["echo 2 > src/deep/b", "echo 1 > src/deep/b"],
        ["echo 0 > src/a", "echo 1 > src/a"],
        ["rm src/below", "echo 0 > src/below"],
        ["chmod +x top", "chmod -x top"],
        ["ln -sf src/a link", "ln -sf top link"],
        ["echo 1 > src/new", "rm src/new"],
        ["rm -r docs; echo 1 > docs", "rm docs; mkdir docs; echo 1 > docs/c"],
        ["mv src moved", "mv moved src"],
        ["rm -r src/deep", "mkdir src/deep; echo 1 > src/deep/b"],
      ];
      const edited = [];
      for (const [edit, undoing] of editsAndUndoings) {
        edited.push(await after(edit));
        expect(await after(undoing), undoing).toBe(start);
      }
      expect(new Set([start, ...edited]).size).toBe(edited.length + 1);
      expect(await after("rm -r target; mkdir empty; touch src/new.log top")).toBe(start);
      expect(await after("rm docs/c")).toBe(await after("rmdir docs"));
    });

    test("does not mount a prepared layer's symlink", async () => {
      const planted = await bench.backend.layer({ key: "planted" }, async () =>
        tarOf({ "%2Fworkspace": { link: bench.options.cacheFolder } }),
      );
      expect(await outputIn(await bench.start({ prepared: [planted] }), "ls -A")).toBe("");
    });
  });
}
