// Many commands are named by English verbs, so a task that is typed without quotes can look like one of them.

import { existsSync, readFileSync, statSync } from "node:fs";
import type { SplitWords } from "../../lib/commands/arguments.ts";
import { quote, type Word } from "../../lib/commands/words.ts";
import { CadetError } from "../../lib/support/errors.ts";

/** Words that are common in a sentence, and unlikely as a file's whole content, a commit message or a goal. */
const fillers = new Set(
  `again all an changes everything forever it more my now our please some that the them these this those your`.split(
    " ",
  ),
);

const isFiller = (word = ""): boolean => fillers.has(word.toLowerCase());
const isLoose = (words: string[]): boolean => words.length > 1 || isFiller(words[0]);
const isUnquoted = (words: string[]): boolean => words.length > 1 || isProseWord(words[0] ?? "");
/** What a task asks to have written, as in `write unit tests`. */
const writtenThing = /^(tests|specs|readme|scripts?|summary|changelog|docs|documentation|docstrings?|comments)$/i;
const isProseWord = (word: string): boolean => /^\p{L}[\p{L}'’]*[,.?!]?$/u.test(word);

/** Whether a file holds more than one word, so that a word in its place is unlikely to be meant. */
function holdsText(path: string): boolean {
  const stats = existsSync(path) ? statSync(path) : undefined;
  return stats?.isFile() === true && (stats.size > 100 || /\S\s+\S/.test(readFileSync(path, "utf8")));
}

interface CommandWords {
  /** The command's arguments that are not options. */
  words: string[];
  /** Whether this option of the command was given, which shows that the command was meant. */
  has(option: string): boolean;
}

/** For each command that would do harm with a sentence, whether these arguments may be one. */
const mayBeSentence: Record<string, (reading: CommandWords) => boolean> = {
  write: ({ words: [path = "", ...content], has }) =>
    isLoose(content) ||
    isFiller(path) ||
    (path === "a" && content[0] === "test") ||
    (isProseWord(path) && writtenThing.test(content[0] ?? "")) ||
    (isProseWord(content[0] ?? "") && !has("force") && holdsText(path)),
  replace: ({ words: [, old] }) => ["with", "by", "using"].includes(old ?? ""),
  config: ({ words: [, ...value] }) => value.length > 1 && ["to", "as", "="].includes(value[0] ?? ""),
  commit: ({ words }) => isLoose(words) || (/[./]/.test(words[0] ?? "") && existsSync(words[0] ?? "")),
  loop: ({ words, has }) => isUnquoted(words) && !has("times"),
  loopfresh: ({ words, has }) => isUnquoted(words) && !has("times"),
  workers: ({ words }) => words.filter(isProseWord).length > 1,
};

const line = (words: Word[]): string => words.map(({ text }) => text).join(" ");

/** Whether the words hold nothing that a sentence would not: no option, no quotes, and two plain words at least. */
export function readsAsSentence(words: Word[]): boolean {
  const texts = words.map(({ text }) => text);
  return !texts.some((text) => /^-|\s/.test(text)) && texts.filter(isProseWord).length > 1;
}

export const asQuotedTask = (words: Word[]): string => `cadet ${quote(line(words))}`;

export const isGuarded = (name: string): boolean => Object.hasOwn(mayBeSentence, name);

/** Throws, showing both ways to quote, if a command's words may be a sentence. `words` begins with its name. */
export function refuseSentence(words: Word[], { options, positionals }: SplitWords, textFrom: number): void {
  const name = words[0]?.text ?? "";
  const reading = {
    words: positionals.map(({ text }) => text),
    has: (option: string) => options.some(([given]) => given === option),
  };
  if (words.some(({ text }) => text === "--") || !mayBeSentence[name]?.(reading)) return;
  const text = positionals.slice(textFrom);
  const others = words.slice(1).filter((word) => !text.includes(word));
  // The shell drops the quotes around one word, so only a slash can show that the command is meant.
  const asCommand =
    text.length > 1
      ? [name, ...others.map((word) => quote(word.text)), quote(line(text))]
      : [`/${name}`, ...words.slice(1).map((word) => quote(word.text))];
  throw new CadetError(
    [
      `This could be a task or the command \`${name}\`, so nothing was done. Write one of these:`,
      `  As a task:      ${asQuotedTask(words)}`,
      `  As the command: cadet ${asCommand.join(" ")}`,
    ].join("\n"),
  );
}
