/* Finds the names that a source file defines, by the usual shape of a definition's first line and without a parser. */

import { extname } from "node:path";

const name = String.raw`([A-Za-z_$\u0080-\uffff][\w$\u0080-\uffff]*)`;
const indent = String.raw`[ \t]{0,16}`;
const typeWord = String.raw`(?:__\w{1,30}\([\w, ]{0,30}\)|[\w:<>,\[\]]{1,60})`;

const keyword = (modifiers: string, kinds: string) => `(?:(?:${modifiers}) ){0,5}(?:${kinds})[ *]+${name}`;

/** A C function or a method: its types, its name, its parameters, and a brace. */
const signature = String.raw`(?:${typeWord}[ *&]{1,3}){0,7}(?:\w{1,60}::~?)?${name}\([^;{}]{0,300}?\)[^;{}\n=]{0,80}\s{1,6}\{`;

/** Extensions, and the ways in which a line begins a definition. Variables count only in the first column. */
const languages: Record<string, string[]> = {
  "js jsx mjs cjs ts tsx mts cts vue svelte": [
    indent + keyword("export|default|declare|abstract|async|const", "function|class|interface|enum|namespace"),
    `${indent}${keyword("export|declare", "type")}(?= ?[<=])`,
    keyword("export|declare", "const|let|var"),
    ` {1,4}${signature}`,
  ],
  "py pyi rb lua ex exs pl pm jl": [
    indent + keyword("async|local", "def|defp|defmodule|class|module|function|sub"),
    `${name} = `,
  ],
  go: [String.raw`(?:func \([^)\n]{1,80}\)|func|type|const|var) ${name}`],
  "rs zig": [
    indent + keyword(String.raw`pub|pub\(\w+\)|async|unsafe|const|extern "C"`, "fn|struct|enum|trait|type|mod|union"),
    keyword(String.raw`pub|pub\(\w+\)`, "const|static mut|static|macro_rules!"),
  ],
  "java kt kts cs scala swift php dart groovy": [
    indent +
      keyword(
        "public|private|internal|protected|abstract|final|sealed|static|partial|open|override|data|case|enum|suspend",
        "class|interface|enum|record|struct|object|trait|protocol|def|fun|func|function",
      ),
    ` {1,4}${signature}`,
  ],
  "c h cc hh cpp hpp cxx hxx cu m mm": [
    String.raw`# ?define[ \t]+${name}`,
    String.raw`${indent}${keyword("typedef|enum", "struct|class|union|enum")}(?=[^;(=,*\n]*(?:\{|$))`,
    ` {0,4}${signature}`,
  ],
  "sh bash zsh": [String.raw`function ([\w-]+)`, String.raw`([\w-]+) ?\(\)`],
};

const patterns = new Map<string, RegExp>(
  Object.entries(languages).flatMap(([extensions, forms]) => {
    const pattern = new RegExp(`^(?:${forms.join("|")})`, "gm");
    return extensions.split(" ").map((extension) => [`.${extension}`, pattern] as const);
  }),
);

/** These look like a function's name when a brace follows their parentheses. */
const statements = new Set(["if", "for", "while", "switch", "catch", "function", "return", "foreach", "with", "func"]);

export const isSourceFile = (path: string): boolean => patterns.has(extname(path));

/** The names that a file defines, each with the position at which its line starts. */
export function definitionsIn(path: string, text: string): { name: string; at: number }[] {
  const pattern = patterns.get(extname(path));
  const found: { name: string; at: number }[] = [];
  for (const match of pattern ? text.matchAll(pattern) : []) {
    const defined = match[1] ?? match[2] ?? match[3] ?? match[4] ?? "";
    if (!statements.has(defined)) found.push({ name: defined, at: match.index });
  }
  return found;
}
