import { headline } from "../support/text.ts";

type Field = string | string[];

export interface Page {
  /** By lower-case name. */
  fields: Map<string, Field>;
  /** Each field's whole entry as it was written, by lower-case name. */
  entries: Map<string, string>;
  body: string;
}

const block = /^\s*---[ \t]*\n((?:[^\n]*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|$)/;

/**
 * People write `description: Use when: …` and `globs: *.ts`, which are not YAML, and `fixes #12`, which YAML cuts
 * short. So a value is read as YAML only when it opens as a quote, a list or a block, and is otherwise text.
 */
function fieldValue(written: string): Field {
  if (/^\s*(#[^\n]*\n\s*)?(["'[|>]|- )/.test(written)) {
    try {
      const { value } = Bun.YAML.parse(`value: ${written.replace(/^\t+/gm, "  ")}\n`) as { value: unknown };
      if (typeof value === "string") return value.trim();
      if (Array.isArray(value) && value.every((item) => typeof item === "string")) return value;
    } catch {
      // Read as text below.
    }
  }
  const lines = written
    .split("\n")
    .map((line) => line.replace(/(^|\s)#(\s.*)?$/, "").trim())
    .filter(Boolean);
  return lines[0]?.startsWith("- ") ? lines.map((line) => line.replace(/^- +/, "")) : lines.join(" ");
}

/** Splits Markdown with LF line endings into its front matter and the rest. */
export function parsePage(text: string): Page {
  const fields = new Map<string, Field>();
  const entries = new Map<string, string>();
  const match = block.exec(text);
  for (const entry of match?.[1]?.split(/\n(?=[\w-]+ *:)/) ?? []) {
    const [head, name] = /^([\w-]+) *:/.exec(entry) ?? [];
    if (!head || !name) continue;
    fields.set(name.toLowerCase(), fieldValue(entry.slice(head.length)));
    entries.set(name.toLowerCase(), entry);
  }
  return { fields, entries, body: text.slice(match?.[0].length).trim() };
}

export function textField({ fields }: Page, name: string): string {
  return [fields.get(name) ?? ""].flat().join(" ").replace(/\s+/g, " ");
}

/** What a page says of itself, or else its first line. */
export function descriptionOf(page: Page, width: number): string {
  return headline(textField(page, "description") || page.body.replace(/^#+ */, ""), width);
}

export function flagField(page: Page, name: string): boolean {
  return /^(true|yes|on)$/i.test(textField(page, name));
}

/** A YAML list, or text divided at the commas that are not inside braces. */
export function listField({ fields }: Page, name: string): string[] {
  const value = fields.get(name) ?? [];
  const items = Array.isArray(value) ? value : value.replace(/^\[(.*)\]$/, "$1").match(/(?:\{[^{}]*\}|[^,])+/g);
  return (items ?? []).map((item) => item.trim().replace(/^(["'])(.*)\1$/, "$2")).filter(Boolean);
}

/** Tools or rules: a YAML list, or text divided at the commas and spaces that are not inside parentheses. */
export function toolsField({ fields }: Page, name: string): string[] {
  const value = fields.get(name) ?? [];
  if (Array.isArray(value)) return value.map((item) => item.trim()).filter(Boolean);
  return value.match(/[\w*.-]+(?:\((?:[^()]|\([^()]*\))*\))?/g) ?? [];
}

/** A field that holds nested YAML. Throws when it is not YAML. */
export function nestedField({ entries }: Page, name: string): unknown {
  const entry = entries.get(name);
  return entry === undefined ? undefined : Object.values(Bun.YAML.parse(entry) as object)[0];
}

/** The names, as written, of the fields that are not among the known ones. */
export function otherFields({ entries }: Page, known: string[]): string[] {
  return [...entries].flatMap(([name, entry]) => (known.includes(name) ? [] : entry.slice(0, name.length)));
}
