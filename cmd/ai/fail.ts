import { type } from "arktype";
import { defineCommand } from "../../lib/commands/command.ts";

export default defineCommand({
  input: type({ reason: "string > 0" }),
  args: { reason: { help: "Why the task cannot be done", positional: "rest" } },
  access: () => [],
  run: ({ reason }) => ({ text: reason, status: "failed", reason: "gave_up", endsRun: true }),
});
