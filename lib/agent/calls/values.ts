// Repairs that follow from JSON and a tool's schema alone, so they serve every tool, those of MCP servers included.
import { type Fields, isRecord, jsonEnd, parseJson, parseLenientJson } from "../../support/json.ts";

export const isText = (value: unknown): value is string => typeof value === "string";
export const isTrue = (value: unknown): boolean => /^true$/i.test(String(value));

/** An object that a stream sent again, or after an empty one, or with a model's closing token after it. */
function repeatedObject(text: string): unknown {
  const objects = new Set<string>();
  let rest = text;
  while (rest.startsWith("{")) {
    const end = jsonEnd(rest, 0);
    if (end === undefined) return undefined;
    objects.add(rest.slice(0, end));
    rest = rest.slice(end).trimStart();
  }
  if (objects.size > 1) objects.delete("{}");
  const [only = "", another] = objects;
  return another === undefined && /^(<[^<>]+>\s*)*$/.test(rest) ? parseLenientJson(only) : undefined;
}

/** The object that a call's arguments stand for, however it was encoded. One that was cut short is never completed. */
export function decodeArguments(text: string): Fields | undefined {
  const json = text.trim().replace(/^```\w*\n|\n```$/g, "");
  if (json === "null" || json === "[]") return {};
  const value = parseLenientJson(json) ?? repeatedObject(json);
  if (typeof value === "string") return decodeArguments(value);
  const [only, another] = [value].flat();
  return isRecord(only) && another === undefined ? only : undefined;
}

/** Arguments that came inside a second wrapper, such as `{"arguments": {…}}`, without it. */
export function unwrapped(input: Fields, schema: Fields): Fields {
  const [wrapper = "", another] = Object.keys(input).filter((field) => field !== "name");
  const isWrapper = /^(arguments|args|input|parameters|params|properties)$/.test(wrapper) && another === undefined;
  const fields = propertiesOf(schema);
  if (!isWrapper || Object.keys(fields).length === 0 || Object.keys(input).some((field) => field in fields))
    return input;
  const inner = input[wrapper];
  return (typeof inner === "string" ? decodeArguments(inner) : isRecord(inner) && inner) || input;
}

function propertiesOf(schema: Fields): Fields {
  return isRecord(schema.properties) ? schema.properties : {};
}

/** The types that a schema allows. It is empty when the schema does not say. */
function typesOf(schema: Fields): unknown[] {
  const branches = [schema.anyOf ?? schema.oneOf ?? []].flat().filter(isRecord).map(typesOf);
  return branches.some((types) => types.length === 0) ? [] : [schema.type ?? [], ...branches].flat();
}

/** A list that was written as a string, in JSON or as Python prints one. */
export function listIn(text: string): unknown[] | undefined {
  const list = parseJson(/^\[\s*'[^"\\]*'\s*\]$/.test(text) ? text.replaceAll("'", '"') : text);
  return Array.isArray(list) ? list : undefined;
}

function fromString(text: string, types: unknown[]): unknown {
  const value = parseLenientJson(/^(true|false)$/i.test(text) ? text.toLowerCase() : text);
  // An id of twenty digits is not the number that it would round to.
  const isNumber = typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  if (isNumber && (types.includes("number") || types.includes("integer"))) return value;
  if (typeof value === "boolean" && types.includes("boolean")) return value;
  if (isRecord(value) && types.includes("object")) return value;
  return types.includes("array") ? (listIn(text.trim()) ?? (/^\s*\[\s*["'{]/.test(text) ? text : [text])) : text;
}

function converted(value: unknown, types: unknown[]): unknown {
  if (typeof value === "string") return types.includes("string") ? value : fromString(value, types);
  if (types.length !== 1 || value === null) return value;
  if (types[0] === "array") return Array.isArray(value) ? value : [value];
  if (types[0] === "string" && Number.isSafeInteger(value)) return String(value);
  return value;
}

/** Whether a value is a model's way to leave out an optional field, and not one that the field takes. */
function isPlaceholder(value: unknown, schema: Fields): boolean {
  const types = typesOf(schema);
  if (value === null) return types.length > 0 && !types.includes("null") && schema.nullable !== true;
  if (value !== "") return false;
  return Array.isArray(schema.enum) ? !schema.enum.includes("") : types.length > 0 && !types.includes("string");
}

/** A value in the type that its schema asks for. What cannot be converted is left for validation to reject. */
export function fitToSchema(given: unknown, schema: unknown): unknown {
  if (!isRecord(schema)) return given;
  const value = converted(given, typesOf(schema));
  if (Array.isArray(value)) return value.map((item) => fitToSchema(item, schema.items));
  if (!isRecord(value)) return value;
  const fields = propertiesOf(schema);
  const required = [schema.required].flat();
  const kept = Object.entries(value).filter(
    ([field, item]) => required.includes(field) || !isRecord(fields[field]) || !isPlaceholder(item, fields[field]),
  );
  return Object.fromEntries(kept.map(([field, item]) => [field, fitToSchema(item, fields[field])]));
}
