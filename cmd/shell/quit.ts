import { defineCommand } from "../../lib/commands/command.ts";

export default defineCommand({
  about: "A model's quit ends only its own run.",
  access: () => [],
  run(_input, { runtime, caller, emit }) {
    if (caller === "person" && runtime.front.kind === "shell") emit({ type: "shell_request", action: "quit" });
    return { text: caller === "model" ? "The model ended its run." : "", endsRun: true };
  },
});
