import type { ArgsDef } from "citty";
import type { ArgSpec, Command, CommandEntry, CommandGroup } from "../runtime/context.ts";
import { columns } from "../support/text.ts";
import { optionsOf, positionalsOf, schemaOf } from "./arguments.ts";
import { describeOptions, optionName } from "./options.ts";

export function listCommands(groups: CommandGroup[]): string {
  const shown = groups.filter(({ commands }) => commands.length > 0);
  const lines = columns(
    shown.flatMap(({ commands }) => commands.map(({ name, summary }) => [`  ${name}`, summary])),
  ).split("\n");
  return shown.map(({ title, commands }) => [title, ...lines.splice(0, commands.length)].join("\n")).join("\n\n");
}

async function describeArguments(name: string, command: Command): Promise<string> {
  const { required } = schemaOf(command);
  const options = { ...optionsOf(command) };
  const positionals: ArgsDef = {};
  const synopsis = [name];
  for (const field of positionalsOf(command)) {
    const { help, alias, positional } = command.args[field] as ArgSpec;
    // The space makes the key differ from the option's, which is listed too when it has an alias.
    positionals[`${optionName(field)} `] = { type: "positional", description: help, required: false };
    if (!alias) delete options[optionName(field)];
    const slot = positional === true ? field : `${field}...`;
    synopsis.push(required.includes(field) ? `<${slot}>` : `[${slot}]`);
  }
  if (Object.keys(options).length > 0) synopsis.push("[options]");
  const details = [command.about, await describeOptions(options, positionals)].filter(Boolean).join("\n");
  return `${synopsis.join(" ")}\n${details.replace(/^/gm, "  ")}`.trimEnd();
}

/** One command's full help, from its declaration. */
export async function describeCommand(entry: CommandEntry): Promise<string> {
  const { default: declared } = await entry.load();
  const forms = "verbs" in declared ? Object.entries(declared.verbs) : [["", declared] as const];
  const usages = forms.map(([verb, command]) => {
    const optional = "verbs" in declared && declared.otherwise === verb;
    return describeArguments(`${entry.name} ${optional ? `[${verb}]` : verb}`.trim(), command);
  });
  return [`${entry.summary}.`, ...(await Promise.all(usages))].join("\n\n");
}
