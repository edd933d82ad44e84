// main.ts [NAME...]: runs those benchmarks, or all but the long ones.
import { availableParallelism, loadavg, totalmem } from "node:os";
import { type ComponentName, components, isUsable } from "../../infra/services/components.ts";
import { cleanUp } from "../support/clean-up.ts";
import { type Benchmark, describeRow, isMissed } from "./row.ts";

interface Entry {
  load(): Promise<Benchmark>;
  needs?: ComponentName[];
  /** It runs only when it is named. */
  long?: true;
}

const BENCHMARKS: Record<string, Entry> = {
  chat: { load: async () => (await import("./chat.ts")).chat, needs: ["time"] },
  gvisor: {
    load: async () => (await import("./sandbox.ts")).trials("gvisor", 1.7),
    needs: ["docker", "gvisor"],
  },
  runc: { load: async () => (await import("./sandbox.ts")).trials("container", 1.5), needs: ["docker"] },
  bubblewrap: {
    load: async () => (await import("./sandbox.ts")).trials("namespace", 0.5),
    needs: ["docker", "bubblewrap"],
  },
  warm: { load: async () => (await import("./sandbox.ts")).warmWorker, needs: ["docker", "gvisor"] },
  workspaces: { load: async () => (await import("./sandbox.ts")).largeTrials, needs: ["docker", "gvisor"] },
  gateway: { load: async () => (await import("./gateway.ts")).gateway },
  throughput: { load: async () => (await import("./api.ts")).throughput, needs: ["postgres", "s3"] },
  heartbeats: { load: async () => (await import("./api.ts")).heartbeats, needs: ["postgres", "s3"] },
  claims: { load: async () => (await import("./api.ts")).claims, needs: ["postgres"] },
  resubmit: {
    load: async () => (await import("./large-files.ts")).resubmit,
    needs: ["time", "postgres", "s3"],
  },
  "start-up": { load: async () => (await import("./commands.ts")).startUp, needs: ["time"] },
  "long-trajectory": { load: async () => (await import("./commands.ts")).longTrajectory, needs: ["time"] },
  action: { load: async () => (await import("./commands.ts")).action },
  "many-cases": { load: async () => (await import("./commands.ts")).manyCases, needs: ["time"], long: true },
  "long-prompts": {
    load: async () => (await import("./commands.ts")).longPrompts,
    needs: ["time"],
    long: true,
  },
  "many-trials": {
    load: async () => (await import("./commands.ts")).manyTrials,
    needs: ["time"],
    long: true,
  },
  "stored-runs": { load: async () => (await import("./stored.ts")).storedRuns, needs: ["time"], long: true },
  history: { load: async () => (await import("./history.ts")).history, needs: ["time"], long: true },
  workloads: { load: async () => (await import("./stored.ts")).workloads, needs: ["time"], long: true },
  check: { load: async () => (await import("./stored.ts")).check, needs: ["time", "bubblewrap"], long: true },
  "most-trials": {
    load: async () => (await import("./most-trials.ts")).mostTrials,
    needs: ["postgres", "s3"],
    long: true,
  },
  "tar-upload": {
    load: async () => (await import("./large-files.ts")).tarUpload,
    needs: ["postgres", "s3"],
    long: true,
  },
  "git-cases": {
    load: async () => (await import("./git-cases.ts")).gitCases,
    needs: ["time", "postgres", "s3"],
    long: true,
  },
  "trace-log": { load: async () => (await import("./traces.ts")).traceLog, needs: ["time"], long: true },
  spend: { load: async () => (await import("./spend.ts")).spend },
  faults: {
    load: async () => (await import("./faults.ts")).faults,
    needs: ["docker", "postgres", "s3"],
    long: true,
  },
  statistics: { load: async () => (await import("./statistics.ts")).statistics, long: true },
};

const named = process.argv.slice(2);
const unknown = named.filter((name) => !Object.hasOwn(BENCHMARKS, name));
if (unknown.length > 0) {
  console.error(
    `There is no benchmark ${unknown.join(", ")}. Choose from ${Object.keys(BENCHMARKS).join(", ")}.`,
  );
  process.exit(2);
}

const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(
  `${availableParallelism()} cores, ${memory}, Node ${process.version}, load ${loadavg()[0].toFixed(1)}`,
);
const summary: string[] = [];
for (const name of named.length > 0 ? named : Object.keys(BENCHMARKS)) {
  const { load, needs = [], long } = BENCHMARKS[name];
  const missing = needs.map((need) => components[need]).find((need) => !isUsable(need, process.env));
  if (long && named.length === 0) {
    summary.push(`Not measured: ${name} is long, so ask for it with \`npm run bench -- ${name}\`.`);
  } else if (missing) {
    summary.push(`Not measured: ${name} needs ${missing.label}: ${missing.howToGet}.`);
  } else {
    console.log(`\n${name}`);
    try {
      for await (const row of (await load())()) {
        console.log(describeRow(row));
        if (isMissed(row)) summary.push(`Missed: ${name}: ${row.work}`);
      }
    } catch (error) {
      console.error(error);
      summary.push(`Not measured in full: ${name}: ${String(error).split("\n")[0]}`);
      process.exitCode = 1;
    }
    await cleanUp();
  }
}
console.log(`\n${summary.join("\n") || "Every target was met."}`);
