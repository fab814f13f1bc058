import type { ArgsDef } from "citty";
import { CadetError } from "../support/errors.ts";
import { once } from "../support/scoped.ts";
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

/** Loading citty is a tenth of a start, and most command lines do without it. Its callers cannot await an import. */
const citty = once((): typeof import("citty") => require("citty"));

/** An option that is written just as the table has it: `-y`, `--model NAME` or `--model=NAME`. */
function readPlainOption(table: OptionTable, word: string, next: string | undefined): FoundOption | undefined {
  const [, long, attached] = /^--(?!no-)([\w-]+)(?:=(.+))?$/.exec(word) ?? [];
  const name =
    long ?? Object.keys(table).find((each) => word.length === 2 && table[each]?.alias?.includes(word.charAt(1)));
  if (name === undefined || !Object.hasOwn(table, name)) return undefined;
  if (table[name]?.type === "boolean") return attached === undefined ? { values: [[name, true]], span: 1 } : undefined;
  const value = attached ?? next;
  return value === undefined ? undefined : { values: [[name, value]], span: attached === undefined ? 2 : 1 };
}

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
  const plain = readPlainOption(table, word, next);
  if (plain) return plain;
  // Only the options that the word could name, since citty's work for each would add up at every start.
  const candidates = Object.entries(table).filter(([name, { alias = [] }]) =>
    [name, ...alias].some((spelling) => word.includes(spelling)),
  );
  const { _: unused, ...parsed } = citty().parseArgs(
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

/** An option that no table has. `cmd/cli/habits.ts` rewords it when the option is another agent's. */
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
  const usage = Bun.stripANSI(await citty().renderUsage({ args: { ...positionals, ...Object.fromEntries(spelled) } }));
  const rows = usage.split("\n").filter((line) => line.startsWith(" "));
  return rows.map((row) => row.trimEnd()).join("\n");
}
