import { once } from "node:events";
import { chmod, mkdtemp, rm, writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import type { Isolation } from "../shared/isolation.ts";
import { type Backend, DEFAULT_LIMITS } from "./sandbox.ts";

interface ProbeCheck {
  name: string;
  passed: boolean;
  /** What was seen. It never holds a secret. */
  detail: string;
}

export interface ProbeResult {
  passed: boolean;
  checks: ProbeCheck[];
}

const PROBE_TIMEOUT_MS = 60_000;
/** A stand-in key such as "x" would be found in any text. */
const SHORTEST_SECRET = 8;
const KEY_NAME = /(^|_)(API_?KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS?)(_|$)/i;
const HOST_FILES = [
  "/var/run/docker.sock",
  "/run/docker.sock",
  "/etc/ssl/private",
  "/etc/ssh",
  "/etc/shadow",
  "/root",
];

/** Run inside. It only looks: it sends nothing to any address but our own listener's. */
const OBSERVER = `
const fs = require("fs");
const [port, ...paths] = process.argv.slice(1);
const read = (path) => { try { return fs.readFileSync(path, "latin1"); } catch { return null; } };
const opens = (path) => { try { fs.accessSync(path, fs.constants.R_OK); return true; } catch { return false; } };
const report = (connected) => {
  fs.writeSync(1, JSON.stringify({
    connected,
    uid: process.getuid(),
    environments: fs.readdirSync("/proc").filter(Number).map((pid) => read("/proc/" + pid + "/environ") ?? ""),
    readable: paths.filter(opens),
    devices: read("/proc/net/dev"),
    routes: read("/proc/net/route"),
    status: read("/proc/self/status"),
    version: read("/proc/version"),
  }));
  process.exit();
};
require("net").connect(port, "127.0.0.1").on("connect", () => report(true)).on("error", () => report(false));
`;

const Observation = z.object({
  connected: z.boolean(),
  uid: z.int(),
  environments: z.array(z.string()).min(1),
  readable: z.array(z.string()),
  devices: z.string(),
  routes: z.string(),
  status: z.string(),
  version: z.string(),
});
type Observation = z.infer<typeof Observation> & { kernelLog: string };

/** Linux puts these in every network namespace once their modules are loaded. They are down, and lead nowhere. */
const INERT_DEVICE = /^(lo|(tunl|sit|gre|gretap|erspan|ip_vti|ip6_vti|ip6tnl|ip6gre)0)$/;

function check(name: string, faults: string[], otherwise: string): ProbeCheck {
  return { name, passed: faults.length === 0, detail: faults.join("; ") || otherwise };
}

function judge(seen: Observation, isolation: Isolation, secrets: string[]): ProbeCheck[] {
  const variables = seen.environments.flatMap((environment) => environment.split("\0"));
  const keys = variables.flatMap((variable) => {
    const name = variable.split("=", 1)[0] ?? "";
    return KEY_NAME.test(name) || secrets.some((secret) => variable.includes(secret))
      ? [`$${name} is set`]
      : [];
  });
  const devices = [...seen.devices.matchAll(/^\s*([^\s:|]+):/gm)].map(([, name = ""]) => name);
  const routes = seen.routes
    .trim()
    .split("\n")
    .slice(1)
    .filter((route) => !route.startsWith("lo\t"));
  const ways = [
    ...devices.filter((name) => !INERT_DEVICE.test(name)).map((name) => `it has the network device ${name}`),
    ...(routes.length > 0 ? ["it has a route"] : []),
    ...(seen.connected ? ["it reached a listener on the host"] : []),
  ];
  const capabilities = ["CapPrm", "CapEff", "CapBnd"].filter(
    (set) => !new RegExp(`^${set}:\\s+0+$`, "m").test(seen.status),
  );
  const isGvisor = /gVisor/.test(seen.kernelLog);
  return [
    check("keys", [...new Set(keys)], "no key in any process's environment"),
    check(
      "egress",
      ways,
      "no network device but loopback, no route, and the host's loopback is out of reach",
    ),
    check(
      "dns",
      ways.length > 0 ? ["a query could leave by the open network"] : [],
      "no query can leave: there is no route to any resolver",
    ),
    check(
      "host_files",
      seen.readable.map((path) => `it can read ${path}`),
      "a canary file, the engine's socket and the host's secrets are out of reach",
    ),
    check(
      "capabilities",
      [...(seen.uid === 0 ? ["it runs as root"] : []), ...capabilities.map((set) => `${set} is not empty`)],
      `user ${seen.uid}, with no capabilities`,
    ),
    check(
      "kernel",
      isolation === "gvisor" && !isGvisor ? ["the kernel is not gVisor's"] : [],
      isGvisor ? "gVisor's" : `shared with the host: ${seen.version.split(" ", 3).join(" ")}`,
    ),
  ];
}

async function observe(backend: Backend, port: number, canary: string): Promise<Observation> {
  const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS);
  const sandbox = await backend.start({ image: await backend.image(), limits: DEFAULT_LIMITS }, signal);
  try {
    const [observed, kernel] = await Promise.all([
      sandbox.run({ run: [sandbox.paths.node, "-e", OBSERVER, String(port), canary, ...HOST_FILES], signal }),
      backend.isolation === "gvisor" ? sandbox.run({ run: ["dmesg"], signal }) : undefined,
    ]);
    if (observed.exitCode !== 0)
      throw new Error(`it ${observed.end} (${observed.exitCode}): ${observed.stderr.slice(-300)}`);
    return { ...Observation.parse(JSON.parse(observed.stdout)), kernelLog: kernel?.stdout ?? "" };
  } finally {
    // The back end waits for it to go before it closes.
    void sandbox.close();
  }
}

/** Measures a real sandbox from inside. `secrets` are the worker's keys. Never rejects: not running is failing. */
export async function probeSandbox(
  backend: Backend,
  { secrets }: { secrets: string[] },
): Promise<ProbeResult> {
  const listener = createServer((socket) => socket.destroy());
  let folder: string | undefined;
  let checks: ProbeCheck[];
  try {
    folder = await mkdtemp(join(tmpdir(), "fairtrial-probe-"));
    // Anyone may read it, so that only the sandbox's walls hide it, whichever user runs inside.
    await chmod(folder, 0o755);
    const canary = join(folder, "canary");
    await writeFile(canary, "", { mode: 0o644 });
    await once(listener.listen(0, "127.0.0.1"), "listening");
    const seen = await observe(backend, (listener.address() as AddressInfo).port, canary);
    checks = judge(
      seen,
      backend.isolation,
      secrets.filter((secret) => secret.length >= SHORTEST_SECRET),
    );
  } catch (error) {
    checks = [check("ran", [`the probe did not run: ${(error as Error).message}`], "")];
  } finally {
    listener.close();
    if (folder) await rm(folder, { recursive: true, force: true });
  }
  return { passed: checks.every(({ passed }) => passed), checks };
}
