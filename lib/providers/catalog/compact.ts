import { type } from "arktype";
import { CadetError } from "../../support/errors.ts";
import { connectors } from "../connectors/table.ts";
import { asciiJson, type CatalogHeader, type CatalogRow, catalogVersion } from "./format.ts";

const cost = type({
  input: "number >= 0",
  output: "number >= 0",
  "cache_read?": "number >= 0",
  "cache_write?": "number >= 0",
});

const model = type({
  name: "string",
  limit: { context: "number.integer > 0", "input?": "number.integer >= 0", "output?": "number.integer >= 0" },
  "cost?": cost.merge({ "tiers?": cost.merge({ tier: { size: "number" } }).array(), "context_over_200k?": cost }),
  "tool_call?": "boolean",
  "reasoning?": "boolean",
  "temperature?": "boolean",
  "modalities?": { input: "string[]" },
  "reasoning_options?": type({ type: "string", "values?": "(string | null)[]" }).array(),
  "provider?": { "npm?": "string" },
}).onDeepUndeclaredKey("delete");

const withModels = type({ models: "Record<string, unknown>" });
const makesNoText = type({ modalities: { output: type("string[]").narrow((kinds) => !kinds.includes("text")) } });

/** Turns a models.dev `api.json` into a catalog of the connectors' text models. A malformed model is left out. */
export function compactCatalog(published: unknown, header: Omit<CatalogHeader, "version">): string {
  const providers = new Set(connectors.flatMap(({ id, catalog = id }) => (catalog ? [catalog] : [])));
  const rows: CatalogRow[] = [];
  for (const provider of providers) {
    const entry: unknown = Object(published)[provider];
    if (!withModels.allows(entry)) continue;
    for (const id of Object.keys(entry.models).sort()) {
      const compact = model(entry.models[id]);
      if (!(compact instanceof type.errors || makesNoText.allows(entry.models[id]))) rows.push([provider, id, compact]);
    }
  }
  if (rows.length === 0)
    throw new CadetError(`${header.source} is not a catalog in the form of models.dev's api.json.`);
  return `${[{ version: catalogVersion, ...header }, ...rows].map(asciiJson).join("\n")}\n`;
}
