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
function matchesPattern(pattern: string, subject: string): boolean {
  if (pattern.startsWith("glob:")) {
    const [glob, path] = [pattern.slice(5).toLowerCase(), subject.replaceAll(sep, "/").toLowerCase()];
    if (/^(\.\/)?\.\.\//.test(path) && !glob.includes("../")) return false;
    return new Bun.Glob(glob).match(path) || new Bun.Glob(`${glob}/**`).match(path);
  }
  if (pattern.startsWith("domain:"))
    return matchesWildcards(pattern.slice(7).toLowerCase(), URL.parse(subject)?.hostname.replace(/\.$/, "") ?? "");
  return matchesWildcards(pattern, subject) || pattern === `${subject} *`;
}

/** The rules that cover an action. It may go by several tool names, and its subject by several spellings. */
export function matchingRules(sources: string[], tools: string[], subjects: string[]): AccessRule[] {
  return sources
    .map(parseRule)
    .filter(
      ({ tool, pattern }) =>
        tools.some((name) => matchesWildcards(tool, name.toLowerCase())) &&
        (pattern === undefined || subjects.some((subject) => matchesPattern(pattern, subject))),
    );
}
