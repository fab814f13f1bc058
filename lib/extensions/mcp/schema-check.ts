// A provider refuses a whole request for one tool whose schema it cannot read. This finds such schemas.

import { type Fields, fieldsOf, isRecord, jsonTypeNames } from "../../support/json.ts";

const maxDepth = 20;

/** Anthropic's rule for the names of a tool's fields. */
const fieldName = /^[\w.-]{1,64}$/;

const isStringList = (value: unknown): boolean =>
  Array.isArray(value) && value.every((item) => typeof item === "string");

function resolves(reference: unknown, root: Fields): boolean {
  const [start, ...path] = String(reference).split("/");
  return start === "#" && path.reduce<unknown>((inner, key) => (inner as Fields | undefined)?.[key], root) != null;
}

function isWellFormed(schema: unknown, root: Fields, depth: number): boolean {
  if (typeof schema === "boolean") return true;
  if (!isRecord(schema) || depth > maxDepth) return false;
  const { type = [], required = [], enum: choices = [], description = "", $ref = "#" } = schema;
  const tables = [schema.properties, schema.$defs, schema.definitions].filter((table) => table !== undefined);
  const lists = [schema.anyOf, schema.oneOf, schema.allOf, schema.prefixItems].filter((list) => list !== undefined);
  const bounds = [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
  ];
  const isSound =
    [type].flat().every((name) => jsonTypeNames.includes(name as string)) &&
    isStringList(required) &&
    Array.isArray(choices) &&
    typeof description === "string" &&
    resolves($ref, root) &&
    bounds.every((key) => schema[key] === undefined || typeof schema[key] === "number") &&
    tables.every(isRecord) &&
    lists.every(Array.isArray);
  if (!isSound) return false;
  const single = [schema.items, schema.additionalProperties, schema.not].filter((inner) => inner !== undefined);
  const inner = [...tables.flatMap((table) => Object.values(fieldsOf(table))), ...lists.flat(), ...single.flat()];
  return inner.every((each) => isWellFormed(each, root, depth + 1));
}

export function isSendable(schema: Fields): boolean {
  const namesFit = Object.keys(fieldsOf(schema.properties)).every((name) => fieldName.test(name));
  return schema.type === "object" && namesFit && isWellFormed(schema, schema, 0);
}
