import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo, Server } from "node:net";
import { onCleanUp } from "../support/clean-up.ts";

export const CHAT_AGENT = { adapter: "chat", model: "gpt-4o-mini", provider: "openai" };

const answerWith = (content: string): string =>
  JSON.stringify({
    id: "answer",
    object: "chat.completion",
    model: CHAT_AGENT.model,
    choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content } }],
    usage: { prompt_tokens: 12, completion_tokens: 5, total_tokens: 17 },
  });

export async function listen(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onCleanUp(() => server.close());
  return (server.address() as AddressInfo).port;
}

/** Gives the same answer to every chat completion, at once. `env` points an OpenAI client at it. */
export async function instantProvider(
  text = "The answer is yes.",
): Promise<{ env: NodeJS.ProcessEnv; calls(): number }> {
  const answer = answerWith(text);
  let calls = 0;
  const server = createServer((request, response) => {
    calls++;
    request.resume().on("end", () => response.setHeader("content-type", "application/json").end(answer));
  });
  const env = { OPENAI_API_KEY: "dummy", OPENAI_BASE_URL: `http://127.0.0.1:${await listen(server)}/v1` };
  return { env, calls: () => calls };
}
