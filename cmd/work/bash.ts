import { type } from "arktype";
import type { SlowCommand } from "../../lib/actions/shell.ts";
import { offeredCommands } from "../../lib/agent/tools.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import { formatDuration } from "../../lib/support/time.ts";

export default defineCommand({
  input: type({
    command: "string > 0",
    "timeout?": "1 <= number <= 600000",
    "description?": "string",
    "force?": "boolean",
  }),
  args: {
    command: { help: "The command line", positional: "shell" },
    timeout: { help: "Milliseconds until it is killed, 600000 at most", alias: "t" },
    description: { help: "Why, in a few words", alias: "d" },
    force: { help: "Run without asking", alias: "f", commandLineOnly: true },
  },
  about: "Quote the command when it ends in an option that bash has too.",
  access: ({ command, force }) => [{ kind: "shell", command, forced: force }],
  async run({ command, description, timeout }, context) {
    const { runShell } = await import("../../lib/actions/shell.ts");
    const limitMs = timeout ?? context.settings["agent.commandSeconds"] * 1000;
    const startedAt = Date.now();
    async function keepAsJob(slow: SlowCommand): Promise<string | undefined> {
      if (!offeredCommands(context).some(({ name }) => name === "job")) return undefined;
      const { adoptAsJob } = await import("../../lib/agent/jobs.ts");
      const id = adoptAsJob(context, { command, description, startedAt }, slow)?.id;
      const next = `Use \`job wait ${id}\`, \`job output ${id}\` or \`job stop ${id}\`.`;
      return id && `Not finished after ${formatDuration(limitMs)}, so it goes on as job ${id}. ${next}`;
    }
    const mayGoOn = timeout === undefined && context.caller === "model";
    return runShell(command, context, limitMs, mayGoOn ? keepAsJob : undefined);
  },
});
