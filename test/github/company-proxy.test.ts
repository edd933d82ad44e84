import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createServer } from "node:tls";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { pongProvider, questions } from "../cli/project.ts";
import { listen } from "../gateway/harness.ts";
import { startProxy } from "../support/company-proxy.ts";
import { runFairtrial, startServer, startWorker } from "../support/fairtrial.ts";
import { scratchFolder } from "../support/services.ts";
import { startGitHub } from "./github-server.ts";
import { openPullRequest } from "./pull-request.ts";
import { jobVariables, useAction } from "./runner.ts";

const NEW_CERTIFICATE =
  "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=company -addext subjectAltName=DNS:*.company.test";

test("a worker and the Action reach the API, the provider and GitHub through a proxy, over TLS", async () => {
  const cwd = scratchFolder();
  execFileSync("openssl", NEW_CERTIFICATE.split(" "), { cwd, stdio: "ignore" });
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => readFileSync(join(cwd, name)));
  /** An address for a server of ours that only the proxy can reach. */
  async function behindTls(name: string, address: string) {
    const { port, pathname } = new URL(address);
    const front = createServer({ key, cert }, (socket) =>
      pipeline(socket, connect(Number(port), "127.0.0.1"), socket, () => {}),
    );
    return `https://${name}.company.test:${await listen(front)}${pathname.replace(/\/$/, "")}`;
  }
  const [proxy, provider, github, api] = await Promise.all([
    startProxy(),
    pongProvider(),
    startGitHub(),
    startServer(),
  ]);
  const env = { ...proxy.env, NODE_EXTRA_CA_CERTS: join(cwd, "cert.pem") };
  const server = await behindTls("api", api.url);
  const admin = { env: { ...env, FAIRTRIAL_URL: server, FAIRTRIAL_TOKEN: api.adminToken } };
  const tokenFor = async (role: string) =>
    (await runFairtrial(["token", "create", "--project", "shop", "--role", role], admin)).stdout.trim();

  const OPENAI_BASE_URL = await behindTls("provider", provider.env.OPENAI_BASE_URL);
  const workerEnv = { ...env, ...provider.env, OPENAI_BASE_URL };
  await startWorker({ url: server, token: await tokenFor("worker"), args: ["--chat-only"], env: workerEnv });
  const file = stringify(questions(["ping"], { repetitions: 1, gate: [{ metric: "pass_rate", min: 1 }] }));
  const push = openPullRequest({ "README.md": "" }).push({ "experiment.yaml": file });
  const variables = jobVariables({ ...github, apiUrl: await behindTls("github", github.apiUrl) }, push);
  const job = await useAction(variables, { with: { server, token: await tokenFor("submit") }, env }).finished;

  expect(job, job.log).toMatchObject({ code: 0, outputs: { verdict: "pass" } });
  expect(github.firstLines()).toHaveLength(1);
  expect(new Set(proxy.asked.map((line) => line.split(".")[0]))).toEqual(
    new Set(["CONNECT api", "CONNECT provider", "CONNECT github"]),
  );
});
