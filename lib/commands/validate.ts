import { type } from "arktype";
import type { Invocation } from "../runtime/context.ts";
import { CadetError } from "../support/errors.ts";
import { coerce, schemaOf } from "./arguments.ts";
import { optionName } from "./options.ts";

/** How a field is named in a message: a model knows it by its name, and a person as it is typed on a command line. */
function spelling({ tool, command }: Invocation, field: string): string {
  if (tool) return field;
  return command.args[field]?.positional ? `<${field}>` : `--${optionName(field)}`;
}

function invalidInput(invocation: Invocation, problem: string): CadetError {
  const { name, verb, tool, command } = invocation;
  if (!tool)
    return new CadetError(`${verb && verb !== "run" ? `${name} ${verb}` : name}${problem}. See \`help ${name}\`.`);
  const fields = Object.keys(command.args).filter((field) => !command.args[field]?.commandLineOnly);
  return new CadetError(`${tool}${problem}. Its fields are ${fields.join(", ")}.`);
}

/** An invocation's input, with each field of its declared type. Throws a message that names what is wrong. */
export function validateInput(invocation: Invocation): unknown {
  const { tool, command, input } = invocation;
  const declared = Object.keys(command.args);
  // A command with no `args`, such as an MCP tool, is validated by whoever wrote its schema.
  if (tool && declared.length === 0) return input;

  const given = Object.entries(input as object).filter(([, value]) => value !== null && value !== undefined);
  const unknown = given.find(([field]) => !declared.includes(field));
  if (unknown) throw invalidInput(invocation, `: there is no field "${unknown[0]}"`);

  const { properties } = schemaOf(command);
  const checked = command.input(
    Object.fromEntries(given.map(([field, value]) => [field, coerce(properties[field], value)])),
  );
  if (!(checked instanceof type.errors)) return checked;
  const problems = checked.issues.map(({ code, path, message }) => ({
    field: spelling(invocation, String(path[0])),
    isMissing: code === "required",
    message,
  }));
  const missing = problems.filter(({ isMissing }) => isMissing).map(({ field }) => field);
  if (missing.length > 0) throw invalidInput(invocation, ` needs ${missing.join(" and ")}`);
  throw invalidInput(invocation, `: ${problems.map(({ field, message }) => `${field} ${message}`).join("; ")}`);
}
