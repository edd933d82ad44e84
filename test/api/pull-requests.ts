import type { Judge } from "../verdict/pull-requests.ts";
import type { Shape } from "../verdict/runs.ts";
import { CHAT, experiment, FAILED, TWO_ARMS } from "./samples.ts";
import { type inProcess, newTeam } from "./servers.ts";

/** Submits each pull request, and runs all that the API hands out. */
export async function apiJudge(server: ReturnType<typeof inProcess>, shape: Shape): Promise<Judge> {
  const { experiments, worker } = await newTeam(server);
  return async ({ agents, passes }) => {
    server.skip(1000);
    const arms = agents.map((name) => ({ name, agent: { ...CHAT, system: name } }));
    const design = { ...TWO_ARMS, arms, repetitions: shape.repetitions, reuse_ms: 24 * 3600_000 };
    const { id } = await experiments.submit(experiment(shape.cases, design));
    const leases = await worker.drain((lease) =>
      passes({ ...lease, case: Number(lease.case.name.replace("case-", "")) }) ? {} : FAILED,
    );
    const { verdict, arms: results } = await experiments.get(id);
    return { verdict, paid: leases.length, passed: results.map(({ passed }) => passed) };
  };
}
