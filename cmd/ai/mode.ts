import { type } from "arktype";
import { defineCommand } from "../../lib/commands/command.ts";
import { switchMode } from "../../lib/runtime/mode.ts";
import { requireLastingEffect } from "../../lib/runtime/sessions.ts";

export default defineCommand({
  input: type({ "mode?": "'agent' | 'plan'" }),
  args: { mode: { help: "agent or plan", positional: true } },
  about: "It lasts for the session. For one run, use --mode.",
  access: () => [],
  run({ mode }, context) {
    const { runtime } = context;
    // A session that was continued keeps its mode.
    if (mode && !runtime.session)
      requireLastingEffect(context, `Give the mode with a task: cadet --mode ${mode} "<task>".`);
    if (mode) switchMode(runtime, mode);
    return { text: runtime.mode, data: runtime.mode };
  },
});
