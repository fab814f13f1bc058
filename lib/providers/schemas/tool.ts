// MCP servers write their tools' schemas in any draft, and in OpenAPI's dialect. A provider refuses the whole request
// for one that it does not accept, so every route gets the form that they all take.
import { isRecord } from "../../support/json.ts";
import { keepKeywords, mapSchema, type Schema } from "./walk.ts";

/** Draft 7 wrote a tuple as a list in `items`. OpenAI and Gemini want `items` on every array. */
function withModernArray({ additionalItems, ...node }: Schema): Schema {
  const tuple = Array.isArray(node.items) ? node.items : node.prefixItems;
  if (!Array.isArray(tuple)) return [node.type].flat().includes("array") ? { ...node, items: node.items ?? {} } : node;
  const rest = Array.isArray(node.items) ? additionalItems : node.items;
  const { items: _items, prefixItems: _prefixItems, ...others } = node;
  if (tuple.length === 0) return { ...others, items: isRecord(rest) ? rest : {} };
  const items = isRecord(rest) ? rest : { anyOf: tuple };
  return { ...(rest === false && { maxItems: tuple.length }), ...others, prefixItems: tuple, items };
}

/** Forms of drafts 3 and 4, and of OpenAPI, that later drafts reject. */
function withModernKeywords({ $schema: _dialect, id: _id, nullable, ...node }: Schema): Schema {
  if (nullable === true && typeof node.type === "string" && node.type !== "null") node.type = [node.type, "null"];
  if (node.type === "any") delete node.type;
  if (!Array.isArray(node.required)) delete node.required;
  for (const [flag, bound] of [
    ["exclusiveMinimum", "minimum"],
    ["exclusiveMaximum", "maximum"],
  ] as const) {
    if (typeof node[flag] !== "boolean") continue;
    node[flag] = node[flag] ? node[bound] : undefined;
  }
  return keepKeywords(node, (keyword) => !keyword.startsWith("x-"));
}

/** Gemini ignores `const`. */
export function withoutConst(schema: Schema): Schema {
  return mapSchema(schema, ({ const: only, ...node }) => (only === undefined ? node : { ...node, enum: [only] }));
}

function dereferenced(node: Schema, root: Schema): Schema {
  const { $ref: ref, ...rest } = node;
  const [, section = "", name = ""] =
    /^#\/(\$defs|definitions)\/([^/]+)$/.exec(typeof ref === "string" ? ref : "") ?? [];
  const target: unknown = Object(root[section])[name];
  return isRecord(target) ? { ...target, ...rest } : node;
}

/** Claude and OpenAI take only a plain object at the root. The tool's own server still checks the real rules. */
function withObjectRoot(root: Schema): Schema {
  const { anyOf, oneOf, allOf, not: _not, enum: _enum, ...schema } = dereferenced(root, root);
  const branchesOf = (...lists: unknown[]) =>
    lists
      .flat()
      .filter(isRecord)
      .map((branch) => dereferenced(branch, root));
  // The depth is bounded, since a reference may lead back to its own branch.
  const withNested = (branches: Schema[], depth = 4): Schema[] =>
    branches.flatMap((branch) => [
      branch,
      ...(depth > 0 ? withNested(branchesOf(branch.anyOf, branch.oneOf, branch.allOf), depth - 1) : []),
    ]);
  const variants = new Map<string, unknown[]>();
  for (const { properties } of [schema, ...withNested(branchesOf(anyOf, oneOf, allOf))]) {
    for (const [name, property] of Object.entries(isRecord(properties) ? properties : {})) {
      const known = variants.getOrInsert(name, []);
      if (!known.some((other) => Bun.deepEquals(other, property))) known.push(property);
    }
  }
  const properties = [...variants].map(([name, forms]) => [name, forms.length === 1 ? forms[0] : { anyOf: forms }]);
  const required = [schema, ...branchesOf(allOf)].flatMap((branch) =>
    Array.isArray(branch.required) ? branch.required : [],
  );
  return {
    ...schema,
    type: "object",
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required: [...new Set(required)] }),
  };
}

export function fitToolSchema(schema: Schema, model: string): Schema {
  const modern = withObjectRoot(mapSchema(schema, (node) => withModernArray(withModernKeywords(node))));
  return model.includes("gemini") ? withoutConst(modern) : modern;
}

/** The keywords that every host and every grammar compiler knows, for one that refuses a schema without naming it. */
export function plainestSchema(schema: Schema): Schema {
  return mapSchema(schema, (node) => {
    const plain = keepKeywords(node, (keyword) => /^(description|properties|required|items|enum)$/.test(keyword));
    const [first] = [node.anyOf ?? node.oneOf ?? []].flat().filter(isRecord);
    const type = [node.type].flat().find((name) => name !== "null");
    return { type: node.$ref || node.properties ? "object" : "string", ...(type ? { type } : first), ...plain };
  });
}
