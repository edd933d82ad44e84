import type { Tokens } from "../../../shared/admission/prices.ts";
import type { ToolCall } from "../../../shared/evidence/trajectory.ts";
import { count, type Json, object, string } from "./json.ts";
import { toolCall } from "./protocol.ts";

/** Past this, a stream's text is counted and not kept, so that a long one takes no more memory. */
const KEPT_CHARACTERS = 256 * 1024;

/** The price library takes time in proportion to a name. */
export const LONGEST_MODEL_NAME = 300;

interface WrittenCall {
  id: string;
  name: string;
  written: string;
  /** Its input is text of any form, and is not to be read as JSON. */
  freeForm?: boolean;
}

/** A model's answer, filled in as it arrives. */
export class Reply {
  model: string | null = null;
  tier: string | undefined;
  text = "";
  reasoning = "";
  readonly calls = new Map<unknown, WrittenCall>();
  /** The last figures reported, as the protocol names them. */
  rawUsage: Json = {};
  prompt: Omit<Tokens, "output_tokens"> | undefined;
  /** Set only by a final count. */
  outputTokens: number | undefined;
  /** The protocol's own ending was seen. */
  complete = false;
  /** How many came, counted in each chunk. Only Chat Completions has them. */
  choices: number | undefined;
  /** An error inside an answer that began with status 200. */
  error: Json | undefined;
  /** How much the model wrote, kept or not. */
  characters = 0;
  firstTokenAt: number | undefined;

  /** Returns `kept` with the new piece after it. */
  extend(kept: string, piece: string): string {
    if (piece === "") return kept;
    this.firstTokenAt ??= performance.now();
    this.characters += piece.length;
    if (kept.length >= KEPT_CHARACTERS) return kept;
    // V8 keeps a node for every `+`, several times the size of a token. Joining now and then frees them.
    return (kept.length % 1024) + piece.length >= 1024 ? [kept, piece].join("") : kept + piece;
  }

  addText(piece: string): void {
    this.text = this.extend(this.text, piece);
  }

  addReasoning(piece: string): void {
    this.reasoning = this.extend(this.reasoning, piece);
  }

  noteModel({ model, service_tier }: Json): void {
    this.model = string(model).slice(0, LONGEST_MODEL_NAME) || this.model;
    this.tier = string(service_tier) || this.tier;
  }

  /** Both of OpenAI's protocols count cached tokens within the prompt's, under different names. */
  noteInclusiveUsage(input: unknown, output: unknown, details: unknown): void {
    const input_tokens = count(input);
    // No prompt is empty: servers that do not count send zeros.
    if (!input_tokens) return;
    const { cached_tokens, cache_write_tokens } = object(details);
    const read = Math.min(count(cached_tokens) ?? 0, input_tokens);
    const written = Math.min(count(cache_write_tokens) ?? 0, input_tokens - read);
    this.prompt = { input_tokens, cache_read_tokens: read, cache_write_tokens: written };
    this.outputTokens = count(output);
  }

  toolCalls(): ToolCall[] {
    return Array.from(this.calls.values(), ({ id, name, written, freeForm }) =>
      freeForm ? { id, name, arguments: written } : toolCall(id, name, written),
    );
  }
}
