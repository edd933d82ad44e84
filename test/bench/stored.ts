import { stringify } from "yaml";
import { ReportFormat } from "../../shared/reports/formats.ts";
import { startServer } from "../support/fairtrial.ts";
import type { ProcessOptions } from "../support/processes.ts";
import { scratchFolder } from "../support/scratch.ts";
import { growth } from "./growth.ts";
import { costOfFairtrial } from "./measure.ts";
import { CHAT_AGENT, instantProvider } from "./provider.ts";
import type { Row } from "./row.ts";
import { commands, count, newestId, requests } from "./steps.ts";

/** 3,500 characters, with some that each format has to escape. */
const LONG_ANSWER = 'Ja, "Größe <M>" & 返品 are refundable; see §4.\n'.repeat(80);

export async function projectWith(files: Record<string, string>): Promise<ProcessOptions> {
  const { env } = await instantProvider(LONG_ANSWER);
  const operator = stringify({ providers: { openai: { trusted_for: ["personal"] } } });
  return {
    cwd: scratchFolder({ ...files, "operator.yaml": operator }),
    env: { ...env, FAIRTRIAL_HOME: scratchFolder(), FAIRTRIAL_CONFIG: "operator.yaml" },
  };
}

/** Four arms and a budget. A third of the cases fail, and each of those in its own words. */
export function supportSuite(cases: number, repetitions: number, more: object = {}): string {
  return stringify({
    name: "support",
    agent: CHAT_AGENT,
    arms: {
      current: {},
      terse: { system: "Be terse." },
      warm: { system: "Be warm." },
      legal: { system: "Cite." },
    },
    repetitions,
    early_stop: false,
    budget: { max_total_tokens: 1000 },
    cases: Array.from({ length: cases }, (_, n) => ({
      name: `ticket-${n}`,
      category: `queue-${n % 7}`,
      prompt: `Ticket ${n}: ${"my parcel came in the wrong size. ".repeat(1 + (n % 20))}`,
      expected: { contains: [n % 3 === 0 ? `voucher ${n}` : "refundable"] },
    })),
    ...more,
  });
}

export function storedRuns(): AsyncIterable<Row> {
  return growth(20_000, async function* (trials) {
    const project = await projectWith({
      "experiment.yaml": supportSuite(trials / 20, 5),
      "stricter.yaml": supportSuite(trials / 20, 5, { budget: { max_total_tokens: 500 } }),
    });
    const of = `${count(trials)} trials`;
    const server = await startServer(project);
    const remote = { ...project, env: { FAIRTRIAL_URL: server.url, FAIRTRIAL_TOKEN: server.adminToken } };
    yield* commands(remote, of, ["run --no-wait"]);
    const id = await newestId(remote);
    yield* commands(remote, of, [`cancel ${id}`]);
    await server.stop();

    yield* commands(project, of, [`resume ${id} --out reports`, `rescore ${id} stricter.yaml`]);
    const rescored = await newestId(project);
    yield* commands(project, of, [
      `compare ${id} ${rescored} --baseline-arm current --arm terse`,
      ...["show", "show --json", `show ${id} ticket-99`],
      ...ReportFormat.options.map((format) => `report ${id} --format ${format}`),
    ]);
    const at = `/experiments/${id}`;
    yield* requests(project, of, [
      ...[
        at,
        `${at}?find=ticket-99`,
        `${at}/trials?status=lost`,
        `/trials/${id}-${trials}`,
        `/trials/${id}-1/steps/1`,
      ],
      ...["", "/progress", "/manifest", "/report", "/trials?arm=legal", "/trials?case=ticket-99"].map(
        (rest) => `/v1${at}${rest}`,
      ),
      ...["", "/evidence"].map((rest) => `/v1${at}/trials/${id}-${trials}${rest}`),
      `/v1${at}/compare?baseline=${rescored}&baseline_arm=current&arm=terse`,
    ]);
  });
}

export function workloads(): AsyncIterable<Row> {
  return growth(100_000, async function* (queries) {
    const rows = Array.from(
      { length: queries },
      (_, n) =>
        `"Order ${n}, to anna${n}@example.org: ${"where is it? ".repeat(1 + (n % 30))}",intent-${n % 40},refundable\n`,
    );
    const project = await projectWith({
      "tickets.csv": `prompt,category,expected\n${rows.join("")}`,
      "agent.yaml": stringify({ name: "router", agent: CHAT_AGENT }),
    });
    const of = `${count(queries)} queries`;
    yield* commands(project, of, [
      "init --from tickets.csv",
      "workload freeze tickets.csv --limit 100000",
      ...[
        "workload list",
        "workload show tickets",
        "workload export tickets",
        "workload export tickets --out out.csv",
      ],
      "plan agent.yaml --cases workload:tickets",
    ]);
    const terms = "--metric total_tokens --workload tickets --route intent-3=gpt-4o --json".split(" ");
    const added = await costOfFairtrial(["proposal", "add", "A larger model is briefer", ...terms], project);
    yield [`proposal add, ${of}`, added];
    const { id } = JSON.parse(added.stdout);
    yield* commands(project, of, [
      `proposal preflight ${id} agent.yaml`,
      `proposal live ${id} 10 --baseline 17`,
    ]);
    yield* requests(project, of, ["/v1/workloads", "/v1/workloads/tickets@1"]);
    yield* commands(project, of, ["workload delete tickets@1"]);
  });
}

export function check(): AsyncIterable<Row> {
  return growth(200, async function* (cases) {
    const files = (path: string, content: string) => ({ files: [{ path, content }] });
    const suite = stringify({
      name: "words",
      agent: { run: "true" },
      verify: "sh test.sh",
      cases: Array.from({ length: cases }, (_, n) => ({
        prompt: `Write word${n}.`,
        hidden: files("test.sh", `grep -q word${n} answer`),
        solution: files("answer", `word${n}`),
      })),
    });
    yield* commands(await projectWith({ "experiment.yaml": suite }), `${cases} cases`, [
      "check --isolation namespace",
    ]);
  });
}
