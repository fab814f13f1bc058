import { type } from "arktype";
import { defineCommand } from "../../lib/commands/command.ts";
import { switchMode } from "../../lib/runtime/mode.ts";

export default defineCommand({
  input: type({ "mode?": "'agent' | 'plan'" }),
  args: { mode: { help: "agent or plan", positional: true } },
  about: "It lasts for the session. For one run, use --mode.",
  access: () => [],
  run({ mode }, { runtime }) {
    if (mode) switchMode(runtime, mode);
    return { text: runtime.mode, data: runtime.mode };
  },
});
