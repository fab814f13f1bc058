import type { Context } from "../../lib/runtime/context.ts";

/** Standard input, which belongs to the person who started cadet and never to a model's command. */
export async function pipedInput({ caller, runtime }: Context, required = false): Promise<Uint8Array | undefined> {
  const bytes = caller === "person" ? await runtime.front.readStdin?.(required) : undefined;
  // With nothing connected it reads as empty, which must not pass for the wish to empty a file.
  return required || bytes?.length ? bytes : undefined;
}
