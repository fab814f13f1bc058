// Loads the JSON Schema that `--schema` gives, with the files that it refers to.

import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { dereference, type Schema, validate } from "@cfworker/json-schema";
import { parseDocument } from "../settings/files.ts";
import { CadetError, describeError } from "../support/errors.ts";
import { expandHome, readTextIfPresent } from "../support/files.ts";
import { isRecord, jsonTypeNames } from "../support/json.ts";

export interface LoadedSchema {
  /** For messages. */
  name: string;
  /** The schema, and each file that it refers to, as the model is shown them. */
  text: string;
  /** One schema with every `$ref` written out, as providers want it. Absent for a recursive or huge one. */
  expanded?: Record<string, unknown>;
  problemsWith(value: unknown): string[];
}

/** Every subschema, by its URI. */
type Parts = Record<string, Schema | boolean>;

const maxFiles = 200;
const maxExpandedParts = 1000;

function draftOf({ $schema = "" }: Schema) {
  if ($schema.includes("draft-04")) return "4";
  if (/draft-0[67]/.test($schema)) return "7";
  return $schema.includes("2019") ? "2019-09" : "2020-12";
}

/** The validator would pass over these faults, or find them only after all the work was done. */
function checkPart(part: Schema): void {
  if (typeof part.pattern === "string") RegExp(part.pattern, "u");
  const unknownType = [part.type].flat().find((name) => typeof name === "string" && !jsonTypeNames.includes(name));
  if (unknownType !== undefined)
    throw new Error(`"${unknownType}" is not a type. They are ${jsonTypeNames.join(", ")}`);
  for (const [key, value] of Object.entries(part)) {
    if (/^(min|max)(imum|Length|Items|Properties)$/.test(key) && typeof value === "string" && !/^-?[\d.]+$/.test(value))
      throw new Error(`${key} must be a number`);
  }
}

/** Nothing is downloaded: a `$ref` that is a web address is looked for beside the schema, under its last name. */
function fileNamedBy(ref: string, referrer: string): string | undefined {
  const written = decodeURIComponent(ref.replace(/#.*/, ""));
  if (!written) return undefined;
  const path = resolve(dirname(referrer), URL.canParse(ref) ? basename(written) : written);
  return [path, `${path}.json`].find((candidate) => existsSync(candidate));
}

/** Checks a schema, and reads the files that its references lead to. They are given by the `$ref` that first named each. */
async function gather(root: Schema, rootPath: string): Promise<{ parts: Parts; referred: Map<string, Schema> }> {
  const parts: Parts = Object.create(null);
  const byPath = new Map([[rootPath, root]]);
  const referred = new Map<string, Schema>();
  const queue: { part: Schema; path: string }[] = [];

  function add(schema: Schema, path: string, uri: URL): void {
    const known = new Set(Object.keys(parts));
    for (const [place, part] of Object.entries(dereference(schema, parts, uri))) {
      const isAnnotation = /#.*\/(example|x-[^/]*)(\/|$)/.test(place);
      if (typeof part !== "boolean" && !isAnnotation && !known.has(place)) queue.push({ part, path });
    }
  }

  add(root, rootPath, pathToFileURL(rootPath));
  for (const { part, path } of queue) {
    checkPart(part);
    const { $ref: ref, __absolute_ref__: target = "" } = part;
    if (typeof ref !== "string" || target in parts) continue;
    const file = fileNamedBy(ref, path);
    if (file) {
      if (byPath.size > maxFiles) throw new Error(`it refers to more than ${maxFiles} files`);
      const schema = byPath.get(file) ?? ((await parseDocument(readTextIfPresent(file) ?? "", file)) as Schema);
      if (!byPath.has(file)) referred.set(ref.replace(/#.*/, ""), schema);
      byPath.set(file, schema);
      add(schema, file, new URL(target.replace(/#.*/, "")));
    }
    if (!(target in parts)) throw new Error(`its $ref ${ref} names nothing in the file or beside it`);
  }
  return { parts, referred };
}

function expanded(root: Schema, parts: Parts): Record<string, unknown> | undefined {
  let budget = maxExpandedParts;
  function expand(value: unknown): unknown {
    if (Array.isArray(value)) return value.map(expand);
    if (!isRecord(value) || --budget < 0) return value;
    const { __absolute_uri__: uri, __absolute_ref__: target } = value as Schema;
    if (target && typeof value.$ref === "string") return expand(parts[target]);
    const isKept = (keyword: string) => !uri || (keyword !== "$defs" && keyword !== "definitions");
    return Object.fromEntries(
      Object.entries(value).flatMap(([key, child]) => (isKept(key) ? [[key, expand(child)]] : [])),
    );
  }
  const schema = expand(root);
  return budget >= 0 && isRecord(schema) ? schema : undefined;
}

/** `given` is a file's path, or the schema itself as JSON. */
export async function loadSchema(given: string, cwd: string): Promise<LoadedSchema> {
  const isInline = given.trimStart().startsWith("{");
  const name = isInline ? "--schema" : given;
  const path = resolve(cwd, isInline ? name : expandHome(given));
  const source = isInline ? given : readTextIfPresent(path);
  if (!source?.trim()) {
    const problem = source === undefined ? "does not exist" : "is empty";
    throw new CadetError(`The schema ${name} ${problem}. Give --schema a JSON Schema, or the path of one.`);
  }
  const root = (await parseDocument(source, name)) as Schema;
  const { parts, referred } = await gather(root, path).catch((error) => {
    throw new CadetError(
      `The schema ${isInline ? "in --schema" : name} cannot be used: ${describeError(error).replace(/\.$/, "")}. Correct it.`,
    );
  });
  const appendices = [...referred].map(([ref, schema]) => `\nwhere ${ref} is:\n${JSON.stringify(schema)}`);
  return {
    name,
    text: JSON.stringify(root) + appendices.join(""),
    expanded: expanded(root, parts),
    problemsWith: (value) =>
      validate(value, root, draftOf(root), parts, false).errors.map(
        ({ instanceLocation, error }) => `${instanceLocation}: ${error}`,
      ),
  };
}
