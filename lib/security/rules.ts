import { sep } from "node:path";
import { CadetError } from "../support/errors.ts";

/** `tool` or `tool(pattern)`, as `--allow`, `security.autoApprove` and `security.deny` take them. */
export interface AccessRule {
  source: string;
  tool: string;
  pattern?: string;
  /** The other agent's file that it was taken from. Such a rule binds only a model, as it does there. */
  origin?: string;
}

const originSuffix = /^(.*) from ((?:\/|[A-Za-z]:\\).*\.(?:json|md))$/is;

export const withOrigin = (rule: string, file: string): string => `${rule} from ${file}`;

export const hasOrigin = (source: string): boolean => originSuffix.test(source);

export function parseRule(source: string): AccessRule {
  const [, rule, origin] = originSuffix.exec(source) ?? [];
  if (rule) return { ...parseRule(rule), origin };
  const [, tool, pattern] = /^\s*([\w*-]+)\s*(?:\((.*)\))?\s*$/s.exec(source) ?? [];
  const name = tool?.toLowerCase();
  // `bash(npm test:*)` is how other agents write a prefix.
  if (name)
    return { source, tool: name, pattern: name === "bash" ? pattern?.trim().replace(/:\*$/, " *") : pattern?.trim() };
  throw new CadetError(`"${source}" is not a rule. Write a tool and an optional pattern, such as 'bash(npm test*)'.`);
}

/** `*` matches any text, and nothing else is special. */
export function matchesWildcards(pattern: string, text: string): boolean {
  const [first = "", ...parts] = pattern.split("*");
  const last = parts.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const part of parts) {
    at = text.indexOf(part, at);
    if (at === -1) return false;
    at += part.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}

/** `glob:` takes a path pattern in any letter case, and covers what is under a match. `domain:` takes an address's host. */
function subjectTest(pattern: string): (subject: string) => boolean {
  if (pattern.startsWith("domain:")) {
    const domain = pattern.slice("domain:".length).toLowerCase();
    return (address) => matchesWildcards(domain, URL.parse(address)?.hostname.replace(/\.$/, "") ?? "");
  }
  if (!pattern.startsWith("glob:"))
    return (subject) => matchesWildcards(pattern, subject) || pattern === `${subject} *`;
  const text = pattern.slice("glob:".length).toLowerCase();
  const globs = [new Bun.Glob(text), new Bun.Glob(`${text}/**`)];
  // Most paths lack the pattern's last literal part, which is far cheaper to find out.
  const literal = /[[{\\!]/.test(text) ? "" : (text.split(/[*?/]+/).findLast(Boolean) ?? "");
  const goesUp = text.includes("../");
  return (subject) => {
    const path = (sep === "/" ? subject : subject.replaceAll(sep, "/")).toLowerCase();
    return path.includes(literal) && (goesUp || !/^(\.\/)?\.\.\//.test(path)) && globs.some((glob) => glob.match(path));
  };
}

/** A search asks about every file under a folder, so each rule is parsed only once. */
const compiled = new Map<string, { rule: AccessRule; covers?: (subject: string) => boolean }>();

function compile(source: string) {
  const rule = parseRule(source);
  return { rule, covers: rule.pattern === undefined ? undefined : subjectTest(rule.pattern.normalize()) };
}

/** The rules that cover an action. It may go by several tool names, and its subject by several spellings. */
export function matchingRules(sources: string[], tools: string[], subjects: string[]): AccessRule[] {
  const names = tools.map((name) => name.toLowerCase());
  // An accent is one code point or two, and a rule must match a name that is stored either way.
  const normalized = subjects.map((subject) => subject.normalize());
  const isNamed = (tool: string) =>
    tool.includes("*") ? names.some((name) => matchesWildcards(tool, name)) : names.includes(tool);
  return sources
    .map((source) => compiled.getOrInsertComputed(source, compile))
    .filter(({ rule, covers }) => isNamed(rule.tool) && (!covers || normalized.some(covers)))
    .map(({ rule }) => rule);
}
