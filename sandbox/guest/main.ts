import { Socket } from "node:net";
import { startupSnapshot } from "node:v8";
import type { GuestSettings } from "./exchange.ts";
import { rehearse } from "./rehearse.ts";
import { serve } from "./serve.ts";

function readSettings(): GuestSettings {
  return JSON.parse(process.argv.at(-1) ?? "");
}

async function main(): Promise<void> {
  const settings = readSettings();
  process.title = "fairtrial-guest";
  await serve(settings, new Socket({ fd: 0, writable: false }), new Socket({ fd: 1, readable: false }));
  // Quicker than Node's orderly exit, and there is nothing to save.
  process.kill(process.pid, "SIGKILL");
}

if (startupSnapshot.isBuildingSnapshot()) {
  void rehearse(readSettings());
  startupSnapshot.setDeserializeMainFunction(main);
} else void main();
