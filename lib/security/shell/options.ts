import { type Arg, listOf, literal } from "./findings.ts";

export interface ParsedOptions {
  /** Each option as `-x` or `--name`, with its value if it has one. */
  options: [name: string, value: Arg | undefined][];
  operands: Arg[];
  /** Every option is a listed one, and no word that could turn out to be an option is unknown. */
  understood: boolean;
  /** Some option is written out, and is not a listed one. */
  hasUnlistedOption: boolean;
}

const compiled = new Map<string, Map<string, boolean>>();

function takesValueByName(spec: string): Map<string, boolean> {
  return compiled.getOrInsertComputed(spec, () => {
    const table = new Map<string, boolean>();
    for (const entry of listOf(spec)) {
      const name = entry.replace(/=$/, "");
      const names = name.startsWith("--") ? [name] : [...name.slice(1)].map((letter) => `-${letter}`);
      for (const each of names) table.set(each, entry.endsWith("="));
    }
    return table;
  });
}

/**
 * Splits arguments as getopt does. In `spec`, `-ab --all` are flags and `-nc= --lines=` take a value. An abbreviated
 * long option is not understood. With `optionsFirst`, everything from the first operand on is an operand.
 */
export function parseOptions(args: Arg[], spec: string, optionsFirst = false): ParsedOptions {
  const takesValue = takesValueByName(spec);
  const parsed: ParsedOptions = { options: [], operands: [], understood: true, hasUnlistedOption: false };
  const rest = args.values();
  const add = (name: string, attached: string | undefined) => {
    const value = attached === undefined ? (takesValue.get(name) ? rest.next().value : undefined) : literal(attached);
    if (!takesValue.has(name) || value?.known === false) parsed.understood = false;
    if (!takesValue.has(name)) parsed.hasUnlistedOption = true;
    parsed.options.push([name, value]);
  };
  for (const arg of rest) {
    const { text, known } = arg;
    if (!known) parsed.understood = false;
    if (!text.startsWith("-") || text === "-") {
      parsed.operands.push(arg);
      if (optionsFirst) parsed.operands = parsed.operands.concat([...rest]);
    } else if (text === "--") parsed.operands = parsed.operands.concat([...rest]);
    else if (text.startsWith("--")) {
      const equals = text.indexOf("=");
      add(equals === -1 ? text : text.slice(0, equals), equals === -1 ? undefined : text.slice(equals + 1));
    } else {
      for (let at = 1; at < text.length; at++) {
        const name = `-${text[at]}`;
        add(name, (takesValue.get(name) && text.slice(at + 1)) || undefined);
        if (takesValue.get(name)) break;
      }
    }
  }
  return parsed;
}

/** Whether any of these options, given as a list with spaces, is present. */
export function hasOption({ options }: ParsedOptions, names: string): boolean {
  return options.some(([name]) => ` ${names} `.includes(` ${name} `));
}

export function valuesOf({ options }: ParsedOptions, names: string): Arg[] {
  return options.flatMap(([name, value]) => (value && ` ${names} `.includes(` ${name} `) ? [value] : []));
}
