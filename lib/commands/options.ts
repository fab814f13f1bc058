import { type ArgsDef, parseArgs, renderUsage } from "citty";
import { CadetError } from "../support/errors.ts";
import { didYouMean } from "../support/suggest.ts";

/** Options by their long names. */
export type OptionTable = Record<
  string,
  {
    type: "boolean" | "string";
    alias?: string[];
    description: string;
    valueHint?: string;
    /** Its value can only follow an `=`, and is otherwise empty. */
    valueIsOptional?: boolean;
    /** It approves something or lifts a safeguard, so it is never taken from the words of a task. */
    grants?: boolean;
  }
>;

export interface FoundOption {
  values: [name: string, value: string | boolean][];
  /** How many words it took. */
  span: number;
}

export function looksLikeOption(word: string): boolean {
  return /^--?[a-zA-Z][\w-]*(=|$)|^-[CD]\S/.test(word);
}

export const optionName = (field: string): string => field.replace(/_|(?=[A-Z])/g, "-").toLowerCase();

/** Stands in for the next word, which citty would drop if it began with `--no-`. No argument can hold a NUL. */
const nextWord = "\0";

/**
 * Reads the option that begins at a word, if the table has it. citty is given one option at a time, because over a
 * whole line it keeps only the last of a repeated option, and does not tell where the options end and a task begins.
 */
export function readOption(table: OptionTable, word: string, next: string | undefined): FoundOption | undefined {
  if (!looksLikeOption(word)) return undefined;
  if (word.startsWith("--no-") && table[word.slice(2)]) return { values: [[word.slice(2), true]], span: 1 };
  if (word.startsWith("--") && table[word.slice(2)]?.valueIsOptional) return { values: [[word.slice(2), ""]], span: 1 };
  // Only the options that the word could name, since citty's work for each would add up at every start.
  const candidates = Object.entries(table).filter(([name, { alias = [] }]) =>
    [name, ...alias].some((spelling) => word.includes(spelling)),
  );
  const { _: unused, ...parsed } = parseArgs(
    [word.replace(/^(-\w)=(?=.)/s, "$1"), nextWord],
    Object.fromEntries(candidates) as ArgsDef,
  );
  const named = candidates.filter(([name, { type }]) => typeof parsed[name] === type);
  // citty accepts any option, and reports a known one under its aliases and in camel case too.
  const isKnown = (key: string) => named.some(([name, { alias }]) => name === optionName(key) || alias?.includes(key));
  if (!Object.keys(parsed).every(isKnown)) return undefined;
  const takesNext = unused.length === 0;
  if (takesNext && next === undefined) throw new CadetError(`The option ${word} needs a value after it.`);
  return {
    values: named.map(([name]) => [name, (parsed[name] === nextWord ? next : parsed[name]) as string | boolean]),
    span: takesNext ? 2 : 1,
  };
}

/** An option that no table has. The command line knows more of what may have been meant, and words it again. */
export class UnknownOption extends CadetError {
  constructor(
    readonly option: string,
    message: string,
  ) {
    super(message);
  }
}

/** `outer` has the global options, whose long forms would have been accepted here too. */
export function unknownOption(table: OptionTable, word: string, help: string, outer: OptionTable = {}): UnknownOption {
  const name = word.split("=", 1)[0] ?? word;
  const longForm = Object.keys(outer).find((long) => outer[long]?.alias?.includes(name.slice(1)));
  const suggestion = name.startsWith("--")
    ? didYouMean(name.slice(2), Object.keys({ ...table, ...outer }), "--")
    : longForm && ` Did you mean --${longForm}? Its short form goes before the command.`;
  return new UnknownOption(
    name,
    `Unknown option ${name}.${suggestion ?? ""} See \`${help}\`, or put -- before text that starts with a dash.`,
  );
}

/** citty's aligned list of arguments and options, without its headings. */
export async function describeOptions(options: OptionTable, positionals: ArgsDef = {}): Promise<string> {
  // citty puts one dash before every alias, and a long one needs two.
  const spelled = Object.entries(options).map(([name, { alias = [], ...option }]) => [
    name,
    { ...option, alias: alias.map((each) => (each.length > 1 ? `-${each}` : each)) },
  ]);
  const usage = Bun.stripANSI(await renderUsage({ args: { ...positionals, ...Object.fromEntries(spelled) } }));
  const rows = usage.split("\n").filter((line) => line.startsWith(" "));
  return rows.map((row) => row.trimEnd()).join("\n");
}
