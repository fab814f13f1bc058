import { type } from "arktype";
import { defineCommand } from "../../lib/commands/command.ts";
import { entriesOf, requireEntry } from "../../lib/commands/lookup.ts";
import { describeCommand, listCommands } from "../../lib/commands/usage.ts";
import { columns } from "../../lib/support/text.ts";
import { shellHelp } from "../../tui/keys.ts";

export default defineCommand({
  input: type({ "command?": "string" }),
  args: { command: { help: "The command to explain", positional: true } },
  access: () => [],
  async run({ command }, { runtime, caller }) {
    if (command) return { text: await describeCommand(requireEntry(entriesOf(runtime.groups), command, "")) };
    const groups = runtime.groups.map(({ title, commands }) => ({
      title,
      commands: commands.filter(({ model }) => model || caller === "person"),
    }));
    const data = entriesOf(groups).map(({ name, summary }) => ({ name, summary }));
    const keys = runtime.front.kind === "shell" && caller === "person" ? shellHelp : [];
    const sections = keys.map(
      ({ title, rows }) => `${title}\n${columns(rows.map(([what, effect]) => [`  ${what}`, effect]))}`,
    );
    return { text: [...sections, listCommands(groups)].join("\n\n"), note: "`help <command>` explains one.", data };
  },
});
