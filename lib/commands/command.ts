// How a command is declared. This folder turns a declaration into argv parsing, lookup, validation and help.
// The `Command` type itself is in runtime/context.ts, because it and `Context` refer to each other.

import type { Type } from "arktype";
import type { ArgSpec, Command, Verbs } from "../runtime/context.ts";

interface CommandDefinition<Input> extends Omit<Command<Input>, "input" | "args"> {
  input: Pick<Type, "toJsonSchema"> & { (data: unknown): unknown; infer: Input };
  args: NoInfer<Record<keyof Input, ArgSpec>>;
}

export function defineCommand<Input>(definition: CommandDefinition<Input>): Command<Input> {
  return definition;
}

export function defineVerbs(verbs: Record<string, Command>, otherwise?: string): Verbs {
  return { verbs, otherwise };
}
