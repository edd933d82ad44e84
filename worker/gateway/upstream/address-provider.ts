import type { IncomingHttpHeaders } from "node:http";
import type { Provider } from "../../operator/settings.ts";
import type { Outgoing } from "./transport.ts";

/** Anything else could pick another account or workspace, and so make a sound key look rejected. */
const PASSED_HEADERS =
  /^(accept|content-type|user-agent|anthropic-(version|beta)|openai-beta|originator|session-id|thread-id|x-app|x-(claude-code|codex)-.*|x-openai-(subagent|internal-codex-.*))$/;

export interface AgentRequest {
  method: string;
  /** Below `/v1`. */
  path: string;
  query: string;
  headers: IncomingHttpHeaders;
}

/** The agent's request as the provider gets it: at its real address, with the real key. */
export function addressProvider(
  { url, key, protocol, location }: Provider,
  { method, path, query, headers: sent }: AgentRequest,
): Pick<Outgoing, "method" | "url" | "headers" | "direct"> {
  const headers: IncomingHttpHeaders = { "content-type": "application/json" };
  for (const [name, value] of Object.entries(sent)) if (PASSED_HEADERS.test(name)) headers[name] = value;
  const isMessages = path.startsWith("/messages");
  const isOpenAis = /^\/(chat|responses)/.test(path);
  if (isMessages) headers["anthropic-version"] ??= "2023-06-01";
  if (key && (isMessages || (protocol === "anthropic" && !isOpenAis))) headers["x-api-key"] = key;
  if (key && (isOpenAis || protocol === "openai")) headers.authorization = `Bearer ${key}`;
  // A local provider may be given data that must pass nobody else.
  return { method, url: url + path + query, headers, direct: location === "local" };
}
