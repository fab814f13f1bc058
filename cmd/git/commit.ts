import { existsSync } from "node:fs";
import { join } from "node:path";
import { type } from "arktype";
import { actWithGit, pathspecs, pathspecsOnStdin } from "../../lib/actions/git.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import type { Context } from "../../lib/runtime/context.ts";
import { isCredentialFile } from "../../lib/security/credential-files.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { someOf } from "../../lib/support/text.ts";
import { gitList } from "../../lib/workspace/git/git.ts";
import {
  describeLastCommit,
  diffNames,
  gitPath,
  requireRepository,
  untrackedNames,
} from "../../lib/workspace/git/repository.ts";

function credentialsAmong({ workspace }: Context, names: string[]): string[] {
  return names.filter((name) => isCredentialFile(join(workspace.root, name)));
}

/** What `-a` passes over: credential files that git does not know yet, and for a model those that it does. */
async function withheldFromAll(context: Context): Promise<{ fresh: string[]; toStage: string }> {
  const { workspace, caller } = context;
  const fresh = credentialsAmong(context, await untrackedNames(workspace));
  const tracked = caller === "model" ? credentialsAmong(context, await gitList(workspace, ["ls-files", "-z"])) : [];
  return { fresh, toStage: `.\0${pathspecs([...fresh, ...tracked], "exclude,literal")}` };
}

async function checkStaged(context: Context, all: boolean): Promise<void> {
  const { workspace, caller } = context;
  const [staged, mergeHead] = await Promise.all([diffNames(workspace, ["--cached"]), gitPath(workspace, "MERGE_HEAD")]);
  // A merge is worth recording even when it changes no file.
  if (staged.length === 0 && !(mergeHead && existsSync(mergeHead))) throw nothingToCommit(all);
  const closed =
    caller === "model" ? credentialsAmong(context, await diffNames(workspace, ["--cached", "--diff-filter=d"])) : [];
  if (closed.length > 0) {
    throw new CadetError(`Credential files are staged: ${someOf(closed)}. Only the user may commit those.`);
  }
}

function nothingToCommit(all: boolean): CadetError {
  return new CadetError(
    all ? "There is no change to commit." : "Nothing is staged. Stage files with git add, or pass -a for all.",
  );
}

export default defineCommand({
  input: type({ "message?": "string", "all?": "boolean", "skipHooks?": "boolean" }),
  args: {
    message: { help: "The message. Without one, the model writes it from the diff", positional: "rest", alias: "m" },
    all: { help: "Stage every change first, new files too, but no new credential file", alias: "a" },
    skipHooks: { help: "Skip the pre-commit and commit-msg hooks", alias: "n" },
  },
  access({ message, all, skipHooks }, context) {
    requireRepository(context);
    if (context.caller === "model" && !message?.trim())
      throw new CadetError("Give the message: commit [-a] <message>.");
    const subject = [all && "-a", skipHooks && "-n", message].filter(Boolean).join(" ");
    const detail = `Commit ${all ? "every change" : "what is staged"}${skipHooks ? ", skipping hooks" : ""}:\n${message}`;
    return [{ kind: "effect", title: "Make this commit?", subject, detail, irreversible: true }];
  },
  async run({ message: given, all = false, skipHooks }, approved) {
    // Whoever approved a model's commit saw its message, not the hooks that it runs.
    const context = { ...approved, confined: approved.caller === "model" };
    const { fresh = [], toStage } = all ? await withheldFromAll(context) : {};
    const message = given?.trim() || (await (await import("./commit-message.ts")).writeMessage(context, toStage));
    if (!message) throw nothingToCommit(all);
    if (toStage) await actWithGit(context, ["add", "--all", ...pathspecsOnStdin], toStage);
    await checkStaged(context, all);
    const printed = await actWithGit(
      context,
      ["commit", "--quiet", "--file=-", ...(skipHooks ? ["--no-verify"] : [])],
      message,
    );

    const { text, ...data } = await describeLastCommit(context.workspace);
    const leftOut = fresh.length > 0 && `Left out, as holding credentials: ${someOf(fresh)}.`;
    return { text, note: [printed, leftOut].filter(Boolean).join("\n") || undefined, data };
  },
});
