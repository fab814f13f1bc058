import { defineCommand } from "../../lib/commands/command.ts";
import { requireLastingEffect } from "../../lib/runtime/sessions.ts";

export default defineCommand({
  about: "The model still remembers. `session new` starts a new conversation.",
  access: () => [],
  run(_input, context) {
    const { runtime, emit } = context;
    requireLastingEffect(
      context,
      "A transcript is kept only in the shell. Each task on the command line starts afresh.",
    );
    if (runtime.front.kind !== "shell") return { text: "", note: "Only the shell has a transcript to clear." };
    emit({ type: "shell_request", action: "clear" });
    return { text: "", note: "The screen is clear, and the conversation is kept. `new` starts another." };
  },
});
