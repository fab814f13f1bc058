/* Matches paths against globs. A pattern's brackets and braces may also be part of a name, as in `app/[lang]/**`. */

import { visibleForm } from "../spelling.ts";

export const isGlob = (text: string): boolean => /[*?[{|]/.test(text);

/** An escaped character, or what frameworks put in names: `[id]`, `[[...slug]]`, `{id}` and `{{name}}`. */
const escapeOrPlaceholder = /\\.|\[+[^[\]/]+\]+|\{\{[^{},/]+\}\}|\{[^{},/]+\}/g;

const asText = (pattern: string) =>
  pattern.replace(/\\.|[[\]{}(),]/g, (sign) => (sign.length > 1 ? sign : `\\${sign}`));

/** `{js, ts}`, `{js|ts}` or `(js|ts)`. After one of `@!+?*`, parentheses are an extended glob. */
const looseChoice = /(?<!\\)\{[^{}]*\}|(?<![\\@!+?*])\([^()|]*\|[^()]*\)/g;

const withStrictChoices = (pattern: string) =>
  pattern.replace(
    looseChoice,
    (choice) =>
      `{${choice
        .slice(1, -1)
        .trim()
        .replace(/ *[,|] */g, ",")}}`,
  );

const withPlaceholders = (pattern: string) =>
  pattern.replace(escapeOrPlaceholder, (part) => (part[0] === "\\" ? part : `{${part},${asText(part)}}`));

/** The pattern as a glob, with placeholders standing for either, with loose choices too, and with brackets as text. */
function readingsOf(pattern: string): string[] {
  if (!/[[{(]/.test(pattern)) return [pattern];
  return [
    ...new Set([pattern, withPlaceholders(pattern), withPlaceholders(withStrictChoices(pattern)), asText(pattern)]),
  ];
}

/** A glob without a slash matches a name at any depth. Names that look the same are the same. */
export function globMatcher(pattern: string, ignoreCase = false): (path: string) => boolean {
  const form = (text: string) => (ignoreCase ? visibleForm(text).toLowerCase() : visibleForm(text));
  const globs = readingsOf(form(pattern.replace(/^\.?\//, ""))).map((reading) => new Bun.Glob(reading));
  const isNegated = pattern.startsWith("!");
  const namesOnly = !pattern.includes("/");
  return (path) => {
    const subject = form(namesOnly ? path.slice(path.lastIndexOf("/") + 1) : path);
    return isNegated ? globs.every((glob) => glob.match(subject)) : globs.some((glob) => glob.match(subject));
  };
}
