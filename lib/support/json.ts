import { readTextIfPresent, writeAtomic } from "./files.ts";

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** `undefined` for text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** `undefined` for text that is not one JSON object. */
export function parseObject(text: string): Record<string, unknown> | undefined {
  const value = parseJson(text);
  return isRecord(value) ? value : undefined;
}

/** A JSON copy of a value, with `change` applied to each of its strings. */
export function mapStrings<T>(value: T, change: (text: string) => string): T {
  return JSON.parse(JSON.stringify(value, (_key, each) => (typeof each === "string" ? change(each) : each)));
}

/** A JSON file of cadet's own. One that is missing, damaged or of another version counts as none. */
export function readVersioned<Shape>(path: string, version = 1): Shape | undefined {
  const stored = parseObject(readTextIfPresent(path) ?? "");
  return stored?.version === version ? (stored as Shape) : undefined;
}

export function writeVersioned(path: string, content: object, version = 1): void {
  writeAtomic(path, `${JSON.stringify({ ...content, version })}\n`);
}
