import { type } from "arktype";
import { readRequest } from "../../lib/agent/input.ts";
import { runOneShot } from "../../lib/agent/one-shot.ts";
import { editApplier } from "../../lib/agent/prose-edits.ts";
import { defineCommand } from "../../lib/commands/command.ts";

export default defineCommand({
  input: type({ "request?": "string" }),
  args: { request: { help: "The change to make", positional: "task" } },
  about: "The model reads, and answers with edits. It runs no commands.",
  access: () => [],
  run: async ({ request }, context) =>
    runOneShot(context, { template: "edit", request: await readRequest(request, context), applier: editApplier }),
});
