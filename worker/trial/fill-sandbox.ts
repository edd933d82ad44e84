import type { Sandbox } from "../../sandbox/sandbox.ts";
import type { Hash } from "../../shared/hash.ts";
import { lastLine } from "../excerpts.ts";
import { packFiles } from "../files/pack.ts";
import { GIT_SETTINGS, gitUseOf } from "../verify/repository.ts";
import { InvalidExperiment } from "./endings.ts";
import type { Trial } from "./trial.ts";

const COMMITTED_AT = "2020-01-01T00:00:00Z";

const NO_GIT = 127;

/** Left alone, git grows and shrinks its heap for each file, and under gVisor takes twice as long as with these. */
const FRUGAL_GIT =
  "MALLOC_TOP_PAD_=16000000 git -c core.createObject=rename -c core.compression=1 -c gc.auto=0";

const MAKE_REPOSITORY = `command -v git >/dev/null || exit ${NO_GIT}
git init -q --template= && printf '${GIT_SETTINGS}' >>.git/config &&
echo 'ref: refs/heads/main' >.git/HEAD && ${FRUGAL_GIT} add -Af . && ${FRUGAL_GIT} commit -q --allow-empty -m 'Initial commit'`;

export async function unpackTree(
  trial: Trial,
  sandbox: Sandbox,
  tree: Hash,
  place: string,
  mtime?: Date,
): Promise<void> {
  await sandbox.unpack(place, packFiles({ files: await trial.readTree(tree), mtime }));
}

export async function placeAgentFiles(trial: Trial, sandbox: Sandbox): Promise<void> {
  for (const { tree, place } of trial.agent.files ?? []) await unpackTree(trial, sandbox, tree, place);
}

export async function placeWorkspace(trial: Trial, sandbox: Sandbox): Promise<void> {
  const { workspace, repository, name } = trial.case;
  if (workspace) await unpackTree(trial, sandbox, workspace, sandbox.paths.workspace);
  if (!repository) return;
  const env = { GIT_AUTHOR_DATE: COMMITTED_AT, GIT_COMMITTER_DATE: COMMITTED_AT };
  const { exitCode, stderr } = await sandbox.run({
    run: MAKE_REPOSITORY,
    env,
    leavesFiles: true,
    signal: trial.held.signal,
  });
  trial.held.signal.throwIfAborted();
  if (exitCode === NO_GIT) {
    if (await gitUseOf(trial)) {
      throw new InvalidExperiment(
        `The tests of the case ${name} run git, and its sandbox has no git. Set \`sandbox.image\` to an image that has it.`,
      );
    }
    const warning = "The sandbox has no git, so the workspaces are plain folders and not repositories.";
    await trial.memory.once(warning, async () => trial.workshop.log.warn({}, warning));
  } else if (exitCode !== 0) {
    throw new InvalidExperiment(
      `The workspace of the case ${name} could not be made a git repository: ${lastLine(stderr)}`,
    );
  }
}
