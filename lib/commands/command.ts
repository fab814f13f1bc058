// How a command is declared. This folder turns a declaration into argv parsing, lookup, validation and help.
// The `Command` type itself is in runtime/context.ts, because it and `Context` refer to each other.

import { type Type, type } from "arktype";
import type { ArgSpec, Command, Verbs } from "../runtime/context.ts";

interface CommandInput<Input> {
  input: Pick<Type, "toJsonSchema"> & { (data: unknown): unknown; infer: Input };
  args: NoInfer<Record<keyof Input, ArgSpec>>;
}

/** A command that takes nothing leaves out both `input` and `args`. */
export function defineCommand<Input>(
  definition: Omit<Command<Input>, "input" | "args"> & (CommandInput<Input> | { input?: never; args?: never }),
): Command<Input> {
  return { ...definition, input: definition.input ?? type({}), args: definition.args ?? {} };
}

export function defineVerbs(verbs: Record<string, Command>, otherwise?: string): Verbs {
  return { verbs, otherwise };
}
