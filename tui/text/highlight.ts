import { once } from "../../lib/support/scoped.ts";
import type { Span, Tone } from "./rows.ts";

/** The part of highlight.js in use. Its own types would bring the browser's globals into the whole project. */
interface Highlighter {
  newInstance(): Highlighter;
  registerLanguage(name: string, grammar: unknown): void;
  highlight(code: string, options: { language: string; ignoreIllegals: boolean }): { value: string };
}

/** Each grammar, under the names that a code fence may give it. Drawing cannot await, so they load by `require`. */
const grammars: Record<string, () => unknown> = {
  "bash sh shell zsh console": () => require("highlight.js/lib/languages/bash"),
  "c h": () => require("highlight.js/lib/languages/c"),
  "cpp c++ cc cxx hpp": () => require("highlight.js/lib/languages/cpp"),
  "csharp cs c#": () => require("highlight.js/lib/languages/csharp"),
  "css scss": () => require("highlight.js/lib/languages/css"),
  "dockerfile docker": () => require("highlight.js/lib/languages/dockerfile"),
  "go golang": () => require("highlight.js/lib/languages/go"),
  "ini toml": () => require("highlight.js/lib/languages/ini"),
  java: () => require("highlight.js/lib/languages/java"),
  "javascript js jsx mjs cjs": () => require("highlight.js/lib/languages/javascript"),
  "json jsonc jsonl": () => require("highlight.js/lib/languages/json"),
  "kotlin kt": () => require("highlight.js/lib/languages/kotlin"),
  lua: () => require("highlight.js/lib/languages/lua"),
  "makefile make": () => require("highlight.js/lib/languages/makefile"),
  php: () => require("highlight.js/lib/languages/php"),
  "python py": () => require("highlight.js/lib/languages/python"),
  "ruby rb": () => require("highlight.js/lib/languages/ruby"),
  "rust rs": () => require("highlight.js/lib/languages/rust"),
  sql: () => require("highlight.js/lib/languages/sql"),
  swift: () => require("highlight.js/lib/languages/swift"),
  "typescript ts tsx mts cts": () => require("highlight.js/lib/languages/typescript"),
  "xml html svg": () => require("highlight.js/lib/languages/xml"),
  "yaml yml": () => require("highlight.js/lib/languages/yaml"),
};

const highlighters = new Map<string, () => Highlighter>();
for (const [names, load] of Object.entries(grammars)) {
  const highlighter = once(() => {
    const instance = (require("highlight.js/lib/core") as Highlighter).newInstance();
    instance.registerLanguage("code", load());
    return instance;
  });
  for (const name of names.split(" ")) highlighters.set(name, highlighter);
}

const tones: Record<string, Tone> = {
  keyword: "keyword",
  meta: "keyword",
  name: "keyword",
  string: "success",
  regexp: "success",
  number: "warning",
  literal: "warning",
  symbol: "warning",
  type: "warning",
  title: "accent",
  built_in: "accent",
  attr: "accent",
  attribute: "accent",
  section: "accent",
  comment: "muted",
  subst: "text",
};

const entities: Record<string, string> = { "&lt;": "<", "&gt;": ">", "&amp;": "&", "&quot;": '"', "&#x27;": "'" };

/** Grammars are regular expressions, some slower than linear, so big blocks and minified lines stay plain. */
const longestBlock = 30_000;
const longestLine = 1000;

/** The name by which `highlight` knows a file's language. */
export function languageOf(path: string): string {
  return /[^./]*$/.exec(path)?.[0] ?? "";
}

export function highlight(code: string, language: string): Span[] {
  const affordable = code.length <= longestBlock && code.split("\n").every((line) => line.length <= longestLine);
  const highlighter = affordable ? highlighters.get(language.toLowerCase())?.() : undefined;
  if (!highlighter) return [{ text: code }];
  const html = highlighter.highlight(code, { language: "code", ignoreIllegals: true }).value;
  const spans: Span[] = [];
  const open: (Tone | undefined)[] = [];
  for (const [, scope, text] of html.matchAll(/<span class="(?:hljs-)?(\w+)[^>]*>|<\/span>|([^<]+)/g)) {
    if (text) spans.push({ text: text.replace(/&[^;]+;/g, (name) => entities[name] ?? name), tone: open.at(-1) });
    else if (scope) open.push(tones[scope] ?? open.at(-1));
    else open.pop();
  }
  return spans;
}
