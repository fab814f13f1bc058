import { type } from "arktype";
import { defineCommand } from "../../lib/commands/command.ts";

export default defineCommand({
  input: type({}),
  args: {},
  about: "The model still remembers. `session new` starts a new conversation.",
  access: () => [],
  run(_input, { runtime, emit }) {
    if (runtime.front.kind !== "shell") return { text: "", note: "Only the shell has a transcript to clear." };
    emit({ type: "shell_request", action: "clear" });
    return { text: "" };
  },
});
