// This folder owns fitting JSON Schemas, of tools and of answers, to the subset that a model's family accepts.
import { isRecord } from "../../support/json.ts";

export type Schema = Record<string, unknown>;

/** Keywords whose value maps names to schemas. */
const namedChildren = new Set(["properties", "patternProperties", "$defs", "definitions", "dependentSchemas"]);

/** Keywords whose value is a schema or a list of them. */
const children = new Set(
  `items prefixItems additionalItems unevaluatedItems contains additionalProperties unevaluatedProperties
   propertyNames anyOf oneOf allOf not if then else`.split(/\s+/),
);

/** A copy with `change` applied to every subschema, innermost first. Property names and literal values are left alone. */
export function mapSchema(schema: Schema, change: (node: Schema) => Schema): Schema {
  const mapChild = (child: unknown): unknown => {
    if (Array.isArray(child)) return child.map(mapChild);
    return isRecord(child) ? mapSchema(child, change) : child;
  };
  const entries = Object.entries(schema).map(([keyword, value]) => {
    if (namedChildren.has(keyword) && isRecord(value)) {
      return [keyword, Object.fromEntries(Object.entries(value).map(([name, child]) => [name, mapChild(child)]))];
    }
    return [keyword, children.has(keyword) ? mapChild(value) : value];
  });
  return change(Object.fromEntries(entries));
}

export function keepKeywords(node: Schema, isKept: (keyword: string) => boolean): Schema {
  return Object.fromEntries(Object.entries(node).filter(([keyword]) => isKept(keyword)));
}
