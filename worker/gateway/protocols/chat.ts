import type { ChatRequest, Message } from "../types.ts";
import { contentText, count, isObject, type Json, list, object, objects, string } from "./json.ts";
import { fetched, type Hosted, type Protocol, toolCall } from "./protocol.ts";
import type { Reply } from "./reply.ts";

/** The older `function_call` is one call with no id, whose result goes by its name. */
function callsIn(message: Json): Json[] {
  const { tool_calls, function_call } = message;
  if (!isObject(function_call)) return objects(tool_calls);
  return [{ index: 0, id: function_call.name, function: function_call }];
}

function readMessage(message: Json): Message {
  const { role } = message;
  const text = contentText(message.content);
  if (role === "tool" || role === "function") {
    return { role: "tool", id: string(message.tool_call_id ?? message.name), text, is_error: null };
  }
  if (role !== "assistant")
    return { role: role === "system" || role === "developer" ? "system" : "user", text };
  const tool_calls = callsIn(message).map((call) => {
    const { name, arguments: written, input } = object(call.function ?? call.custom);
    return toolCall(string(call.id), string(name), string(written ?? input));
  });
  return { role, text, tool_calls };
}

function readCall(piece: Json, choice: unknown, reply: Reply): void {
  const id = string(piece.id);
  const key = `${choice}:${piece.index}`;
  let call = reply.calls.get(key);
  // Some servers give every call the index 0, or none, so a new id is what starts a new call.
  if (call && id && call.id && id !== call.id) {
    reply.calls.set(reply.calls.size, call);
    reply.calls.delete(key);
    call = undefined;
  }
  call ??= { id, name: "", written: "", freeForm: isObject(piece.custom) };
  reply.calls.set(key, call);
  const { name, arguments: written, input } = object(piece.function ?? piece.custom);
  call.name ||= string(name);
  call.written = reply.extend(
    call.written,
    isObject(written) ? JSON.stringify(written) : string(written ?? input),
  );
}

function readChunk(chunk: Json, reply: Reply): void {
  reply.noteModel(chunk);
  const choices = objects(chunk.choices);
  reply.choices = (reply.choices ?? 0) + choices.length;
  for (const choice of choices) {
    const said = object(choice.delta ?? choice.message);
    if (!choice.index) {
      reply.addText(contentText(said.content) + string(said.refusal));
      reply.addReasoning(string(said.reasoning_content ?? said.reasoning));
    }
    for (const [index, call] of callsIn(said).entries())
      readCall({ index, ...call }, choice.index ?? 0, reply);
    // The second is DeepSeek's, for an answer that it broke off.
    if (["error", "insufficient_system_resource"].includes(string(choice.finish_reason)))
      reply.error ??= object(choice.error);
    else if (choice.finish_reason) reply.complete = true;
  }
  const usage = object(chunk.usage);
  reply.noteInclusiveUsage(usage.prompt_tokens, usage.completion_tokens, usage.prompt_tokens_details);
}

function hosted(body: Json): Hosted[] {
  const parts = objects(body.messages).flatMap(({ content }) => objects(content));
  return [
    ...objects(body.tools)
      .filter(({ type }) => type && type !== "function" && type !== "custom")
      .map(({ type }) => ({ feature: string(type) })),
    ...(body.web_search_options ? [{ feature: "web_search" }] : []),
    ...parts.flatMap(({ image_url, video_url, audio_url, file }) => [
      ...[image_url, video_url, audio_url].flatMap((link) => fetched(object(link).url ?? link)),
      ...(/^https?:/i.test(string(object(file).file_data)) ? fetched(object(file).file_data) : []),
    ]),
  ];
}

/** OpenAI Chat Completions. */
export const chat: Protocol = {
  name: "chat",
  path: "/chat/completions",
  readMessages: (body) => objects(body.messages).map(readMessage),
  hosted,
  maxOutput(body) {
    const each = count(body.max_completion_tokens ?? body.max_tokens);
    return each && each * (count(body.n) || 1);
  },
  askForUsage(body) {
    const options = object(body.stream_options);
    if (options.include_usage === true) return undefined;
    return {
      body: { ...body, stream_options: { ...options, include_usage: true } },
      // A client that did not ask for it may well read `choices[0]` of every chunk.
      isExtra: (chunk) => isObject(chunk.usage) && list(chunk.choices).length === 0,
    };
  },
  readEvent: readChunk,
  readWhole(body, reply) {
    readChunk(body, reply);
    reply.complete = Array.isArray(body.choices);
  },
};

function writeMessage(message: Message): Json {
  const { role, text: content } = message;
  if (role === "tool") return { role, content, tool_call_id: message.id };
  if (role !== "assistant" || message.tool_calls.length === 0) return { role, content };
  const tool_calls = message.tool_calls.map(({ id, name, arguments: given }) => ({
    id,
    type: "function",
    function: { name, arguments: typeof given === "string" ? given : JSON.stringify(given) },
  }));
  return { role, content: content || null, tool_calls };
}

export function writeChatRequest({ messages, tools }: ChatRequest): Json {
  const functions = tools?.map(({ name, description, parameters }) => ({
    type: "function",
    function: { name, description, parameters: parameters ?? { type: "object", properties: {} } },
  }));
  return { messages: messages.map(writeMessage), tools: functions?.length ? functions : undefined };
}
