import { stringify } from "yaml";
import { openHome } from "../../cli/embedded/home.ts";
import { startDatabase } from "../../cli/embedded/start-database.ts";
import { growth } from "./growth.ts";
import { costOfFairtrial } from "./measure.ts";
import { CHAT_AGENT } from "./provider.ts";
import type { Row } from "./row.ts";
import { commands, count, newestId, requests } from "./steps.ts";
import { projectWith, supportSuite } from "./stored.ts";

const ID = "left(md5(n::text), 16)";
const EARLIER = "created_at - n * interval '10 minutes'";

/** Copies what a run and a proposal left in the home, since to run that many would take an hour. */
async function multiply(home: string, run: string, times: number): Promise<void> {
  const database = startDatabase((await openHome(home)).databaseFolder);
  async function copy(table: string, where: string, changes: Record<string, string>): Promise<void> {
    const { rows } = await database.query(
      "select column_name as name from information_schema.columns where table_name = $1 and is_generated = 'NEVER' and column_name <> 'serial'",
      [table],
    );
    const names = (rows as { name: string }[]).map(({ name }) => name);
    await database.query(
      `insert into ${table} (${names.join()}) select ${names.map((name) => changes[name] ?? name).join()}
       from generate_series(1, ${times}) n, ${table} where ${where}`,
    );
  }
  const labels = "jsonb_build_object('branch', 'change-' || n / 3, 'commit', md5(n::text))";
  const older = { id: ID, idempotency_key: "null", created_at: EARLIER };
  await copy("experiments", `id = '${run}'`, { ...older, labels, ended_at: EARLIER });
  for (const table of ["documents", "cases", "rounds", "trials", "attempts"])
    await copy(table, `experiment = '${run}'`, { experiment: ID });
  await copy("proposals", "true", older);
  await copy("preflights", "true", { proposal: ID, experiment: "null" });
  await copy("workloads", "true", { version: "version + n" });
  await database.close();
}

/** The filters match nothing, so that all of the history has to be looked at. */
export function history(): AsyncIterable<Row> {
  return growth(10_000, async function* (runs) {
    const project = await projectWith({
      "experiment.yaml": supportSuite(5, 1, { gate: [] }),
      "agent.yaml": stringify({ name: "router", agent: CHAT_AGENT }),
      "tickets.csv": "query,expected\nOne?,refundable\nTwo?,refundable\nThree?,refundable\n",
    });
    const fairtrial = async (line: string) => (await costOfFairtrial(line.split(" "), project)).stdout.trim();
    await fairtrial("workload freeze tickets.csv");
    const proposal = await fairtrial(
      "proposal add Briefer --metric completion_rate --workload tickets --completion-bar 0.9",
    );
    await fairtrial(`proposal preflight ${proposal} agent.yaml`);
    await fairtrial("run");
    const id = await newestId(project);
    await multiply(project.env?.FAIRTRIAL_HOME ?? "", id, runs);

    const of = `${count(runs)} runs and proposals`;
    yield* commands(project, of, [
      ...["list", "list --limit 1000", "list --label branch=none", "list --verdict invalid", "show"],
      ...["run", "run --reuse 720h", `cancel ${id}`],
      ...["proposal list", "proposal list --status discarded", `proposal show ${proposal}`],
      ...["workload list", "workload show tickets", "project list", "token list"],
    ]);
    const trend = "/trend?project=default&name=support";
    yield* requests(project, of, [
      ...["/", "/?verdict=invalid", trend, `${trend}&branch=change-7`, `/experiments/${id}`, "/fleet"],
      ...["/proposals", "/proposals?status=discarded", `/proposals/${proposal}`],
      ...[
        "experiments",
        "experiments?label=branch=none",
        "proposals",
        "workloads",
        "projects",
        "workers",
        "tokens",
      ].map((rest) => `/v1/${rest}`),
      ...["/metrics", "/openapi.json", "/readyz"],
    ]);
  });
}
