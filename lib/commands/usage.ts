import type { ArgsDef } from "citty";
import type { Command, CommandEntry, CommandGroup } from "../runtime/context.ts";
import { columns } from "../support/text.ts";
import { optionsOf, positionalsOf, schemaOf } from "./arguments.ts";
import { describeOptions } from "./options.ts";

export function listCommands(groups: CommandGroup[]): string {
  const shown = groups.filter(({ commands }) => commands.length > 0);
  const lines = columns(
    shown.flatMap(({ commands }) => commands.map(({ name, summary }) => [`  ${name}`, summary])),
  ).split("\n");
  return shown.map(({ title, commands }) => [title, ...lines.splice(0, commands.length)].join("\n")).join("\n\n");
}

async function describeUsage(name: string, command: Command): Promise<string> {
  const { required } = schemaOf(command);
  const fields = Object.keys(command.args);
  const options = Object.entries(optionsOf(command));
  const args: ArgsDef = {};
  for (const [index, [option, definition]] of options.entries()) {
    const positional = command.args[fields[index] ?? ""]?.positional;
    if (positional) args[`${option} `] = { type: "positional", description: definition.description, required: false };
    if (!positional || definition.alias?.length) args[option] = definition;
  }
  const slots = positionalsOf(command).map((field) => {
    const slot = command.args[field]?.positional === true ? field : `${field}...`;
    return required.includes(field) ? `<${slot}>` : `[${slot}]`;
  });
  const synopsis = [name, ...slots, ...(slots.length < options.length ? ["[options]"] : [])].join(" ");
  const details = (await describeOptions(args)).split("\n").filter((line) => line.startsWith(" "));
  return [synopsis, ...(command.about ? [`  ${command.about}`] : []), ...details.map((line) => `  ${line}`)].join("\n");
}

/** One command's full help, from its declaration. */
export async function describeCommand(entry: CommandEntry): Promise<string> {
  const { default: declared } = await entry.load();
  const forms = "verbs" in declared ? Object.entries(declared.verbs) : [["", declared] as const];
  const usages = forms.map(([verb, command]) => {
    const optional = "verbs" in declared && declared.otherwise === verb;
    return describeUsage(`${entry.name} ${optional ? `[${verb}]` : verb}`.trim(), command);
  });
  return [`${entry.summary}.`, ...(await Promise.all(usages))].join("\n\n");
}
