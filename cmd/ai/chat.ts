import { type } from "arktype";
import { converse } from "../../lib/agent/chat.ts";
import { readRequest } from "../../lib/agent/input.ts";
import { defineCommand } from "../../lib/commands/command.ts";

export default defineCommand({
  input: type({ "request?": "string" }),
  args: { request: { help: "What to do. Without it, standard input is the request", positional: "rest" } },
  about: "This is what runs when the first word is no command.",
  access: () => [],
  run: async ({ request }, context) => converse(context, await readRequest(request, context)),
});
