import { type } from "arktype";
import { writePlanned } from "../actions/files.ts";
import { defineCommand } from "../commands/command.ts";
import { dispatch } from "../dispatch/dispatch.ts";
import type { Context } from "../runtime/context.ts";
import { readOnlyReason } from "../runtime/mode.ts";
import { CadetError } from "../support/errors.ts";
import { uniqueId } from "../support/files.ts";
import { toLf } from "../support/text.ts";
import type { PlannedChange } from "../workspace/changes.ts";
import type { EditBlock } from "../workspace/edit-blocks.ts";
import { findEdits } from "../workspace/edit-blocks.ts";
import { patchedPaths, planPatch } from "../workspace/patch/plan.ts";
import { replaceText } from "../workspace/replace.ts";
import { editable, loadFile } from "../workspace/text-file.ts";
import { displayPath, resolvePath } from "../workspace/workspace.ts";
import type { Agent, Supervisor, Verdict } from "./agent.ts";
import { asStep } from "./steps.ts";
import { offeredCommands } from "./tools.ts";

const maxAttempts = 4;

function planBlocks(context: Context, blocks: EditBlock[], planned: PlannedChange[]): PlannedChange[] {
  const byPath = new Map(planned.map((change) => [change.path, change]));
  for (const { path: written, search, replace } of blocks) {
    const path = resolvePath(context.workspace, written);
    const shown = displayPath(context.workspace, path);
    const before = byPath.has(path) ? undefined : loadFile(context, path);
    const change = byPath.get(path) ?? { path, before, after: before };
    if (Boolean(change.after?.length) === (search === "")) {
      throw new CadetError(
        search
          ? `${shown} does not exist. An empty SEARCH creates a file.`
          : `${shown} exists, so its SEARCH cannot be empty.`,
      );
    }
    const { text, encode } = editable(Buffer.from(change.after ?? []), shown);
    // Blocks are whole lines, but the file's last one may have no newline.
    const unended = search !== "" && !text.endsWith("\n") && toLf(text).endsWith(search.slice(0, -1));
    const [oldText, newText] = unended ? [search.slice(0, -1), replace.replace(/\n$/, "")] : [search, replace];
    byPath.set(path, {
      ...change,
      after: encode(search ? replaceText(text, { oldText, newText }, shown).text : replace),
    });
  }
  return [...byPath.values()];
}

/** All the edits in an answer as one `replace`, so that they are approved together and land together. */
const applyAnswer = defineCommand({
  input: type({ answer: "string", "file?": "string" }),
  args: { answer: { help: "Text with edits in it" }, file: { help: "The file of a block that names none" } },
  access({ answer, file }, { workspace }) {
    const { blocks, diff } = findEdits(answer, file);
    const paths = [
      ...blocks.map(({ path }) => resolvePath(workspace, path)),
      ...(diff ? patchedPaths(workspace, diff) : []),
    ];
    if (paths.length === 0) throw new CadetError("The answer holds no SEARCH/REPLACE block and no diff.");
    return [...new Set(paths)].map((path) => ({ kind: "write", path }));
  },
  plan({ answer, file }, context) {
    const { blocks, diff } = findEdits(answer, file);
    return planBlocks(context, blocks, diff ? planPatch(context, diff) : []);
  },
  run: writePlanned,
});

/** Applies the edits in the model's answer, and sends it back with the reason when they do not apply. */
export function editApplier({ context }: Agent, file?: string): Supervisor {
  let attempts = 0;
  let previous = "";
  let applied = false;
  return {
    async onAnswer(answer): Promise<Verdict> {
      const ending = (error: string, status: "failed" | "blocked" | "stopped" = "failed") => ({
        end: { text: answer, format: "markdown" as const, status, error },
      });
      const isAllowed = offeredCommands(context).some(({ name }) => name === "replace");
      if (!isAllowed)
        return ending(
          `Nothing was changed. ${readOnlyReason(context) ?? "security.allowedActions does not allow edit."}`,
        );

      // After a check or a hook has objected, an answer without edits is for them to judge.
      const { blocks, diff } = applied ? findEdits(answer, file) : {};
      if (blocks?.length === 0 && !diff) return undefined;

      const invocation = { name: "replace", tool: "edit", command: applyAnswer, input: { answer, file } };
      const { status = "done", text } = await asStep(context, { command: "edit", label: "apply the edits" }, (step) =>
        dispatch({ ...invocation, step }, context),
      );
      applied ||= status === "done";
      if (status === "done") return undefined;
      if (status === "blocked" || status === "stopped") return ending(text, status);
      if (++attempts === maxAttempts) return ending(`The edits did not apply in ${maxAttempts} attempts. ${text}`);
      // A unique id stops a deterministic provider from repeating its reply.
      const repeated =
        answer === previous ? `\nYou gave this very reply before. Give a different one. (${uniqueId()})` : "";
      previous = answer;
      return { tell: `None of the edits was applied. ${text}\nSend them all again, corrected.${repeated}` };
    },
  };
}
