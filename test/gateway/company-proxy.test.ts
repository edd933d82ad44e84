import { expect, test } from "vitest";
import { proxyFor } from "../../worker/outbound/proxy-for.ts";
import { startProxy } from "../support/company-proxy.ts";
import { fakeNetwork, setUp, webServer } from "./harness.ts";

const NO_PROXY = "Corp.test, .lab.test,one.test:8443 10.0.0.0/8,[fd00::1]:443,fd01::/16,1.2.3.4/99";

test.each([
  ["https://api.test", true],
  ["http://api.test", false],
  ["https://notcorp.test", true],
  ["https://corp.test", false],
  ["https://a.b.corp.test", false],
  ["https://a.lab.test", false],
  ["https://one.test", true],
  ["https://one.test:8443", false],
  ["https://10.1.2.3", false],
  ["https://11.1.2.3", true],
  ["https://[fd00::1]", false],
  ["https://[fd00::1]:444", true],
  ["https://[fd01::7]", false],
  ["https://localhost:8080", false],
  ["https://127.0.0.1:8080", false],
  ["https://[::1]", false],
])("%s goes through HTTPS_PROXY: %s", (address, proxied) => {
  const proxy = proxyFor({ https_proxy: "proxy.test:3128", NO_PROXY }, address);
  expect(proxy).toBe(proxied ? "http://proxy.test:3128/" : undefined);
});

test("a proxy of another kind is refused by its variable's name, without its password", () => {
  expect(() => proxyFor({ HTTPS_PROXY: "socks5://a:secret@proxy.test" }, "https://api.test")).toThrow(
    /^HTTPS_PROXY must be(?!.*secret)/,
  );
});

async function behindProxy(env = {}) {
  const { port } = await webServer((request, response) => response.end(request.headers.host));
  const proxy = await startProxy(port);
  const hosts = {
    "docs.test": ["93.184.216.34"],
    "inner.test": ["10.0.0.7"],
    "near.test": ["93.184.216.35"],
  };
  const gateway = await setUp({
    env: { ...proxy.env, NO_PROXY: "near.test", ...env },
    network: fakeNetwork(hosts, port),
    operator: { egress: { allow: ["*", "named.test", "inner.test"] } },
    egress: { allow: ["*"] },
  });
  return { proxy, ...gateway };
}

test("a host is tunnelled to at the address that was checked, and by name only if the operator wrote that name", async () => {
  const { proxy, tunnel, raw, network } = await behindProxy();
  const statuses = [];
  for (const host of ["docs", "inner", "unknown", "named", "near"])
    statuses.push((await tunnel(`${host}.test:443`)).status);
  expect(statuses).toEqual([200, 403, 502, 200, 200]);
  expect((await raw("http://docs.test/")).text).toBe("docs.test");
  expect(proxy.asked).toEqual([
    "CONNECT 93.184.216.34:443",
    "CONNECT named.test:443",
    "CONNECT 93.184.216.34:80",
  ]);
  expect(network.dialled).toEqual(["93.184.216.35:443"]);
});

test("the proxy's refusal is in the evidence", async () => {
  const { env } = await startProxy();
  const { tunnel, trial } = await behindProxy({ HTTPS_PROXY: env.HTTPS_PROXY.replace("worker", "nobody") });
  expect((await tunnel("docs.test:443")).status).toBe(502);
  expect((await trial.close()).egress).toMatchObject([{ reason: "the proxy answered 407" }]);
});

test("a stream that stalls behind the proxy is the provider's fault", async () => {
  const { port } = await webServer((_, response) =>
    response.writeHead(200, { "content-type": "text/event-stream" }).write(": hello\n\n"),
  );
  const { ask, trial } = await setUp({
    env: { ...(await startProxy()).env, OPENAI_BASE_URL: `http://provider.test:${port}/v1` },
    operator: { providers: { openai: { stall_after: "300ms" } } },
  });
  await ask("chat", { stream: true });
  expect((await trial.close()).stop.kind).toBe("provider_error");
});

test("a proxy that refuses the worker's login is no failure of the agent's", async () => {
  const HTTP_PROXY = (await startProxy()).env.HTTP_PROXY.replace("worker", "nobody");
  const { ask, trial } = await setUp({
    env: { HTTP_PROXY, OPENAI_BASE_URL: "http://provider.test/v1" },
    operator: { providers: { openai: { retry_for: "1ms" } } },
  });
  await ask("chat");
  expect((await trial.close()).stop?.cause).toContain("407");
});
