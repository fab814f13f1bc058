/* Tells whether a change left a file unparsable. It only reports: no change is ever refused for its syntax. */

import { basename, extname } from "node:path";
import { shorten } from "../../support/cut.ts";
import { decodeText } from "../../support/files.ts";
import type { PlannedChange } from "../write.ts";
import {
  javascript,
  jsonWithComments,
  type Parser,
  type SyntaxProblem,
  script,
  shell,
  strictJson,
  toml,
  yaml,
} from "./parsers.ts";

/** A larger file is nearly always generated. */
const maxCheckedBytes = 2 * 1024 * 1024;

/** The machine's parsers, each absent when it is not installed. */
export interface InstalledParsers {
  python(): Parser | undefined;
  go(): Parser | undefined;
}

/** JSON files whose readers take comments and trailing commas. */
const commentedJson =
  /(([tj]sconfig\/?|appsettings|\.vscode\/)[^/]*|devcontainer|(lint|babel)rc|deno|turbo|rush|wrangler|\.cadet\/config)\.json$/;

/** A script with no extension is known by its first line. */
function extensionOf({ path, after }: PlannedChange): string {
  if (extname(path)) return extname(path).toLowerCase();
  const interpreter = /^#!.*[/ ](python|node|bash|sh)[\d.]*\b/.exec(
    decodeText(after?.subarray(0, 100) ?? Buffer.of()),
  )?.[1];
  return { python: ".py", node: ".js", bash: ".sh", sh: ".sh" }[interpreter ?? ""] ?? "";
}

/** The dialects that a file may be in, the strictest first. */
function parsersFor(change: PlannedChange, installed: InstalledParsers): (Parser | undefined)[] {
  switch (extensionOf(change)) {
    case ".js":
    case ".jsx":
    case ".mjs":
    case ".cjs":
      return [javascript];
    case ".ts":
    case ".mts":
    case ".cts":
      // The transpiler does not know that all of a declaration file is declared.
      return basename(change.path).includes(".d.") ? [] : [script("ts")];
    case ".tsx":
      return [script("tsx")];
    case ".json":
      return commentedJson.test(change.path.replaceAll("\\", "/"))
        ? [jsonWithComments]
        : [strictJson, jsonWithComments];
    case ".jsonc":
      return [jsonWithComments];
    case ".ipynb":
      return [strictJson];
    case ".yaml":
    case ".yml":
      return [yaml];
    case ".toml":
      return [toml];
    case ".sh":
    case ".bash":
      return [shell];
    case ".py":
    case ".pyi":
      return [installed.python()];
    case ".go":
      return [installed.go()];
    default:
      return [];
  }
}

function describe({ before, after }: PlannedChange, { message, line }: SyntaxProblem, name: string): string {
  const [old = [], lines = []] = [before, after].map((content) => content && decodeText(content).split(/\r?\n/));
  const reason = shorten(message, 200);
  if (line) return `Syntax error in ${name}, line ${line}: ${reason}\n${line}\t${shorten(lines[line - 1] ?? "", 200)}`;
  const firstChanged = lines.findIndex((text, index) => text !== old[index]) + 1 || lines.length;
  return `Syntax error in ${name}${before ? `, where the change starts at line ${firstChanged}` : ""}: ${reason}`;
}

/** What to say of a file that is new or parsed before, and does not parse now. Most changes cost one parse. */
export async function newSyntaxError(
  change: PlannedChange,
  name: string,
  installed: InstalledParsers,
): Promise<string | undefined> {
  const { before, after, isLink } = change;
  if (!after?.length || isLink || Math.max(after.length, before?.length ?? 0) > maxCheckedBytes) return undefined;
  for (const parser of parsersFor(change, installed)) {
    const problem = await parser?.(after);
    if (!problem) return undefined;
    if (!before?.length || !(await parser?.(before))) return describe(change, problem, name);
  }
  return undefined;
}
