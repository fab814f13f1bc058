import { type } from "arktype";
import { defineCommand } from "../../lib/commands/command.ts";
import { CadetError } from "../../lib/support/errors.ts";

export default defineCommand({
  input: type({ "section?": "'provider' | 'theme' | 'accent' | 'mcp' | 'plugins' | 'skills'" }),
  args: { section: { help: "provider, theme, accent, mcp, plugins or skills", positional: true } },
  access: () => [],
  run({ section }, { runtime, emit }) {
    if (runtime.front.kind !== "shell") {
      throw new CadetError("The editor is part of the shell. Type /preferences there, or use `cadet config`.");
    }
    emit({ type: "shell_request", action: "preferences", section });
    return { text: "" };
  },
});
