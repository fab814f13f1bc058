import { defineCommand } from "../../lib/commands/command.ts";
import type { Context } from "../../lib/runtime/context.ts";
import { isCredentialFile } from "../../lib/security/credential-files.ts";
import { type Discard, planDiscard } from "../../lib/undo/discard.ts";
import { policyOf } from "../../lib/undo/version.ts";
import { requireRepository } from "../../lib/workspace/git/repository.ts";
import { displayPath } from "../../lib/workspace/workspace.ts";
import { byConsent, type Proposal } from "./proposal.ts";
import { proposeReversal, restoreArgs, restoreInput, table } from "./take-back.ts";

const input = restoreInput.and({ "commit?": "boolean", "edits?": "boolean" });

async function proposeDiscard(what: Discard, context: Context): Promise<Proposal> {
  const { workspace, settings } = context;
  requireRepository(context);
  const { subject, paths, head, run } = await planDiscard(workspace, policyOf(settings, isCredentialFile), what);
  const detail = table(paths.map((path) => [displayPath(workspace, path)]));
  async function carryOut() {
    await run();
    for (const path of paths) context.task.changedFiles.add(path);
    const commit = what.commit ? ` After that, \`git reset ${head}\` brings back the commit.` : "";
    return { text: `Discarded ${subject}.\n${detail}`.trimEnd(), note: `\`redo\` brings back the files.${commit}` };
  }
  return { question: `Discard ${subject}?`, detail, changesFiles: true, carryOut };
}

export default defineCommand({
  about: "Run it again for the task before. With -c or -e it resets git instead.",
  input,
  args: {
    commit: { help: "Discard the last commit and its changes, keeping uncommitted work", alias: "c" },
    edits: { help: "Discard all uncommitted changes to tracked files, yours too", alias: "e" },
    ...restoreArgs,
  },
  ...byConsent<typeof input.infer>((input, context) =>
    input.commit || input.edits ? proposeDiscard(input, context) : proposeReversal("undo", input, context),
  ),
});
