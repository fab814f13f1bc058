import { type } from "arktype";
import { defineCommand } from "../../lib/commands/command.ts";

const defaultTimeoutMs = 120_000;

export default defineCommand({
  input: type({
    command: "string > 0",
    "timeout?": "1 <= number <= 600000",
    "description?": "string",
    "force?": "boolean",
  }),
  args: {
    command: { help: "The command line", positional: "shell" },
    timeout: { help: `Milliseconds: ${defaultTimeoutMs} by default, 600000 at most`, alias: "t" },
    description: { help: "Why, in a few words", alias: "d" },
    force: { help: "Run without asking", alias: "f", commandLineOnly: true },
  },
  about: "Quote the command when it ends in an option that bash has too.",
  access: ({ command, force }) => [{ kind: "shell", command, forced: force }],
  async run({ command, timeout = defaultTimeoutMs }, context) {
    const { runShell } = await import("../../lib/actions/shell.ts");
    return runShell(command, context, timeout);
  },
});
