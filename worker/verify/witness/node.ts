/** Required before any code of the workspace, in every Node process. */
export const NODE_WITNESS = String.raw`
const { appendFileSync, readFileSync } = require("fs");
const { join, relative } = require("path");
const { fileURLToPath } = require("url");

const listed = (name) => new Set(readFileSync(join(__dirname, name), "utf8").split("\0"));
const record = (line) => appendFileSync(join(__dirname, "records"), line.replace(/\n/g, " ") + "\n");
const root = process.env.WITNESS_ROOT || "/workspace";
const inner = (file) => relative(root, file.startsWith("file:") ? fileURLToPath(file) : file);

const inline = process.execArgv.some((arg) => /^(-e|-p|--eval|--print)/.test(arg));
const main = inline || !process.argv[1] ? "-" : inner(process.argv[1]);
const tests = listed("tests");
const isTest = (tests.has(main) || tests.has(main + ".js")) && !process.execArgv.includes("--test");
const isRunner = /node_modules\/(\.bin\/)?(@?jest|@?vitest|mocha|tinypool)/.test(main);

let ranDry = false;

function callSites(limit) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: (_, sites) => sites, stackTraceLimit: limit });
  const sites = new Error().stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return sites.filter((site) => site.getFileName() !== __filename);
}

// Node ends with code 0 when all that is left is a promise that nothing will settle.
function watchPromises(changed) {
  const { promiseHooks } = require("v8");
  const agents = new WeakSet();
  const waits = new Map();
  let left = 10000;
  const stopLooking = promiseHooks && promiseHooks.onInit((promise, parent) => {
    if (--left === 0) stopLooking();
    const site = callSites(8).find((each) => /^(\/|file:)/.test(each.getFileName()));
    const path = site && inner(site.getFileName());
    if (changed.has(path)) agents.add(promise);
    else if (tests.has(path) && agents.has(parent)) waits.set(promise, [path, site.getLineNumber()]);
  });
  if (!stopLooking) return;
  promiseHooks.onBefore((promise) => waits.delete(promise));
  process.on("exit", () => {
    for (const [path, line] of ranDry ? waits.values() : []) {
      const text = readFileSync(join(root, path), "utf8").split("\n").slice(line - 1, line + 1).join("\n");
      // A test may also race a promise, or expect that it never settles.
      const needed = /^(?!.*\.(race|any)\().*(\bawait\b|\.then\((.*|.*\{\n.*)assert(?!\.fail))/.test(text);
      if (needed) return record("problem " + path + " was left waiting at line " + line + " for a promise that never settled");
    }
  });
}

if (require("worker_threads").isMainThread && !process.env.WITNESS_NESTED && (isTest || isRunner)) {
  if (isTest) process.env.WITNESS_NESTED = "1";
  if (isTest && process.env.NODE_TEST_CONTEXT) record("file");
  const changed = listed("changed");
  if (isTest && !process.env.NODE_TEST_CONTEXT) {
    watchPromises(changed);
    process.on("beforeExit", () => { ranDry = true; });
    process.on("exit", (code) => code && record("script " + main));
  }
  const { reallyExit } = process;
  process.reallyExit = function (code) {
    const files = callSites(100).map((site) => site.getFileName() || "[eval]");
    const culprit = files.map(inner).find((path) => changed.has(path));
    // As with setImmediate(process.exit), which leaves no trace of who asked.
    const unowned = files.every((file) => /^node:(?!internal\/(test_runner|process\/execution))/.test(file));
    if (!code && (culprit || unowned)) record("problem " + (culprit || "the code under test") + " exited before the tests had ended");
    return reallyExit.call(this, code);
  };
  // A handler for uncaught errors, or for the exit, can turn a failed assertion into exit code 0.
  process.on("uncaughtExceptionMonitor", (error) => {
    if (error && error.code === "ERR_ASSERTION") record("failed");
  });
}
`;
