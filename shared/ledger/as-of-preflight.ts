import type { Proposal } from "./proposal.ts";

/** The proposal without the pre-flights that others have started since this one. */
export function asOfPreflight(proposal: Proposal, experiment: string | null): Proposal {
  const all = proposal.earlier_preflights;
  const at = all.findIndex((each) => each.experiment === experiment);
  const preflight = all[at];
  return preflight ? { ...proposal, preflight, earlier_preflights: all.slice(at + 1) } : proposal;
}
