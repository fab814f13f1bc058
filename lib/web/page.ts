// lib/web fetches pages and search results. This file turns a page into text for a model.

import { legacyHookDecode, normalizeEncoding } from "@exodus/bytes/encoding.js";
import { CadetError } from "../support/errors.ts";
import { fenced } from "../support/markdown.ts";
import type { Download } from "./download.ts";

/** Deeper markup would overflow the converter's stack, and is never meant for reading. */
const maxDepth = 300;

/** Drops what is not content, and makes links usable away from the page. It cannot drop an element whose end tag is optional. */
function cleaned(html: string, base: string): string {
  let depth = 0;
  const absolute = (attribute: string): HTMLRewriterTypes.HTMLRewriterElementContentHandlers => ({
    element(element) {
      const url = URL.parse(element.getAttribute(attribute) ?? "", base);
      if (url && /^(https?|mailto):/.test(url.protocol)) element.setAttribute(attribute, url.href);
      else element.removeAttribute(attribute);
    },
  });
  return new HTMLRewriter()
    .on("title, script, style, noscript, template, svg, iframe, nav, footer", {
      element: (element) => void element.remove(),
    })
    .on("a[href]", absolute("href"))
    .on("img[src]", absolute("src"))
    .on("div, span, section, blockquote, ul, ol, table, b, i", {
      element(element) {
        if (++depth > maxDepth) element.removeAndKeepContent();
        element.onEndTag(() => void depth--);
      },
    })
    .transform(html);
}

async function toMarkdown(html: string, base: string): Promise<string> {
  const { default: Turndown } = await import("turndown");
  const converter = new Turndown({ headingStyle: "atx", codeBlockStyle: "fenced", bulletListMarker: "-" });
  converter.addRule("cell", {
    filter: ["th", "td"],
    replacement: (content) =>
      ` ${content
        .trim()
        .replace(/\s*\n\s*/g, " ")
        .replaceAll("|", "\\|")} |`,
  });
  // Rows are converted in the order of the page.
  const headed = new WeakSet<object>();
  converter.addRule("row", {
    filter: "tr",
    replacement(content, row) {
      const table = row.closest("table") ?? row;
      const isFirst = !headed.has(table);
      headed.add(table);
      return `|${content}\n${isFirst ? `|${" --- |".repeat(row.children.length)}\n` : ""}`;
    },
  });
  converter.addRule("rows", { filter: ["thead", "tbody", "tfoot"], replacement: (content) => content });
  converter.addRule("preformatted", {
    filter: (node) => node.nodeName === "PRE" && node.firstChild?.nodeName !== "CODE",
    replacement: (_content, { textContent }) => `\n\n${fenced((textContent ?? "").trimEnd())}\n\n`,
  });
  converter.addRule("hidden", { filter: (node) => node.hasAttribute("hidden"), replacement: () => "" });
  return converter.turndown(cleaned(html, base));
}

/** A download as text: Markdown for a page, and anything else that is text as it is. */
export async function pageText({ url, contentType, bytes }: Download): Promise<{ text: string; isMarkdown: boolean }> {
  if (!/^$|^text\/|json|\bxml\b|javascript|yaml/i.test(contentType)) {
    throw new CadetError(`${url} is ${contentType.split(";")[0]}, not text. Download it with curl instead.`);
  }
  const declared = /charset=["']?([\w-]+)/i.exec(
    `${contentType} ${Buffer.from(bytes.subarray(0, 1024)).toString("latin1")}`,
  )?.[1];
  const text = legacyHookDecode(bytes, normalizeEncoding(declared ?? "") ?? "utf-8");
  return /html/i.test(contentType)
    ? { text: await toMarkdown(text, url), isMarkdown: true }
    : { text, isMarkdown: /markdown/i.test(contentType) };
}
