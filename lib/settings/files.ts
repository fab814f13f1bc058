import { existsSync } from "node:fs";
import { join } from "node:path";
import { CadetError, describeError } from "../support/errors.ts";
import { absolutePath, readTextIfPresent, withLock, writeAtomic } from "../support/files.ts";
import { isRecord, valueAt } from "../support/json.ts";
import { countLines } from "../support/text.ts";
import type { SettingName } from "./schema.ts";
import { requireSetting, validateSetting } from "./values.ts";

/** Where settings come from and go. */
export interface SettingsFiles {
  user: string;
  project: string;
  /** Where each chosen value came from. */
  origins: Partial<Record<SettingName, string>>;
  /** Keys in the files that are no setting. They are kept, and have no effect. */
  unknown: { key: string; file: string }[];
}

export const settingsVersion = 1;

const isYaml = (file: string): boolean => /\.ya?ml$/i.test(file);

/** cadet's own folder: the one given, else `CADET_HOME`, else `~/.cadet`. */
export function configFolder(cwd: string, given?: string): string {
  return absolutePath(cwd, given ?? (process.env.CADET_HOME || "~/.cadet"));
}

/** The settings file of a folder: the one that exists, else `config.json`. */
export function settingsFileIn(folder: string): string {
  const json = join(folder, "config.json");
  return [json, join(folder, "config.yaml"), join(folder, "config.yml")].find(existsSync) ?? json;
}

async function parseJsonc(text: string): Promise<unknown> {
  const { parse, printParseErrorCode } = await import("jsonc-parser");
  const errors: Parameters<typeof parse>[1] = [];
  const value = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (!errors[0]) return value;
  const cause = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, " $&");
  throw new Error(`${cause.toLowerCase()} on line ${countLines(text.slice(0, errors[0].offset + 1))}`);
}

async function parseYaml(text: string): Promise<unknown> {
  try {
    return Bun.YAML.parse(text);
  } catch (error) {
    // Bun's parser starts sooner, but does not say where a mistake is.
    const [mistake] = (await import("yaml")).parseDocument(text, { prettyErrors: false }).errors;
    throw mistake ? new Error(`${mistake.message} on line ${countLines(text.slice(0, mistake.pos[0] + 1))}`) : error;
  }
}

/** Reads a JSON or YAML object as people write one: with comments and trailing commas, or empty. */
export async function parseDocument(text: string, file: string): Promise<Record<string, unknown>> {
  let document: unknown;
  try {
    document = (await (isYaml(file) ? parseYaml(text) : parseJsonc(text))) ?? {};
  } catch (error) {
    throw new CadetError(`${file} cannot be read: ${describeError(error)}. Correct it; cadet has left it as it is.`);
  }
  if (isRecord(document)) return document;
  throw new CadetError(`${file} must hold one object of names and values. Correct it; cadet has left it as it is.`);
}

/** The keys that lead to a setting in a document, spelled as the document already spells them. */
function keyPathIn(document: unknown, parts: string[]): string[] {
  const [first, ...rest] = parts;
  if (first === undefined || !isRecord(document)) return parts;
  const spelled = (wanted: string) => Object.keys(document).find((key) => key.toLowerCase() === wanted.toLowerCase());
  const dotted = spelled(parts.join("."));
  const key = spelled(first) ?? first;
  return dotted ? [dotted] : [key, ...keyPathIn(document[key], rest)];
}

/** Sets or removes one value in a document's text, keeping its comments and layout. */
async function withValue(text: string, file: string, route: string[], value: unknown): Promise<string> {
  const document = await parseDocument(text, file);
  if (value === undefined && valueAt(document, route) === undefined) return text;
  // An empty section, as YAML's bare `ai:` is, has to be replaced whole.
  const emptyDepth = route.findIndex((_key, depth) => valueAt(document, route.slice(0, depth + 1)) === null) + 1;
  const path = emptyDepth > 0 ? route.slice(0, emptyDepth) : route;
  const content = route.slice(path.length).reduceRight((inner, key) => ({ [key]: inner }), value);
  if (isYaml(file)) {
    const yaml = (await import("yaml")).parseDocument(text);
    if (content === undefined) yaml.deleteIn(path);
    else yaml.setIn(path, yaml.createNode(content));
    return yaml.toString();
  }
  const { applyEdits, modify } = await import("jsonc-parser");
  return applyEdits(text, modify(text, path, content, { formattingOptions: { insertSpaces: true, tabSize: 2 } }));
}

/** Saves several values in one atomic write. `undefined` removes one. A name may go on into a record. */
export async function saveSettings(file: string, values: Record<string, unknown>): Promise<void> {
  const changes = await Promise.all(
    Object.entries(values).map(async ([written, value]) => {
      const path = requireSetting(written);
      if (value === undefined) return { path, value };
      return { path, value: valueAt(await validateSetting(path, value, "the command"), path.keys) };
    }),
  );
  await withLock(file, async () => {
    let text = readTextIfPresent(file) ?? "";
    if (text.trim() === "")
      text = isYaml(file) ? `version: ${settingsVersion}\n` : `{\n  "version": ${settingsVersion}\n}\n`;
    for (const { path, value } of changes) {
      const route = keyPathIn(await parseDocument(text, file), path.name.split("."));
      text = await withValue(text, file, [...route, ...path.keys], value);
    }
    writeAtomic(file, text);
  });
}
