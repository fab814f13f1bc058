import { readTextIfPresent, writeAtomic } from "./files.ts";

/** A JSON object whose shape has not been checked. */
export type Fields = Record<string, unknown>;

/** The types that a JSON Schema can name. */
export const jsonTypeNames = ["object", "array", "string", "number", "integer", "boolean", "null"];

export function isRecord(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export const fieldsOf = (value: unknown): Fields => (isRecord(value) ? value : {});

/** A list's strings. A lone string counts as a list of one. */
export const stringsOf = (value: unknown): string[] => [value].flat().filter((item) => typeof item === "string");

/** What some keys lead to, one inside the other. */
export function valueAt(document: unknown, route: string[]): unknown {
  return route.reduce((node, key) => (isRecord(node) ? node[key] : undefined), document);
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
export function parseObject(text: string): Fields | undefined {
  const value = parseJson(text);
  return isRecord(value) ? value : undefined;
}

/** A JSON copy of a value, with `change` applied to each of its strings. */
export function mapStrings<T>(value: T, change: (text: string) => string): T {
  return JSON.parse(JSON.stringify(value, (_key, each) => (typeof each === "string" ? change(each) : each)));
}

const storedVersion = 1;

/** A JSON file of cadet's own. One that is missing, damaged or of another version counts as none. */
export function readVersioned<Shape>(path: string): Shape | undefined {
  const stored = parseObject(readTextIfPresent(path) ?? "");
  return stored?.version === storedVersion ? (stored as Shape) : undefined;
}

export function writeVersioned(path: string, content: object): void {
  writeAtomic(path, `${JSON.stringify({ ...content, version: storedVersion })}\n`);
}

/** Where the object or list that starts at `start` ends, or `undefined` if it is cut short. */
export function jsonEnd(text: string, start: number): number | undefined {
  let depth = 0;
  let inString = false;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === "\\") at++;
    else if (character === '"') inString = !inString;
    else if (inString) continue;
    else if (character === "{" || character === "[") depth++;
    else if ((character === "}" || character === "]") && --depth === 0) return at + 1;
  }
  return undefined;
}

/** Like `parseJson`, but forgives the two slips that leave no doubt: a raw line break or tab in a string, and a last comma. */
export function parseLenientJson(text: string): unknown {
  const escapeControls = (string: string) => string.replace(/[\n\r\t]/g, (raw) => JSON.stringify(raw).slice(1, -1));
  const mend = (token: string) => (token === "," ? "" : escapeControls(token));
  return parseJson(text) ?? parseJson(text.replace(/"[^"\\]*(?:\\[\s\S][^"\\]*)*"?|,(?=\s*[}\]])/g, mend));
}
