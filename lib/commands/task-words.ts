// A task that is typed without quotes arrives as many words, and some of them may look like options.

import { CadetError } from "../support/errors.ts";
import { type FoundOption, type OptionTable, readOption } from "./options.ts";
import { quote, type Word } from "./words.ts";

type OptionValue = FoundOption["values"][number];

interface TrailingOption {
  /** A global option, and not one of the command's own. */
  isOuter: boolean;
  name: string;
  value: OptionValue[1];
  written: string;
}

/** The options that these words are, or `undefined` if any word is something else. */
function asOptions(words: Word[], own: OptionTable, outer: OptionTable): TrailingOption[] | undefined {
  const options: TrailingOption[] = [];
  for (let index = 0; index < words.length; ) {
    const written = (words[index] as Word).text;
    const next = words[index + 1]?.text ?? "";
    const ownOption = readOption(own, written, next);
    const found = ownOption ?? readOption(outer, written, next);
    if (!found || index + found.span > words.length) return undefined;
    options.push(...found.values.map(([name, value]) => ({ isOuter: !ownOption, name, value, written })));
    index += found.span;
  }
  return options;
}

/** `-m 5` and `-c "npm test"` are options. `-c flag` may as well be the end of a sentence. */
export function isPlausibleOption(table: OptionTable, [name, value]: OptionValue, written: string): boolean {
  if (typeof value === "boolean" || written.startsWith("--")) return true;
  return (table[name]?.valueHint === "n" ? /^\d+$/ : /\s/).test(value);
}

/**
 * The shell drops the quotes of `agent "go" -y`, so after a task of one word an option is an option, unless that word
 * is a verb that could be about it, as in `agent document -y`.
 */
const verbsAboutOptions = new Set(
  `add ban block change check clarify debug default define delete deprecate describe disable document drop enable explain
  find fix forbid grep handle hide implement mention parse refactor reject remove rename replace review support test`.split(
    /\s+/,
  ),
);

function ambiguousEnding(task: Word[], ending: Word[], options: TrailingOption[]): CadetError {
  const text = (words: Word[]) => words.map((word) => word.text).join(" ");
  const spelled = options.map(({ name, value }) => (value === true ? `--${name}` : `--${name} ${quote(`${value}`)}`));
  // The shell drops the quotes around one word, so they would not settle anything.
  const asOption = task.length > 1 ? [quote(text(task)), ...spelled] : [...spelled, quote(text(task))];
  return new CadetError(
    [
      `${ending[0]?.text} could be an option or a word of the task, so nothing was done. Write one of these:`,
      `  As an option:    ${asOption.join(" ")}`,
      `  As a word of it: ${quote(text([...task, ...ending]))}`,
    ].join("\n"),
  );
}

/**
 * How many words belong to a task that begins with the first. An option in the middle of it is text. Options at its end
 * are options, unless they could as well be words of it: then it throws. One that grants something could always be.
 */
export function taskLength(words: Word[], own: OptionTable, outer: OptionTable): number {
  const isQuoted = /\s/.test(words[0]?.text ?? "");
  if (isQuoted && words[1]?.text.startsWith("-")) return 1;
  for (let length = 1; length < words.length && words[length]?.text !== "--"; length++) {
    const options = words[length]?.text.startsWith("-") && asOptions(words.slice(length), own, outer);
    if (!options) continue;
    const mayGrant = length === 1 && !verbsAboutOptions.has(words[0]?.text.toLowerCase() ?? "");
    const isClear = ({ isOuter, name, value, written }: TrailingOption) =>
      isOuter
        ? length === 1 && written.startsWith("--") && (mayGrant || !outer[name]?.grants)
        : mayGrant || (isPlausibleOption(own, [name, value], written) && !own[name]?.grants);
    if (options.every(isClear)) return length;
    throw ambiguousEnding(words.slice(0, length), words.slice(length), options);
  }
  return words.length;
}
