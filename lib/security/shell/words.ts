import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute } from "node:path";
import type { Word, WordPart } from "unbash";
import { type Arg, literal, type Scope, type ScreenFindings } from "./findings.ts";

const maxAlternatives = 1000;

/** Words are built as glob patterns, in which literal text is escaped. */
const escaped = (text: string) => text.replace(/[\\*?[\]{}!]/g, "\\$&");
const unescaped = (pattern: string) => pattern.replace(/\\(.)/gs, "$1");
const hasWildcard = (pattern: string) => /[*?[]/.test(pattern.replace(/\\./gs, ""));

function variable(name: string, scope: Scope): string | undefined {
  return name === "PWD" && scope.folders.length === 1 ? scope.folders[0] : scope.variables.get(name);
}

/** `{a,b}` and `{1..3}`, when they hold plain text. */
function braceAlternatives(text: string): string[] | undefined {
  const [, from, to] = /^\{(0|[1-9]\d{0,2})\.\.([1-9]\d{0,2})\}$/.exec(text) ?? [];
  if (Number(from) <= Number(to)) {
    return Array.from({ length: Number(to) - Number(from) + 1 }, (_, index) => String(Number(from) + index));
  }
  return /^\{[\w./@+=:,*?-]*\}$/.test(text) && text.includes(",") ? text.slice(1, -1).split(",") : undefined;
}

function patternsOfPart(part: WordPart, scope: Scope, quoted: boolean): string[] | undefined {
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
      return [escaped(part.value)];
    case "AnsiCQuoted":
      return part.value.includes("\0") ? undefined : [escaped(part.value)];
    case "DoubleQuoted":
      return patternsOf(part.parts, scope, true);
    case "Glob":
      if (quoted) return part.text === part.value && !part.text.includes("$") ? [escaped(part.text)] : undefined;
      return part.kind !== "bracket" || /^\[[!^]?[\w.-]+\]$/.test(part.text) ? [part.text] : undefined;
    case "BraceExpansion":
      return quoted ? undefined : braceAlternatives(part.text);
    case "SimpleExpansion":
    case "ParameterExpansion": {
      const value = variable(part.text.replace(/^\$\{?|\}$/g, ""), scope);
      // Outside quotes, the shell would go on to split and match such a value.
      return value === undefined || (!quoted && /^$|[\s*?[(\\]/.test(value)) ? undefined : [escaped(value)];
    }
    case "CommandExpansion":
      return part.text === "$(pwd)"
        ? patternsOfPart({ ...part, type: "SimpleExpansion", text: "$PWD" }, scope, quoted)
        : undefined;
    default:
      return undefined;
  }
}

function patternsOf(parts: readonly WordPart[], scope: Scope, quoted: boolean): string[] | undefined {
  let patterns = [""];
  for (const part of parts) {
    const endings = patternsOfPart(part, scope, quoted);
    if (!endings || patterns.length * endings.length > maxAlternatives) return undefined;
    patterns = patterns.flatMap((start) => endings.map((ending) => start + ending));
  }
  return patterns;
}

function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    // The shell, too, finds no match in what it cannot list.
    return [];
  }
}

/** The names that a pattern stands for, as bash finds them with its default options. */
function matchesOf(pattern: string, folder: string, findings: ScreenFindings): string[] | undefined {
  const base = isAbsolute(pattern) ? "" : `${folder}/`;
  let found = [""];
  for (const [index, segment] of pattern.split("/").entries()) {
    const starts = index === 0 ? found : found.map((path) => `${path}/`);
    if (!hasWildcard(segment)) {
      found = starts.map((start) => start + unescaped(segment));
      continue;
    }
    const glob = new Bun.Glob(segment.replace(/(?<!\\)\*+/g, "*"));
    found = [];
    for (const start of starts) {
      const entries = entriesOf(base + start);
      findings.budget -= entries.length;
      if (findings.budget < 0) return undefined;
      // Before bash 5.2, `.*` also matches the parent folder.
      const visible = segment.startsWith(".") ? ["..", ...entries] : entries.filter((name) => !name.startsWith("."));
      for (const name of visible) if (glob.match(name)) found.push(start + name);
    }
  }
  const existing = found.filter((path) => existsSync(base + path));
  return existing.length > 0 ? existing : [unescaped(pattern)];
}

function patternsOfWord(word: Word, scope: Scope, quoted: boolean): string[] | undefined {
  // Braces and continued lines are dealt with before variables, so `$a{b,c}` names `$ab` and `$ac`.
  if (/\$\w+(\{|\\\n)/.test(word.text)) return undefined;
  const patterns = word.parts ? patternsOf(word.parts, scope, quoted) : [escaped(word.value)];
  if (!word.text.startsWith("~")) return patterns;
  const home = scope.variables.get("HOME");
  if (home === undefined || !/^~(\/|$)/.test(word.text)) return undefined;
  return patterns?.map((pattern) => escaped(home) + pattern.slice(1));
}

/** The arguments that a word becomes: braces, `~`, known variables and globs are expanded. */
export function expandWord(word: Word, scope: Scope, findings: ScreenFindings): Arg[] {
  if (!word.parts && !word.text.startsWith("~")) return [literal(word.value)];
  const unknown = [{ text: word.text, known: false }];
  const args: Arg[] = [];
  for (const pattern of patternsOfWord(word, scope, false) ?? [undefined]) {
    if (pattern === undefined) return unknown;
    if (!hasWildcard(pattern)) {
      // An empty alternative in braces vanishes, which would shift the words after it.
      if (pattern === "" && word.text.includes("{")) return unknown;
      args.push(literal(unescaped(pattern)));
      continue;
    }
    const [folder, ...others] = isAbsolute(pattern) ? ["/"] : scope.folders;
    const matches = folder !== undefined && others.length === 0 ? matchesOf(pattern, folder, findings) : undefined;
    if (!matches) return unknown;
    for (const match of matches) args.push(literal(match));
  }
  return args;
}

/** The value that an assignment gives, which is neither split nor matched. */
export function assignedValue(word: Word, scope: Scope): string | undefined {
  const pattern = word.text.includes(":~") ? undefined : patternsOfWord(word, scope, true)?.[0];
  return pattern === undefined ? undefined : unescaped(pattern);
}

export function startingScope(folder: string): Scope {
  return { folders: [folder], variables: new Map([["HOME", homedir()]]) };
}

/** Arguments as one line that a shell would split the same way. */
export function quoteArgs(args: Arg[]): string {
  const quote = ({ text, known }: Arg) =>
    !known || /^[^\s'"\\$`;&|<>()]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
  return args.map(quote).join(" ");
}
