import { type } from "arktype";
import { converse } from "../../lib/agent/chat.ts";
import { readRequest } from "../../lib/agent/input.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import { switchMode } from "../../lib/runtime/mode.ts";

export default defineCommand({
  input: type({ "description?": "string" }),
  args: { description: { help: "What to plan. Without it, in the shell, only the mode changes", positional: "task" } },
  access: () => [],
  async run({ description }, context) {
    switchMode(context.runtime, "plan");
    if (!description && context.runtime.front.kind !== "cli") return { text: "", note: "Plan mode is on." };
    // This asks for a new plan, where a plain message in Plan mode goes on with the last.
    const { session } = context.runtime;
    if (session?.state.proposal) session.update({ proposal: null });
    return converse(context, await readRequest(description, context));
  },
});
