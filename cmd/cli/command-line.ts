// This folder owns the command line: its global options, what its words mean, and a run without the shell.

import { splitWords } from "../../lib/commands/arguments.ts";
import { entriesOf, findEntry, resolveCommand } from "../../lib/commands/lookup.ts";
import { looksLikeOption } from "../../lib/commands/options.ts";
import { fromArgv, tokenize, type Word } from "../../lib/commands/words.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { groups } from "../registry.ts";
import { type GivenOptions, globalOptions, leadingOptions, textOption } from "./global-options.ts";

const task = (text: string): Word[] => fromArgv(["chat", "--", text]);

/** A task's words, and the global options after it when it was quoted as one. */
function taskWords([first = "", ...more]: string[], given: GivenOptions): Word[] {
  const isQuoted = /\s/.test(first) || more[0]?.startsWith("--");
  if (!isQuoted || !looksLikeOption(more[0] ?? "")) return task([first, ...more].join(" "));
  const after = leadingOptions(more);
  given.push(...after.given);
  return task([first, ...after.rest].join(" "));
}

/** A command's words, without the long global options that stand among them. */
async function commandWords(words: Word[], given: GivenOptions): Promise<Word[]> {
  const entries = entriesOf(groups);
  const entry = findEntry(entries, words[0]?.text ?? "");
  if (!entry || !words.some(({ text }) => text.startsWith("--")) || words[1]?.text === "--help") return words;
  const resolved = await resolveCommand(entries, entry, words.slice(1));
  const { outer } = splitWords(resolved.command, entry.name, resolved.words, globalOptions);
  given.push(...outer.values);
  const offset = words.length - resolved.words.length;
  return words.filter((_word, index) => !outer.taken.has(index - offset));
}

/** The command that the words after the leading options mean, or none. Global options found later are added to `given`. */
export async function wordsToRun(rest: string[], given: GivenOptions): Promise<Word[]> {
  const [first, ...more] = rest;
  const script = textOption(given, "script");
  if (script !== undefined && first !== undefined)
    throw new CadetError("Give a script with -s or a command, not both.");
  if (script !== undefined) return fromArgv(["execute", "--", script]);
  if (first === undefined) return [];
  if (first === "--") return task(more.join(" "));
  if (first.startsWith("//")) return taskWords([first.slice(1), ...more], given);
  if (first.startsWith("/")) return commandWords([...tokenize(first), ...fromArgv(more)], given);
  // Only the exact name: "Read the docs" is a sentence.
  const isCommand = entriesOf(groups).some(({ name }) => name === first);
  return isCommand ? commandWords(fromArgv(rest), given) : taskWords(rest, given);
}
