import type { Command, CommandEntry, CommandGroup, Invocation } from "../runtime/context.ts";
import { CadetError } from "../support/errors.ts";
import { didYouMean } from "../support/suggest.ts";
import { parseWords } from "./arguments.ts";
import { fromArgv, type Word } from "./words.ts";

export function entriesOf(groups: CommandGroup[]): CommandEntry[] {
  return groups.flatMap(({ commands }) => commands);
}

/** The name in a command's word, which may be written with a leading `/`. */
export const withoutSlash = (word: string): string => word.replace(/^\//, "");

export function findEntry(entries: CommandEntry[], word: string): CommandEntry | undefined {
  const name = withoutSlash(word);
  return entries.find((entry) => entry.name === name) ?? entries.find((entry) => entry.name === name.toLowerCase());
}

export function requireEntry(entries: CommandEntry[], word: string, prefix = "/"): CommandEntry {
  const entry = findEntry(entries, word);
  if (entry) return entry;
  const name = withoutSlash(word);
  const names = entries.map((candidate) => candidate.name);
  throw new CadetError(`Unknown command: ${name}.${didYouMean(name, names, prefix)} \`help\` lists them all.`);
}

/** One of cadet's own commands that has no verbs, for code that runs it by name. */
export async function loadCommand(groups: CommandGroup[], name: string): Promise<Command> {
  return (await requireEntry(entriesOf(groups), name).load()).default as Command;
}

/** How a command is offered to a model, when it is a tool of its own. */
export const ownTool = ({ model }: CommandEntry) => (typeof model === "object" && "tool" in model ? model : undefined);

/** Whether a list such as `security.allowedActions` has the command, by its own name or its tool's. An empty one has all. */
export function isAllowedBy(names: string[], entry: CommandEntry): boolean {
  const own = [entry.name, ownTool(entry)?.tool].map((name) => name?.toLowerCase());
  return names.length === 0 || names.some((name) => own.includes(name.toLowerCase()));
}

export interface Resolved {
  entry: CommandEntry;
  verb?: string;
  command: Command;
  /** The words that are left for the command. */
  words: Word[];
}

/** Loads the command, or the verb of it, that a line's words name. `--help` as the first argument means `help`. */
export async function resolveCommand(entries: CommandEntry[], entry: CommandEntry, words: Word[]): Promise<Resolved> {
  const first = words[0]?.text ?? "";
  if (first === "--help" || first === "-h")
    return resolveCommand(entries, requireEntry(entries, "help"), fromArgv([entry.name]));
  const { default: declared } = await entry.load();
  if (!("verbs" in declared)) return { entry, command: declared, words };

  const { verbs, otherwise } = declared;
  const named = Object.hasOwn(verbs, first.toLowerCase());
  const verb = named ? first.toLowerCase() : (otherwise ?? "");
  const command = verbs[verb];
  const takesWord =
    first === "" || first.startsWith("-") || Object.values(command?.args ?? {}).some(({ positional }) => positional);
  if (command && (named || takesWord)) return { entry, verb, command, words: named ? words.slice(1) : words };
  const problem = first
    ? `${entry.name} has no "${first}".${didYouMean(first, Object.keys(verbs))}`
    : `${entry.name} needs a verb.`;
  throw new CadetError(`${problem} It takes: ${Object.keys(verbs).join(", ")}.`);
}

export function invocationOf({ entry, verb, command, words }: Resolved): Invocation {
  return { name: entry.name, verb, command, input: parseWords(command, entry.name, words) };
}
