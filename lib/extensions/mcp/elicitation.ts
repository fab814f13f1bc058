import type { ElicitRequestParams, ElicitResult, PrimitiveSchemaDefinition } from "@modelcontextprotocol/client";
import type { Asker } from "../../events.ts";
import { askerOf, type Context } from "../../runtime/context.ts";
import { stripControlCharacters } from "../../support/text.ts";

type FieldValue = NonNullable<ElicitResult["content"]>[string];

/** One field's value. `undefined` leaves it to its default. */
async function askField(
  asker: Asker,
  name: string,
  field: PrimitiveSchemaDefinition,
  signal: AbortSignal,
): Promise<FieldValue | undefined> {
  const label = stripControlCharacters(field.description ?? field.title ?? name);
  if (field.type === "boolean") return asker.confirm(label, { byDefault: field.default }, signal);
  const options =
    "oneOf" in field ? field.oneOf.map((option) => option.const) : "enum" in field ? field.enum : undefined;
  if (options) {
    const choices = options.map((value) => ({ value, label: stripControlCharacters(value) }));
    const isDefault = (choice: { value: string }) => Number(choice.value === field.default);
    return asker.choose(
      label,
      choices.sort((a, b) => isDefault(b) - isDefault(a)),
      signal,
    );
  }
  const hint = field.default === undefined ? "" : stripControlCharacters(` (${field.default})`);
  const typed = (await asker.text(label + hint, {}, signal))?.trim();
  if (!typed || field.type === "string") return typed || undefined;
  if (field.type === "array") return typed.split(/\s*,\s*/);
  return Number.isFinite(Number(typed)) ? Number(typed) : askField(asker, name, field, signal);
}

/** Puts a server's form to the person. With nobody there it is declined: a default is not consent. */
export async function elicit(server: string, params: ElicitRequestParams, context?: Context): Promise<ElicitResult> {
  const asker = context && askerOf(context);
  if (!context || !asker || params.mode === "url") return { action: "decline" };
  const { signal } = context;
  const question = `The MCP server ${server} has a question. Answer it?`;
  if (!(await asker.confirm(question, { detail: stripControlCharacters(params.message) }, signal)))
    return { action: "decline" };
  const content: Record<string, FieldValue> = {};
  for (const [name, field] of Object.entries(params.requestedSchema.properties)) {
    const answer = await askField(asker, name, field, signal);
    if (answer !== undefined) content[name] = answer;
    else if (field.default === undefined && params.requestedSchema.required?.includes(name))
      return { action: "cancel" };
  }
  return { action: "accept", content };
}
