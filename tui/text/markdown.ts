import { stripControlCharacters } from "../../lib/support/text.ts";
import { diffRows } from "./diff.ts";
import { highlight } from "./highlight.ts";
import { blank, hang, indent, muted, type Row, row, type Span, type Style, span, wrap, wrapCode } from "./rows.ts";
import { tableRows } from "./table.ts";

/** What `Bun.markdown.react` builds, which serves as a syntax tree. */
interface Element {
  type?: string;
  props: {
    children?: Node[];
    href?: string;
    src?: string;
    alt?: string;
    language?: string;
    start?: number;
    checked?: boolean;
    align?: string;
  };
}

type Node = string | Element;

const inlineStyles: Record<string, Style> = {
  strong: { bold: true },
  em: { italic: true },
  del: { strike: true },
  code: { tone: "accent" },
  a: { underline: true },
};

/** Deeper nesting than this is drawn as plain text. */
const deepest = 12;

const isBlock = (node: Node): node is Element =>
  typeof node !== "string" && /^(p|h[1-6r]|[uo]l|pre|blockquote|table)$/.test(node.type ?? "");

const elements = ({ props }: Element): Element[] => (props.children ?? []).filter((node) => typeof node !== "string");

function plainText(nodes: Node[] = []): string {
  const pending = nodes.toReversed();
  let text = "";
  for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
    if (typeof node === "string") text += node;
    else for (const child of node.props.children?.toReversed() ?? []) pending.push(child);
  }
  // An entity such as `&#27;` becomes a control character only now.
  return stripControlCharacters(text);
}

function inline(nodes: Node[] = [], style: Style = {}, depth = 0): Span[] {
  return nodes.flatMap((node): Span[] => {
    if (typeof node === "string" || depth > deepest) return [{ ...style, text: plainText([node]) }];
    if (node.type === "br") return [span("\n")];
    const { children, href, src, alt } = node.props;
    const label = inline(alt ? [alt] : children, { ...style, ...inlineStyles[node.type ?? ""] }, depth + 1);
    // The address is always shown, so a link cannot pass for another.
    const address = stripControlCharacters(href ?? src ?? "");
    return address && address !== plainText(children) ? [...label, muted(` (${address})`)] : label;
  });
}

function listRows(list: Element, width: number, depth: number): Row[] {
  const items = elements(list);
  const first = list.props.start ?? 1;
  const digits = String(first + items.length - 1).length;
  const loose = items.some((item) => elements(item).some(({ type }) => type === "p"));
  return items.flatMap(({ props: { checked, children } }, index) => {
    const bullet = list.type === "ol" ? `${String(first + index).padStart(digits)}. ` : "• ";
    const marker = checked === undefined ? bullet : checked ? "[✓] " : "[ ] ";
    const [opening = blank, ...rest] = blockRows(children, width - marker.length, depth + 1, loose);
    // The marker is text, not gutter, so that a copied list is still a list.
    const spans = [muted(marker), ...(opening.gutter ?? []), ...opening.spans];
    return [...(loose && index > 0 ? [blank] : []), { spans }, ...indent(marker.length, rest)];
  });
}

function elementRows(element: Element, width: number, depth: number): Row[] {
  const { children, language = "" } = element.props;
  if (depth > deepest) return wrap([span(plainText(children))], width);
  switch (element.type) {
    case "p":
      return wrap(inline(children), width);
    case "hr":
      return [row(span("─".repeat(Math.max(1, Math.min(width, 40))), "faint"))];
    case "ul":
    case "ol":
      return listRows(element, width, depth);
    case "blockquote":
      return blockRows(children, width - 2, depth + 1).flatMap((line) => hang([span("▎ ", "faint")], [line]));
    case "pre": {
      const code = plainText(children).replace(/\n$/, "");
      const isDiff = language === "diff" || language === "patch";
      return indent(2, isDiff ? [...diffRows(code, width - 2)] : wrapCode(highlight(code, language), width - 2));
    }
    case "table": {
      const cell = ({ type, props }: Element) => ({
        spans: inline(props.children, { bold: type === "th" }),
        align: props.align,
      });
      const records = elements(element).flatMap(elements);
      return tableRows(
        records.map((record) => elements(record).map(cell)),
        width,
      );
    }
    default:
      return wrap(inline(children, { bold: true, tone: /h[12]/.test(element.type ?? "") ? "accent" : "text" }), width);
  }
}

function blockRows(nodes: Node[] = [], width: number, depth: number, spaced = true): Row[] {
  const blocks: Element[] = [];
  let loose: Node[] | undefined;
  for (const node of nodes) {
    if (isBlock(node)) {
      blocks.push(node);
      loose = undefined;
    } else if (loose) loose.push(node);
    else {
      loose = [node];
      blocks.push({ type: "p", props: { children: loose } });
    }
  }
  return blocks.flatMap((block, index) => [
    ...(spaced && index > 0 ? [blank] : []),
    ...elementRows(block, width, depth),
  ]);
}

export function markdownRows(text: string, width: number): Row[] {
  const options = { noHtmlBlocks: true, noHtmlSpans: true };
  const document = Bun.markdown.react(stripControlCharacters(text), undefined, options) as unknown as Element;
  return blockRows(document.props.children, width, 0);
}
