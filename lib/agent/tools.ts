import { schemaOf } from "../commands/arguments.ts";
import {
  entriesOf,
  findEntry,
  invocationOf,
  isAllowedBy,
  ownTool,
  requireEntry,
  resolveCommand,
} from "../commands/lookup.ts";
import { tokenize } from "../commands/words.ts";
import type { ToolCall, ToolSpec } from "../providers/model.ts";
import type { Command, CommandEntry, Context, Invocation } from "../runtime/context.ts";
import { askerOf } from "../runtime/context.ts";
import { readOnlyReason } from "../runtime/mode.ts";
import { CadetError, describeError } from "../support/errors.ts";
import { isRecord } from "../support/json.ts";
import { didYouMean } from "../support/suggest.ts";
import type { Agent } from "./agent.ts";
import { builtToolParameters } from "./built-tool-parameters.ts";
import { dialectOf } from "./calls/repair.ts";

/** The tool through which a model runs every command that has no tool of its own. */
const catalogTool = "cadet";

/** Why a command that models may generally run is closed to this one. */
function closedBecause(entry: CommandEntry, context: Context): string | undefined {
  const { settings, actor } = context;
  const allowed = settings["security.allowedActions"].map((name) => name.toLowerCase());
  if (!entry.model) return `Only the user may run ${entry.name}.`;
  if (!isAllowedBy(allowed, entry) && !["fail", "help"].includes(entry.name)) {
    return `${entry.name} is not in security.allowedActions, which allows: ${allowed.join(", ")}.`;
  }
  if (entry.needs && !settings[entry.needs]) return `${entry.name} is turned off (${entry.needs}).`;
  if (entry.needs === "agent.subagents" && actor.worker !== undefined) return "A sub-agent cannot start more of them.";
  if (entry.asksUser && !askerOf(context)?.question) return "Nobody can answer here. Decide, and say what you assumed.";
  return entry.changes ? readOnlyReason(context) : undefined;
}

export function offeredCommands(context: Context): CommandEntry[] {
  return entriesOf(context.runtime.groups).filter((entry) => !closedBecause(entry, context));
}

/** The JSON Schema of a command's input, as a model is shown it. */
export async function parametersOf(entry: CommandEntry): Promise<Record<string, unknown>> {
  const command = (await entry.load()).default as Command;
  const { properties, required } = schemaOf(command);
  const shown = Object.entries(command.args).filter(([, arg]) => !arg.commandLineOnly);
  const fields = shown.map(([field, { help }]) => {
    const { type, enum: choices, items } = properties[field] ?? {};
    return [field, { type, enum: choices, items, description: help }];
  });
  // A person may pipe a command's text, which a model has to give.
  const needed = shown
    .filter(
      ([field, arg], index) => required.includes(field) || (index === 0 ? arg.positional : arg.positional === "rest"),
    )
    .map(([field]) => field);
  return { type: "object", properties: Object.fromEntries(fields), required: needed };
}

/** The tools for a list of commands, in the list's order, which must not vary between requests. */
export async function toolSpecs(commands: CommandEntry[], { settings }: Context): Promise<ToolSpec[]> {
  const specs: ToolSpec[] = [];
  for (const entry of commands) {
    const tool = ownTool(entry);
    if (!tool) continue;
    const parameters = tool.parameters ?? builtToolParameters[entry.name] ?? (await parametersOf(entry));
    specs.push({ name: tool.tool, description: tool.description, parameters });
  }
  const usages = commands.flatMap(({ model }) => (typeof model === "object" && "usage" in model ? model.usage : []));
  const catalog = usages.map((usage) => (typeof usage === "string" ? usage : usage(settings)));
  if (catalog.length === 0) return specs;
  const description = `Run one of cadet's own commands. This is not a shell.\n${catalog.join("\n")}`;
  const parameters = { type: "object", properties: { command: { type: "string" } }, required: ["command"] };
  return [...specs, { name: catalogTool, description, parameters }];
}

function parseCallInput({ name, arguments: text }: ToolCall): Record<string, unknown> {
  let input: unknown;
  try {
    input = JSON.parse(text.trim() || "{}");
  } catch (error) {
    throw new CadetError(`The arguments of ${name} are not valid JSON (${describeError(error)}). Send the call again.`);
  }
  if (isRecord(input)) return input;
  throw new CadetError(`The arguments of ${name} must be one JSON object. Send the call again.`);
}

/** The command that a call means, if this agent may run it. A tool that was not offered is refused with the reason. */
export async function invocationFor(call: ToolCall, { commands, tools, context }: Agent): Promise<Invocation> {
  const known = [...commands, ...entriesOf(context.runtime.groups)];
  function permitted(entry: CommandEntry): CommandEntry {
    if (commands.includes(entry)) return entry;
    throw new CadetError(`Refused: ${closedBecause(entry, context) ?? `${entry.name} is not available in this task.`}`);
  }

  if (call.name === catalogTool) {
    const { command } = parseCallInput(call);
    if (typeof command !== "string")
      throw new CadetError('The cadet tool takes one field, "command": a line such as "help job".');
    const [name, ...words] = tokenize(command.replace(/^\s*(cadet\s+|\/)/, ""));
    const entry = permitted(requireEntry(known, name?.text ?? "", ""));
    return invocationOf(await resolveCommand(known, entry, words));
  }
  const entry = known.find((candidate) => ownTool(candidate)?.tool === call.name);
  if (entry) {
    const { default: command } = await permitted(entry).load();
    return { name: entry.name, tool: call.name, command: command as Command, input: parseCallInput(call) };
  }
  const missing = `There is no tool "${call.name}".`;
  const named = findEntry(commands, call.name)?.name;
  const general = named ? { usage: `${named} <arguments>`, note: `\`help ${named}\` lists the arguments.` } : {};
  const { usage, note = "" } = dialectOf(call.name) ?? general;
  if (usage) {
    permitted(requireEntry(known, usage.split(" ", 1)[0] ?? "", ""));
    throw new CadetError(`${missing} Call the cadet tool with ${JSON.stringify({ command: usage })}. ${note}`.trim());
  }
  const names = tools.map(({ name }) => name);
  throw new CadetError(
    `${missing}${note ? ` ${note}` : didYouMean(call.name, names)} The tools are: ${names.join(", ")}.`,
  );
}
