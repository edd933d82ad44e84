import { expect, onTestFinished, test } from "vitest";
import { DEFAULT_LIMITS } from "../../sandbox/sandbox.ts";
import { describeWith, isolationNeeds } from "../support/services.ts";
import { backendOf } from "../worker/harness.ts";
import { fakeNetwork, setUp, webServer } from "./harness.ts";

const ask = (prompt, flags = "") =>
  `curl -sN ${flags} $ANTHROPIC_BASE_URL/v1/messages -d '{"model":"m","stream":true,"messages":[{"role":"user","content":"${prompt}"}]}'`;

for (const isolation of ["namespace", "gvisor"]) {
  describeWith(isolationNeeds[isolation], `real clients in a ${isolation} sandbox`, () => {
    test("reach models, services and allowed hosts through the one channel", async () => {
      const site = await webServer(async (request, response) => {
        const sent = Buffer.concat(await request.toArray());
        response.end(
          request.url === "/large" ? Buffer.alloc(8e6) : `${sent.length} ${request.headers.authorization}`,
        );
      });
      const { trial } = await setUp({
        reply: ({ messages }) => ({ cut: { cut: "reset", quit: "stall" }[messages[0].text] }),
        network: fakeNetwork({ "site.test": ["8.1.2.3"] }, site.port),
        operator: { services: { orders: { url: site.url, secret_env: "TOKEN" } } },
        env: { TOKEN: "orders-secret" },
        services: ["orders"],
        egress: { allow: ["site.test"] },
      });
      const backend = await backendOf(isolation);
      const sandbox = await backend.start({ image: await backend.image(), limits: DEFAULT_LIMITS });
      onTestFinished(() => sandbox.close());
      const env = trial.variables(sandbox.forward(trial.accept));
      const run = async (line) => (await sandbox.run({ run: line, env })).stdout.trim();
      const python = (url) =>
        run(`python3 -c 'import urllib.request as u; print(len(u.urlopen("${url}").read()))'`);

      expect(await run(`${ask("cut")} >/dev/null; echo $?`)).toBe("18");
      expect(await run(`${ask("quit", "-m 1")} >/dev/null; echo $?`)).toBe("28");
      expect(await run(ask("hello"))).toContain("message_stop");
      expect(await run("curl -s $ORDERS_URL/7")).toBe("0 Bearer [redacted]");
      expect(await python("http://site.test/large")).toBe("8000000");
      expect(await run("curl -sp http://site.test/large | wc -c")).toBe("8000000");
      expect(await run("head -c 3000000 /dev/zero | curl -s -T - http://site.test/")).toBe(
        "3000000 undefined",
      );
      expect(await run("curl -s -w '%{http_connect}' https://other.test/")).toBe("403");

      const { egress, stop } = await trial.close();
      expect(stop).toBeNull();
      expect(egress.map(({ kind, allowed }) => `${kind} ${allowed}`)).toEqual([
        "service true",
        "http true",
        "connect true",
        "http true",
        "connect false",
      ]);
    });
  });
}
