import type { ProtocolName } from "../endpoint.ts";

/**
 * A catalog is ASCII text: a `CatalogHeader` as JSON, then a line `["provider","model",{…}]` for each model.
 * One model is therefore found by a substring search, and only its own line is parsed.
 */
export const catalogVersion = 1;

export interface CatalogHeader {
  version: number;
  /** An ISO time. */
  generated: string;
  source: string;
}

interface Cost {
  input: number;
  output: number;
  cache_read?: number;
  cache_write?: number;
}

/** The fields of a models.dev model that cadet uses. */
export interface CatalogModel {
  name: string;
  limit: { context: number; input?: number; output?: number };
  cost?: Cost & { tiers?: (Cost & { tier: { size: number } })[]; context_over_200k?: Cost };
  tool_call?: boolean;
  reasoning?: boolean;
  temperature?: boolean;
  modalities?: { input: string[] };
  reasoning_options?: { type: string; values?: (string | null)[] }[];
  provider?: { npm?: string };
}

export type CatalogRow = [provider: string, id: string, model: CatalogModel];

/** models.dev gives a model's protocol as the name of the package that speaks it. */
export const protocolByPackage: Record<string, ProtocolName> = {
  "@ai-sdk/openai-compatible": "chat",
  "@ai-sdk/openai": "responses",
  "@ai-sdk/anthropic": "messages",
  "@ai-sdk/google": "gemini",
};

export function asciiJson(value: unknown): string {
  return JSON.stringify(value).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** How the line of every row that starts with these fields begins. */
export function rowPrefix(...fields: string[]): string {
  return `\n${asciiJson(fields).slice(0, -1)},`;
}
