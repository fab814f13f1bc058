// This folder owns the published facts about models: window, price and abilities. A snapshot is built into the binary,
// and a newer copy is downloaded into the home folder in the background.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseJson } from "../../support/json.ts";
import type { Connector } from "../connectors/connector.ts";
import type { Endpoint, ProtocolName, Rates } from "../endpoint.ts";
import {
  type CatalogHeader,
  type CatalogModel,
  type CatalogRow,
  catalogVersion,
  protocolByPackage,
  rowPrefix,
} from "./format.ts";
import snapshot from "./snapshot.txt";

/** What is known of a model, from the catalog or from its provider. */
export interface ModelFacts
  extends Pick<
    Endpoint,
    "context" | "maxOutput" | "price" | "toolCalling" | "images" | "pdfs" | "reasoning" | "temperature" | "efforts"
  > {
  id: string;
  name?: string;
  window?: number;
  protocol?: ProtocolName;
}

export function cachePath(home: string): string {
  return join(home, "cache", "models.jsonl");
}

/** A damaged line counts as absent, since a cache must never stop a run. */
function parseLine<T>(text: string, start: number): T | undefined {
  return parseJson(text.slice(start, text.indexOf("\n", start))) as T | undefined;
}

/** Newest first. A cache that is older than the binary, or of another version, is ignored. */
function catalogs(home: string): [string, ...string[]] {
  const cached = existsSync(cachePath(home)) ? readFileSync(cachePath(home), "latin1") : "";
  const header = cached ? parseLine<CatalogHeader>(cached, 0) : undefined;
  const usable = header?.version === catalogVersion && header.generated > headerOf(snapshot).generated;
  return usable ? [cached, snapshot] : [snapshot];
}

function headerOf(catalog: string): CatalogHeader {
  return parseLine(catalog, 0) as CatalogHeader;
}

export function catalogHeader(home: string): CatalogHeader {
  return headerOf(catalogs(home)[0]);
}

function* rowsStarting(catalog: string, prefix: string): Generator<ModelFacts> {
  for (let at = catalog.indexOf(prefix); at !== -1; at = catalog.indexOf(prefix, at + 1)) {
    const row = parseLine<CatalogRow>(catalog, at + 1);
    if (row?.[2]?.limit) yield factsOf(row[1], row[2]);
  }
}

export function lookUpModel({ id, catalog = id }: Connector, model: string, home: string): ModelFacts | undefined {
  if (!catalog) return undefined;
  for (const text of catalogs(home)) {
    for (const facts of rowsStarting(text, rowPrefix(catalog, model))) return facts;
  }
  return undefined;
}

/** From the newest catalog that has the provider, so that retired models drop out of lists. */
export function catalogModels({ id, catalog = id }: Connector, home: string): ModelFacts[] {
  if (!catalog) return [];
  const prefix = rowPrefix(catalog);
  return [...rowsStarting(catalogs(home).find((text) => text.includes(prefix)) ?? "", prefix)];
}

function ratesOf({ input, output, cache_read, cache_write }: NonNullable<CatalogModel["cost"]>): Rates {
  return { input, output, cacheRead: cache_read, cacheWrite: cache_write };
}

function effortsOf({ reasoning_options: options = [] }: CatalogModel): string[] | undefined {
  const levels = options.find(({ type }) => type === "effort")?.values?.map((level) => level ?? "none");
  const canStop = options.some(({ type }) => type === "toggle");
  return levels && canStop ? ["none", ...levels] : levels;
}

function factsOf(id: string, model: CatalogModel): ModelFacts {
  const { name, limit, cost, reasoning, temperature } = model;
  return {
    id,
    name,
    window: limit.input || limit.context,
    context: limit.context,
    maxOutput: limit.output || undefined,
    price: cost && {
      ...ratesOf(cost),
      tiers:
        cost.tiers?.map((tier) => ({ ...ratesOf(tier), above: tier.tier.size })) ??
        // The catalog's older way to write a tier.
        (cost.context_over_200k && [{ ...ratesOf(cost.context_over_200k), above: 200_000 }]),
    },
    toolCalling: model.tool_call,
    images: model.modalities?.input.includes("image"),
    pdfs: model.modalities?.input.includes("pdf"),
    reasoning,
    temperature,
    efforts: effortsOf(model),
    protocol: protocolByPackage[model.provider?.npm ?? ""],
  };
}
