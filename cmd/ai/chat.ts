import { type } from "arktype";
import { converse } from "../../lib/agent/chat.ts";
import { readRequest } from "../../lib/agent/input.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import { fromArgv } from "../../lib/commands/words.ts";
import { runWords } from "../../lib/dispatch/submit.ts";
import { decodeText } from "../../lib/support/files.ts";
import { toLf } from "../../lib/support/text.ts";

export default defineCommand({
  input: type({ "request?": "string" }),
  args: { request: { help: "What to do. Without it, standard input is the request", positional: "task" } },
  about: "This is what runs when the first word is no command.",
  access: () => [],
  async run({ request }, context) {
    const { runtime, task } = context;
    if (!runtime.options.executePlan || runtime.front.kind !== "cli" || task.resumed)
      return converse(context, await readRequest(request, context));
    // `--execute-plan` plans the task first. With no task, even on standard input, it means the latest plan.
    const words = request ?? toLf(decodeText((await runtime.front.readStdin?.(false)) ?? new Uint8Array())).trim();
    return runWords(fromArgv(words ? ["plan", "--", words] : ["act"]), context);
  },
});
