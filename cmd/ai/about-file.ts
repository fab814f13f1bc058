import { existsSync } from "node:fs";
import { type } from "arktype";
import { readRequest } from "../../lib/agent/input.ts";
import { runOneShot } from "../../lib/agent/one-shot.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import { quote } from "../../lib/commands/words.ts";
import type { Command } from "../../lib/runtime/context.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { resolvePath } from "../../lib/workspace/workspace.ts";

/** `explain`, `analyze` and `refactor` differ only in their prompts, and in that the last applies its answer. */
export function aboutFile(template: "explain" | "analyze" | "refactor", verb: string): { default: Command } {
  const command = defineCommand({
    input: type({ file: "string > 0", "instructions?": "string" }),
    args: {
      file: { help: "The file", positional: true },
      instructions: { help: "What to concentrate on", positional: "task" },
    },
    prepare(input, { workspace }) {
      const { file, instructions } = input;
      if (/[./\\]/.test(file) || existsSync(resolvePath(workspace, file))) return input;
      const task = quote([template, file, instructions].filter(Boolean).join(" "));
      throw new CadetError(
        `${template} takes a file, and there is none named "${file}". If that was a task, give it as one: chat ${task}`,
      );
    },
    access: ({ file }, { workspace }) => [{ kind: "read", path: resolvePath(workspace, file) }],
    async run({ file, instructions = "" }, context) {
      const request = await readRequest(`${verb} ${file}. ${instructions}`, context);
      const edits = template === "refactor" ? await import("../../lib/agent/prose-edits.ts") : undefined;
      const path = resolvePath(context.workspace, file);
      return runOneShot(context, {
        template,
        request,
        path,
        applier: edits && ((agent) => edits.editApplier(agent, path)),
      });
    },
  });
  return { default: command };
}
