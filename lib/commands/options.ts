import { type ArgsDef, parseArgs, renderUsage } from "citty";
import { CadetError } from "../support/errors.ts";
import { didYouMean } from "../support/suggest.ts";

/** Options by their long names. */
export type OptionTable = Record<
  string,
  { type: "boolean" | "string"; alias?: string[]; description: string; valueHint?: string }
>;

export interface FoundOption {
  values: [name: string, value: string | boolean][];
  /** How many words it took. */
  span: number;
}

export function looksLikeOption(word: string): boolean {
  return /^--?[a-zA-Z][\w-]*(=|$)|^-D\S/.test(word);
}

function nameFor(table: OptionTable, spelling: string): string | undefined {
  return Object.hasOwn(table, spelling)
    ? spelling
    : Object.keys(table).find((name) => table[name]?.alias?.includes(spelling));
}

/** The options that one word names, and whether the last still needs its value. */
function namedBy(table: OptionTable, word: string): { names: string[]; needsValue: boolean } | undefined {
  const takesValue = (name: string) => table[name]?.type === "string";
  if (word.startsWith("--")) {
    const spelling = word.slice(2).split("=", 1)[0] ?? "";
    const negated = nameFor(table, spelling.replace(/^no-/, ""));
    const name = nameFor(table, spelling) ?? (negated && !takesValue(negated) ? negated : undefined);
    return name ? { names: [name], needsValue: takesValue(name) && !word.includes("=") } : undefined;
  }
  const names: string[] = [];
  for (const letter of word.slice(1)) {
    const name = nameFor(table, letter);
    if (!name) return undefined;
    names.push(name);
    if (takesValue(name)) return { names, needsValue: names.length === word.length - 1 };
  }
  return { names, needsValue: false };
}

/**
 * Reads the option that begins at a word, if the table has it. citty parses one option at a time here,
 * because over a whole line it would accept unknown options and keep only the last of a repeated one.
 */
export function readOption(table: OptionTable, word: string, next: string | undefined): FoundOption | undefined {
  const named = looksLikeOption(word) ? namedBy(table, word) : undefined;
  if (!named) return undefined;
  const { names, needsValue } = named;
  if (needsValue && next === undefined) throw new CadetError(`The option ${word} needs a value after it.`);
  if (names[0]?.startsWith("no-")) return { values: [[names[0], true]], span: 1 };
  const isLong = word.startsWith("--");
  const joined =
    needsValue && next ? `${word}${isLong ? "=" : ""}${next}` : isLong ? word : word.replace(/^(-\w)=/, "$1");
  const parsed: Record<string, unknown> = parseArgs(
    [joined],
    Object.fromEntries(names.map((name) => [name, table[name]])) as ArgsDef,
  );
  return { values: names.map((name) => [name, parsed[name] as string | boolean]), span: needsValue ? 2 : 1 };
}

export function unknownOption(table: OptionTable, word: string, help: string): CadetError {
  const name = word.split("=", 1)[0] ?? word;
  const suggestion = name.startsWith("--") ? didYouMean(name.slice(2), Object.keys(table), "--") : "";
  return new CadetError(
    `Unknown option ${name}.${suggestion} See \`${help}\`, or put -- before text that starts with a dash.`,
  );
}

/** The aligned list of arguments and options for a usage text. */
export async function describeOptions(args: ArgsDef): Promise<string> {
  const usage = Bun.stripANSI(await renderUsage({ meta: { name: "cadet" }, args }));
  const lines = usage.split("\n").slice(4);
  // citty gives every alias one dash.
  return lines
    .map((line) => line.trimEnd().replace(/ -(?=[a-z][\w-]+, )/g, "--"))
    .join("\n")
    .trim();
}
