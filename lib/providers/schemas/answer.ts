import { isRecord } from "../../support/json.ts";
import type { Endpoint } from "../endpoint.ts";
import { claudeVersion, isCurrentGemini, isOpenAiModel } from "../families.ts";
import type { AnswerFormat } from "../protocols/protocol.ts";
import { keepKeywords, mapSchema, type Schema } from "./walk.ts";

/** What every provider can enforce. */
const enforced = /^(type|properties|required|additionalProperties|items|enum|const|anyOf|description|title)$/;

/** Limits on a value, and notes. They can be left out, because the caller validates the answer itself. */
const omitted =
  /^((min|max)(imum|Length|Items|Properties)|exclusiveM..imum|multipleOf|pattern|format|uniqueItems|default|examples|\$(schema|id|comment))$/;

const propertyNames = (node: Schema): string[] => Object.keys(isRecord(node.properties) ? node.properties : {});
const isObject = (node: Schema): boolean => [node.type].flat().includes("object");

/**
 * The schema with every object closed, as providers demand. Undefined when that would forbid answers that the
 * schema asks for, as with a free-form object, or when the schema uses references or conditions.
 */
function closedSchema(schema: Schema): { schema: Schema; allRequired: boolean } | undefined {
  let fits = true;
  let allRequired = true;
  const closed = mapSchema(schema, (node) => {
    fits &&= Object.keys(node).every((keyword) => enforced.test(keyword) || omitted.test(keyword));
    fits &&= ["type", "enum", "anyOf"].some((keyword) => keyword in node) && !Array.isArray(node.items);
    const kept = keepKeywords(node, (keyword) => enforced.test(keyword));
    if (!isObject(node)) return kept;
    const names = propertyNames(node);
    const required: string[] = Array.isArray(node.required) ? node.required : [];
    fits &&= names.length > 0 && !node.additionalProperties && required.every((name) => names.includes(name));
    allRequired &&= names.every((name) => required.includes(name));
    return { ...kept, additionalProperties: false };
  });
  return fits ? { schema: closed, allRequired } : undefined;
}

/** Other servers apply the schema to the whole reply, which leaves the model no way to call a tool. */
function combinesWithTools({ protocol, model, isLocal }: Endpoint): boolean {
  if (isLocal) return false;
  if (protocol === "gemini") return isCurrentGemini(model);
  if (protocol === "messages" || protocol === "converse") return true;
  return isOpenAiModel(model) || (protocol === "responses" && model.includes("grok"));
}

/** The structured output to ask for, or `undefined` where the provider, the model or the schema rules it out. */
export function answerFormatFor(schema: Schema, endpoint: Endpoint, hasTools: boolean): AnswerFormat | undefined {
  const { protocol, model } = endpoint;
  const closed = !hasTools || combinesWithTools(endpoint) ? closedSchema(schema) : undefined;
  if (!closed) return undefined;
  if (protocol === "gemini") return { schema: closed.schema };
  if (protocol === "messages" || protocol === "converse") {
    return claudeVersion(model) >= 4.5 ? { schema: closed.schema } : undefined;
  }
  return schema.type === "object" ? { schema: closed.schema, strict: closed.allRequired } : undefined;
}
