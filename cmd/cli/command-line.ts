// This folder owns the command line: its global options, what its words mean, and a run without the shell.

import { resolve } from "node:path";
import { positionalsOf, splitWords } from "../../lib/commands/arguments.ts";
import { entriesOf, findEntry, invocationOf, resolveCommand } from "../../lib/commands/lookup.ts";
import { looksLikeOption, unknownOption } from "../../lib/commands/options.ts";
import { taskLength } from "../../lib/commands/task-words.ts";
import { fromArgv, quote, tokenize, type Word } from "../../lib/commands/words.ts";
import { CadetError, describeError } from "../../lib/support/errors.ts";
import { expandHome } from "../../lib/support/files.ts";
import { groups } from "../registry.ts";
import { type GivenOptions, globalOptions, hasFlag, leadingOptions, textOption } from "./global-options.ts";
import { refuseForeignVerb, refuseMistakenCommand } from "./habits.ts";
import { asQuotedTask, isGuarded, readsAsSentence, refuseSentence } from "./sentences.ts";

const task = (text: string): Word[] => fromArgv(["chat", "--", text]);

/** A task's words, and the global options after it. */
function taskWords(words: string[], given: GivenOptions): Word[] {
  const length = taskLength(fromArgv(words), {}, globalOptions);
  // A mistyped option after a task of one word is reported, as it is after a quoted one.
  if (length > 1 && words[1]?.startsWith("--")) leadingOptions(words.slice(1, 3));
  const after = leadingOptions(words.slice(length));
  given.push(...after.given);
  return task([...words.slice(0, length), ...after.rest].join(" "));
}

/** A command's words, without the long global options that stand among them. */
async function commandWords(words: Word[], given: GivenOptions): Promise<Word[]> {
  const entries = entriesOf(groups);
  const entry = findEntry(entries, words[0]?.text ?? "");
  if (!entry || !words.some(({ text }) => looksLikeOption(text)) || words[1]?.text === "--help") return words;
  const resolved = await resolveCommand(entries, entry, words.slice(1));
  const { outer } = splitWords(resolved.command, entry.name, resolved.words, globalOptions);
  given.push(...outer.values);
  const offset = words.length - resolved.words.length;
  return words.filter((_word, index) => !outer.taken.has(index - offset));
}

/** Throws if a command that was named without a slash may be a sentence, or cannot use words that read as one. */
async function requireCommandMeant(words: Word[]): Promise<void> {
  const [name, ...args] = words as [Word, ...Word[]];
  const entries = entriesOf(groups);
  const entry = findEntry(entries, name.text);
  if (!entry || !(isGuarded(entry.name) || readsAsSentence(words))) return;
  const { validateInput } = await import("../../lib/commands/validate.ts");
  let resolved: Awaited<ReturnType<typeof resolveCommand>>;
  try {
    resolved = await resolveCommand(entries, entry, args);
    validateInput(invocationOf(resolved));
  } catch (error) {
    if (!readsAsSentence(words)) throw error;
    throw new CadetError(`${describeError(error)}\nIf that was a task, put it in quotes: ${asQuotedTask(words)}`);
  }
  // A verb, as in `workers start`, shows that the command was meant.
  if (resolved.words.length < args.length || resolved.entry !== entry) return;
  const fields = positionalsOf(resolved.command);
  refuseSentence(words, splitWords(resolved.command, entry.name, args), fields.length - 1);
}

/** Throws if the first word of a task looks like an option, or like the value of the option before it. */
function refuseMisplacedValue([first = "", ...more]: string[], given: GivenOptions, commands: string[]): void {
  if (/\s/.test(first)) return;
  if (/^-[a-z]/i.test(first)) throw unknownOption(globalOptions, first.slice(0, 2), "cadet --help");
  const [option, value] = given.at(-1) ?? [];
  if (option === "continue" && /^[\w.]+=./.test(first))
    throw new CadetError(`-c continues the latest session. To override a setting, write -D${first}.`);
  const precedesTask = /\s|^-y$/.test(more[0] ?? "") || (more.length === 2 && commands.includes(more[0] ?? ""));
  const checkWords = [String(value), first, ...more.filter((word) => !/\s|^-y$/.test(word))];
  if (option === "check" && checkWords.length <= 3 && !/\s/.test(String(value)) && /\s/.test(more.at(-1) ?? ""))
    throw new CadetError(`--check takes one argument, so quote its command: --check ${quote(checkWords.join(" "))}.`);
  if (option === "worktree" && value === "" && precedesTask)
    throw new CadetError(`A worktree's name follows an equals sign: --worktree=${first}.`);
}

async function readWords(rest: string[], given: GivenOptions): Promise<Word[]> {
  const [first, ...more] = rest;
  const script = textOption(given, "script");
  if (script !== undefined && first !== undefined)
    throw new CadetError("Give a script with -s or a command, not both.");
  // The path is made absolute, since under --worktree the run has another starting folder.
  const isMoved = textOption(given, "worktree") !== undefined && script !== "-";
  if (script !== undefined) return fromArgv(["execute", "--", isMoved ? resolve(expandHome(script)) : script]);
  if (first === undefined) return [];
  if (first === "--") return task(more.join(" "));
  if (first.startsWith("//")) return taskWords([first.slice(1), ...more], given);
  if (first.startsWith("/")) return commandWords([...tokenize(first), ...fromArgv(more)], given);

  const names = entriesOf(groups).map(({ name }) => name);
  // Only the exact name: "Read the docs" is a sentence.
  if (names.includes(first)) {
    refuseForeignVerb(rest);
    const words = await commandWords(fromArgv(rest), given);
    await requireCommandMeant(words);
    return words;
  }
  refuseMisplacedValue(rest, given, names);
  // "continue" is a natural thing to say to a conversation that is being continued.
  const continues = hasFlag(given, "continue") || textOption(given, "resume") !== undefined;
  if (!continues || rest.join(" ") !== "continue") refuseMistakenCommand(rest, names);
  return taskWords(rest, given);
}

/** The commands that make a plan or carry one out, or run others that may. */
const planCommands = ["chat", "plan", "act", "execute", "resume", "shell", "acp", "help"];

/** The command that the words after the leading options mean, or none. Global options found later are added to `given`. */
export async function wordsToRun(rest: string[], given: GivenOptions): Promise<Word[]> {
  const words = await readWords(rest, given);
  const entry = findEntry(entriesOf(groups), words[0]?.text ?? "");
  if (entry && hasFlag(given, "execute-plan") && !planCommands.includes(entry.name))
    throw new CadetError(`${entry.name} makes no plan to execute. Leave --execute-plan out, or give a plain task.`);
  return words;
}
