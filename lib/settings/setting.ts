import type { type } from "arktype";

export interface Setting<Value = unknown> {
  /** An arktype definition. It is compiled only when a value was chosen, so defaults cost nothing to load. */
  definition: string;
  fallback: Value;
  help: string;
  /** Never printed or logged, and never saved in a project. */
  secret?: boolean;
  /** Another name that `-D` accepts. */
  property?: string;
}

type Traits = Pick<Setting, "secret" | "property">;

export function setting<const Definition extends string>(
  definition: Definition,
  fallback: NoInfer<type.infer<Definition>>,
  help: string,
  traits?: Traits,
): Setting<type.infer<Definition>> {
  return { definition, fallback, help, ...traits };
}

/** A setting with no default: it is `undefined` until chosen. */
export function optional<const Definition extends string>(
  definition: Definition,
  help: string,
  traits?: Traits,
): Setting<type.infer<Definition> | undefined> {
  return { definition, fallback: undefined, help, ...traits };
}
