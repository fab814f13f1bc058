import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pathspecsOnStdin } from "../../lib/actions/git.ts";
import { findCallMarkup } from "../../lib/providers/protocols/written-calls.ts";
import type { Context } from "../../lib/runtime/context.ts";
import { askOnce, modelOf } from "../../lib/runtime/model.ts";
import { promptFor } from "../../lib/runtime/prompt.ts";
import { modelReadRefusal } from "../../lib/security/paths.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { makePrivateDir, uniqueId } from "../../lib/support/files.ts";
import { charsPerToken, keepEnds } from "../../lib/support/text.ts";
import { type GitOptions, git } from "../../lib/workspace/git/git.ts";
import { diffNames, gitPath, log } from "../../lib/workspace/git/repository.ts";

const instruction =
  "Write the git commit message for the change you are shown. Give an imperative subject of at most 72 characters, " +
  "in the style of the recent subjects. Add a short body only if the reason is not plain. Reply with the message alone.";

const maxDiffChars = 40_000;
/** Past this the list of names says enough, and the diff could be of any size. */
const maxFilesDiffed = 200;

async function describeStaged(context: Context, options: GitOptions): Promise<string | undefined> {
  const { workspace, runtime } = context;
  const names = await diffNames(workspace, ["--cached"], options);
  if (names.length === 0) return undefined;
  const open = names.filter((name) => !modelReadRefusal(context, join(workspace.root, name))).slice(0, maxFilesDiffed);
  const diff = ["diff", "--cached", "--no-color", "--no-ext-diff", "--no-textconv"];
  const [stat, patch, subjects, { window }] = await Promise.all([
    git(workspace, [...diff, "--stat=120", "--stat-count=100"], options),
    open.length > 0
      ? git(workspace, ["--literal-pathspecs", ...diff, "--irreversible-delete", "--", ...open], options)
      : "",
    log(workspace, 8, "%s"),
    modelOf(context),
  ]);
  // Secrets go before the cut, which could leave half of one unrecognised.
  const room = Math.min(maxDiffChars, (window * charsPerToken) / 3);
  const shown = keepEnds(runtime.secrets.redact(patch), room, () => "part of the diff is left out");
  return `Recent subjects:\n${subjects ?? "(none)"}\n\n${stat}\n${shown}`;
}

/**
 * The model's message for what is staged, or `undefined` when nothing is. `toStage` is added in a copy of the index,
 * so that nothing has changed if the model cannot be reached.
 */
export async function writeMessage(context: Context, toStage: string | undefined): Promise<string | undefined> {
  const { workspace, signal, runtime } = context;
  if (runtime.options.schema) throw new CadetError("--schema does not apply to a commit message. Leave it out.");
  const trial = join(makePrivateDir(workspace.stateDir), `index-${uniqueId()}`);
  const options = { signal, env: toStage ? { GIT_INDEX_FILE: trial } : {} };
  let change: string | undefined;
  try {
    if (toStage) {
      const index = await gitPath(workspace, "index");
      // Git tells by the index's own time which files it must read again.
      if (index && existsSync(index)) cpSync(index, trial, { preserveTimestamps: true });
      await git(workspace, ["add", "--all", ...pathspecsOnStdin], { ...options, stdin: toStage });
    }
    change = await describeStaged(context, options);
  } finally {
    rmSync(trial, { force: true });
  }
  if (!change) return undefined;
  const reply = (await askOnce(context, await promptFor(context, [], instruction), change)).trim();
  const message = (/^```\w*\n([\s\S]*?)\n?```$/.exec(reply)?.[1] ?? reply).trim();
  if (!message || findCallMarkup(message) === 0)
    throw new CadetError("The model wrote no message, so nothing was committed. Give one: `commit <message>`.");
  return message;
}
