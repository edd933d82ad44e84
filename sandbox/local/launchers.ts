import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { constants, openSync, rmSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { SandboxError } from "../sandbox.ts";
import { commandLine, quote } from "../shell.ts";
import { killGroup, type Started } from "./local-box.ts";

const PIPES_AT_ONCE = 96;
const IDLE_MS = 10_000;
/** Descriptor 3 ends when the worker goes, however that happens. Each sandbox dies with its launcher. */
const WATCH_WORKER = "{ read -r _ <&3; kill -9 0; } >/dev/null & exec 3<&-\n";

/** A shell that runs one bubblewrap after another. */
interface Launcher {
  shell: ChildProcess;
  lines: AsyncIterator<string>;
  retirement?: NodeJS.Timeout;
}

/** In a session of its own, so that Ctrl-C reaches the worker alone. */
async function startLauncher(env: Record<string, string>): Promise<Launcher> {
  const stdio = ["pipe", "pipe", "ignore", "pipe"] as const;
  const shell = spawn("/bin/sh", ["-s"], { env, cwd: "/", detached: true, stdio: [...stdio] });
  await once(shell, "spawn");
  shell.once("exit", () => killGroup(shell.pid as number)).unref();
  for (const pipe of shell.stdio) (pipe as Socket | null)?.on("error", () => {}).unref();
  shell.stdin?.write(WATCH_WORKER);
  return { shell, lines: createInterface({ input: shell.stdout as Socket })[Symbol.asyncIterator]() };
}

/** bubblewrap's own status is that of the sandbox's command, unless it was killed before it could report one. */
async function readEnd(first: IteratorResult<string>, lines: AsyncIterator<string>): Started["ended"] {
  let reported = false;
  for (let line = first; !line.done; line = await lines.next()) {
    reported ||= line.value.includes('"exit-code"');
    if (!/^\d+$/.test(line.value)) continue;
    const code = Number(line.value);
    if (code > 128 && !reported) break;
    return { code, fromOutside: false };
  }
  return { code: null, fromOutside: true };
}

/**
 * Starts bubblewrap from small shells. To fork the worker itself takes time in proportion to its memory, as long
 * as the sandbox takes to start, and holds up every stream that it is passing on. `folder` is for named pipes.
 */
export function openLaunchers(
  bwrap: string,
  env: Record<string, string>,
  folder: string,
): (args: string[]) => Promise<Started> {
  const idle = new Set<Launcher>();
  const unusedPipes: string[] = [];

  /** Anyone may open them, so that the sandbox's user can as /dev/stdout. The folder keeps all others out. */
  function makePipes(): string {
    const paths = Array.from({ length: PIPES_AT_ONCE }, () => join(folder, randomUUID()));
    execFileSync("mkfifo", ["-m", "666", ...paths], { stdio: "ignore" });
    unusedPipes.push(...paths.slice(1));
    return paths[0] as string;
  }

  function nextPipe(flags: number): { path: string; socket: Socket } {
    const path = unusedPipes.pop() ?? makePipes();
    const writable = flags === constants.O_RDWR;
    const fd = openSync(path, flags | constants.O_NONBLOCK);
    return { path, socket: new Socket({ fd, writable, readable: !writable }) };
  }

  async function takeLauncher(): Promise<Launcher> {
    for (const launcher of idle) {
      idle.delete(launcher);
      clearTimeout(launcher.retirement);
      if (launcher.shell.signalCode === null) return launcher;
    }
    return startLauncher(env);
  }

  function rest(launcher: Launcher): void {
    idle.add(launcher);
    const retire = (): void => void (idle.delete(launcher) && launcher.shell.stdin?.end());
    launcher.retirement = setTimeout(retire, IDLE_MS).unref();
  }

  return async (args) => {
    const launcher = await takeLauncher();
    const { shell, lines } = launcher;
    const pipes = [
      nextPipe(constants.O_RDWR),
      nextPipe(constants.O_RDONLY),
      nextPipe(constants.O_RDONLY),
    ] as const;
    const [stdin, stdout, stderr] = pipes;
    const line = commandLine([bwrap, "--json-status-fd", "3", ...args]);
    const status = (shell.stdout as Socket).ref();
    shell.stdin?.write(
      `${line} 3>&1 <${quote(stdin.path)} >${quote(stdout.path)} 2>${quote(stderr.path)}; echo $?\n`,
    );
    // By its first word, the shell has opened the pipes.
    const first = await lines.next();
    for (const { path } of pipes) rmSync(path, { force: true });
    if (first.done) {
      for (const { socket } of pipes) socket.destroy();
      throw new SandboxError("engine", "The shell that starts sandboxes was stopped from outside.");
    }
    const ended = readEnd(first, lines).then((end) => {
      status.unref();
      if (end.fromOutside) shell.kill("SIGKILL");
      else rest(launcher);
      return end;
    });
    return {
      stdin: stdin.socket,
      stdout: stdout.socket,
      stderr: stderr.socket,
      ended,
      kill: () => void shell.kill("SIGKILL"),
    };
  };
}
