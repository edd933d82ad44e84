import { untilAborted } from "../../sandbox/until-aborted.ts";
import type { AgentRun } from "../../shared/evidence/evidence.ts";
import { lastLine } from "../excerpts.ts";
import type { TrialGateway } from "../gateway/types.ts";
import type { AgentClock } from "./agent-clock.ts";
import {
  AgentFailed,
  blameExperiment,
  type Ending,
  endingOfError,
  FINISHED,
  InvalidExperiment,
} from "./endings.ts";
import type { Session } from "./session.ts";
import type { Trial } from "./trial.ts";

/** Checks see whole answers and the evidence keeps them whole, so more than this is refused and not cut. */
const LONGEST_ANSWERS = 8_000_000;

export interface Conversing {
  session: Session;
  gateway: TrialGateway;
  clock: AgentClock;
  /** Aborted by the clock, the gateway or the lease. */
  signal: AbortSignal;
}

/** Gives the case's prompts to the agent one by one, until one of its turns fails. */
export async function converse(
  trial: Trial,
  { session, gateway, clock, signal }: Conversing,
): Promise<{ turns: AgentRun["turns"]; ending: Ending }> {
  const turns: AgentRun["turns"] = [];
  let room = LONGEST_ANSWERS;
  try {
    for (const [at, { prompt }] of trial.case.turns.entries()) {
      signal.throwIfAborted();
      gateway.startTurn(at + 1);
      const turn = clock.time(() => untilAborted(session.conversation.turn(prompt), signal));
      const { answer, exit_code, failure } = await (at === 0 ? turn.catch(blameExperiment) : turn);
      room -= answer.length;
      if (room < 0)
        throw new AgentFailed("limit", `The agent's answers passed ${LONGEST_ANSWERS} characters.`);
      turns.push({ prompt, answer, exit_code });
      if (failure)
        throw new AgentFailed("crashed", `${failure} ${lastLine(session.sandbox?.log() ?? "")}`.trim());
    }
    return { turns, ending: FINISHED };
  } catch (error) {
    if (error instanceof InvalidExperiment) throw error;
    return { turns, ending: endingOfError(error) };
  }
}
