// The `verified-done` hook. An agent runs it in the sandbox, once for each event, with the event on stdin.
import { readFileSync } from "node:fs";
import { handleEvent } from "./verified-done.ts";

// An error exits with 1, which both agents take as leave to go on.
const reason = handleEvent(JSON.parse(readFileSync(0, "utf8")), JSON.parse(process.argv[2] ?? ""));
if (reason) process.stdout.write(JSON.stringify({ decision: "block", reason }));
