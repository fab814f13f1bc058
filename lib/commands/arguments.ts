import type { Command } from "../runtime/context.ts";
import { CadetError } from "../support/errors.ts";
import { scoped } from "../support/scoped.ts";
import {
  type FoundOption,
  looksLikeOption,
  type OptionTable,
  optionName,
  readOption,
  unknownOption,
} from "./options.ts";
import { isPlausibleOption, taskLength } from "./task-words.ts";
import type { Word } from "./words.ts";

export interface FieldSchema {
  type?: string;
  enum?: unknown[];
  items?: FieldSchema;
  default?: unknown;
}

export const schemaOf = scoped((command: Command) => {
  const { properties = {}, required = [] } = command.input.toJsonSchema() as {
    properties?: Record<string, FieldSchema>;
    required?: string[];
  };
  return { properties, required };
});

const isNumeric = (schema?: FieldSchema): boolean => schema?.type === "number" || schema?.type === "integer";

/** A positional field is an option too, so that `--path=src` works wherever a bare `src` does. */
export const optionsOf = scoped((command: Command): OptionTable => {
  const { properties } = schemaOf(command);
  const options = Object.entries(command.args).map(([field, { help, alias = [], grants }]) => {
    const schema = properties[field];
    const valueHint = schema?.enum?.join("|") ?? (isNumeric(schema) ? "n" : "value");
    const kind = schema?.type === "boolean" ? { type: "boolean" } : { type: "string", valueHint };
    return [optionName(field), { ...kind, alias: [alias].flat(), description: help, grants }];
  });
  return Object.fromEntries(options);
});

export function positionalsOf(command: Command): string[] {
  return Object.keys(command.args).filter((field) => command.args[field]?.positional);
}

/** Text as the kind of value that a field takes. What is not of that kind is left for validation to reject. */
export function coerce(schema: FieldSchema | undefined, value: unknown): unknown {
  if (schema?.type === "array") return [value].flat().map((item) => coerce(schema.items, item));
  if (typeof value !== "string") return value;
  if (isNumeric(schema) && value.trim() !== "" && Number.isFinite(Number(value))) return Number(value);
  if (schema?.type === "boolean" && /^(true|false)$/i.test(value)) return value.toLowerCase() === "true";
  return schema?.enum?.find((choice) => String(choice).toLowerCase() === value.toLowerCase()) ?? value;
}

/**
 * Whether the words from here on are all cadet's options, and not the tail of an unquoted shell command.
 * `-d src` is left to `ls`, while `-d "the full suite"` is taken as a description.
 */
function endsInOptions(table: OptionTable, words: Word[]): boolean {
  const [word, next] = words;
  if (!word) return true;
  const found = readOption(table, word.text, next?.text ?? "");
  const plausible = found?.values.every((value) => isPlausibleOption(table, value, word.text));
  return Boolean(found && plausible) && endsInOptions(table, words.slice(found?.span));
}

export interface SplitWords {
  options: FoundOption["values"];
  positionals: Word[];
  /** Options of the `outer` table that stood among the words, with the indexes of the words that they took. */
  outer: { values: FoundOption["values"]; taken: Set<number> };
}

/** Tells a command's options from its other words. Long options of `outer` may stand among them too. */
export function splitWords(command: Command, name: string, words: Word[], outer: OptionTable = {}): SplitWords {
  const table = optionsOf(command);
  const fields = positionalsOf(command);
  const lastKind = command.args[fields.at(-1) ?? ""]?.positional;
  const isText = lastKind !== true && schemaOf(command).properties[fields.at(-1) ?? ""]?.type === "string";
  const split: SplitWords = { options: [], positionals: [], outer: { values: [], taken: new Set() } };

  for (let index = 0; index < words.length; index++) {
    const word = words[index] as Word;
    const next = words[index + 1]?.text;
    const textSoFar = isText ? split.positionals.slice(fields.length - 1, fields.length + 1) : [];
    const quoted = textSoFar.length === 1 && /\s/.test(textSoFar[0]?.text ?? "");
    const inShellCommand = lastKind === "shell" && textSoFar.length > 0 && !quoted;
    if (word.text === "--" && !inShellCommand) {
      split.positionals = split.positionals.concat(words.slice(index + 1));
      break;
    }
    const mayBeOwn = !inShellCommand || (looksLikeOption(word.text) && endsInOptions(table, words.slice(index)));
    const own = mayBeOwn ? readOption(table, word.text, next) : undefined;
    const mayBeOuter =
      !own && !inShellCommand && textSoFar.length < 2 && word.text.startsWith("--") && word.text !== "--help";
    const beginsTask = lastKind === "task" && split.positionals.length === fields.length - 1;
    const found = own ?? (mayBeOuter ? readOption(outer, word.text, next) : undefined);
    if (found) {
      (own ? split.options : split.outer.values).push(...found.values);
      if (!own) split.outer.taken.add(index).add(index + found.span - 1);
      index += found.span - 1;
    } else if (looksLikeOption(word.text) && word.text !== "--help" && (textSoFar.length === 0 || quoted)) {
      throw unknownOption(table, word.text, `help ${name}`, outer);
    } else if (beginsTask) {
      const { help: _, ...outerButHelp } = outer;
      const length = taskLength(words.slice(index), table, outerButHelp);
      split.positionals = split.positionals.concat(words.slice(index, index + length));
      index += length - 1;
    } else split.positionals.push(word);
  }
  return split;
}

/** The line that some words spell, with its indentation. Quotes around the whole of it are cadet's, and all others its own. */
function lineOf(words: Word[]): string {
  const raw = words.map((word) => word.raw).join("");
  const isQuoted = words.length === 1 && /^\s*("(\\.|[^"\\])*"|'[^']*'|\\["'])+$/s.test(raw);
  return isQuoted ? (words[0] as Word).text : raw.replace(/^\s{1,2}(?=\S)|^\s/, "");
}

/** A command's input from the words after its name, not yet validated. */
export function parseWords(command: Command, name: string, words: Word[]): Record<string, unknown> {
  const { options, positionals } = splitWords(command, name, words);
  const { properties } = schemaOf(command);
  const input: Record<string, unknown> = {};
  for (const [option, value] of options) {
    const field = Object.keys(command.args).find((candidate) => optionName(candidate) === option) as string;
    if (command.args[field]?.once && field in input)
      throw new CadetError(`${name} takes one value for --${option}, and was given two. Leave one out.`);
    input[field] = properties[field]?.type === "array" ? [input[field] ?? [], value].flat() : value;
  }
  for (const field of positionalsOf(command)) {
    const kind = command.args[field]?.positional;
    const isList = properties[field]?.type === "array";
    if (positionals.length === 0 || (field in input && !isList)) continue;
    const taken = positionals.splice(0, kind === true ? 1 : positionals.length);
    const texts = taken.map(({ text }) => text);
    if (isList) input[field] = [input[field] ?? [], texts].flat();
    else input[field] = kind === "shell" ? lineOf(taken) : texts.join(" ");
  }
  if (positionals[0]) {
    throw new CadetError(
      `${name} has no use for "${positionals[0].text}". Put quotes around an argument with spaces, or around a whole task. See \`help ${name}\`.`,
    );
  }
  return input;
}
