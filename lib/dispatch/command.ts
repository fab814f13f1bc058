import type { Type } from "arktype";
import type { FileChange, TextFormat } from "../events.ts";
import type { Image } from "../providers/model.ts";
import type { Access } from "../security/access.ts";
import type { Settings } from "../settings/schema.ts";
import type { Status } from "../support/errors.ts";
import type { PlannedChange } from "../workspace/changes.ts";
import type { Context, Runtime } from "./context.ts";

export interface CommandResult {
  /** The output proper: all that a pipe receives. */
  text: string;
  /** A summary or hint. The model gets it after the text, and a person on stderr. */
  note?: string;
  /** `done` when absent. To fail with only a reason, throw a `CadetError`. */
  status?: Status;
  /** Why the status is not `done`, when `text` is output all the same. */
  error?: string;
  format?: TextFormat;
  /** The same result as a value, for `--json`. */
  data?: unknown;
  images?: Image[];
  changes?: FileChange[];
  /** Ends the calling model's run, with this result as its outcome. */
  endsRun?: boolean;
  /** The calls after this one in the same reply are not run. */
  skipsRest?: boolean;
  /** It reports on something that moves by itself, so the same call may repeat without being stuck. */
  waited?: boolean;
}

export const succeeded = ({ status = "done" }: CommandResult): boolean => status === "done";

/** The result with one more line in its note, when there is one to add. */
export function withNote<Result extends CommandResult>(result: Result, line: string | undefined): Result {
  return { ...result, note: [result.note, line].filter(Boolean).join("\n") || undefined };
}

/** How one field of the input is written on a command line. Its long option is its name in kebab case. */
export interface Arg {
  help: string;
  /** A letter, and any other long names. */
  alias?: string | string[];
  /**
   * Positional fields are filled in the order declared. `rest` takes all remaining words: one each for an
   * array, else joined as text. `shell` takes them as a shell command, with their quoting kept.
   */
  positional?: true | "rest" | "shell";
  /** Left out of the tool's schema, to keep the fixed prompt small. */
  commandLineOnly?: boolean;
}

export type Awaitable<T> = T | Promise<T>;

/**
 * The one declaration behind a command's argv, `/name`, help, completion and tool.
 * Its name and summary are in its group's list, so that listing commands loads none of them.
 */
export interface Command<Input = unknown> {
  /** An arktype type: it validates the input, and its JSON Schema gives each field's kind. */
  input: { (data: unknown): unknown; toJsonSchema(): unknown };
  args: Record<string, Arg>;
  /** What a verb does, or more about a whole command, for `help`. */
  about?: string;
  /** Completes the input before access is decided: resolves a partial path, reads stdin. It changes nothing. */
  prepare?(input: Input, context: Context): Awaitable<Input>;
  /** Everything that running would touch. The dispatch path decides and asks; `run` never does. */
  access(input: Input, context: Context): Awaitable<Access[]>;
  /** The exact file changes, worked out after access is screened and shown when approval is asked. */
  plan?(input: Input, context: Context): Awaitable<PlannedChange[]>;
  run(input: Input, context: Context): Awaitable<CommandResult>;
}

interface Definition<Input> extends Omit<Command<Input>, "input" | "args"> {
  input: Pick<Type, "toJsonSchema"> & { (data: unknown): unknown; infer: Input };
  args: NoInfer<Record<keyof Input, Arg>>;
}

export function defineCommand<Input>(definition: Definition<Input>): Command<Input> {
  return definition;
}

/** A command whose first word picks what it does, such as `job start`. */
export interface Verbs {
  verbs: Record<string, Command>;
  /** The verb that gets the words when the first is no verb, or there are none. */
  otherwise?: string;
}

export function defineVerbs(verbs: Record<string, Command>, otherwise?: string): Verbs {
  return { verbs, otherwise };
}

export interface CommandEntry {
  name: string;
  /** One line, with no full stop. */
  summary: string;
  /**
   * How a model reaches it: as a `tool` of its own, or through the `cadet` tool, whose catalog shows `usage`.
   * With `"unlisted"` it works but is found only through `help`. When absent, a model is refused.
   */
  model?:
    | { tool: string; description: string; parameters?: Record<string, unknown> }
    | { usage: string | ((settings: Settings) => string) }
    | "unlisted";
  /** It has no use but to change things, so Plan mode does not offer it. */
  changes?: boolean;
  /** The setting that must be on for a model to be offered it. */
  needs?: "security.shell" | "agent.subagents" | "git.enabled";
  /** It has an effect only in the full-screen shell. */
  shellOnly?: boolean;
  load(): Promise<{ default: Command | Verbs }>;
}

export interface CommandGroup {
  title: string;
  commands: CommandEntry[];
  /** Further commands that depend on the project, such as workflows. */
  discover?(runtime: Runtime): Promise<CommandEntry[]>;
}
