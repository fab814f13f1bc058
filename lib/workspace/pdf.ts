/* Reads just enough of a PDF to tell whether a provider will take it. The provider does the real reading. */

import { constants, inflateSync } from "node:zlib";

/** Bedrock's limit for a document, the lowest of the providers'. */
export const maxPdfBytes = 4_500_000;

/** Anthropic's limit for a request. */
export const maxPdfPages = 100;

const maxInflatedBytes = 32 * 1024 * 1024;

/** Since PDF 1.5, objects may be packed into compressed streams. */
function packedObjects(bytes: Buffer, text: string): string[] {
  const packs: string[] = [];
  let room = maxInflatedBytes;
  for (const found of text.matchAll(/\/Type\s{0,9}\/ObjStm\b.{0,300}?stream\r?\n/gs)) {
    try {
      const options = { maxOutputLength: room, finishFlush: constants.Z_SYNC_FLUSH };
      const pack = inflateSync(bytes.subarray(found.index + found[0].length), options);
      room -= pack.length;
      packs.push(pack.toString("latin1"));
    } catch {
      // It is compressed in another way, and its pages go uncounted.
    }
  }
  return packs;
}

/** The root of the page tree has the largest `/Count`. Bookmarks have one too, but no `/Kids`. */
function countPages(texts: string[]): number | undefined {
  let pages = 0;
  for (const dictionary of texts.flatMap((text) => text.split(/<<|>>/))) {
    const count = /\/Kids\b|\/Type\s*\/Pages\b/.test(dictionary) && /\/Count\s+(\d+)/.exec(dictionary)?.[1];
    if (count) pages = Math.max(pages, Number(count));
  }
  return pages || undefined;
}

/** A PDF's number of pages, where it can be told, or why no provider would read it. */
export function inspectPdf(bytes: Buffer): { pages?: number; problem?: string } {
  const text = bytes.toString("latin1");
  if (!text.includes("%%EOF")) return { problem: "is cut short" };
  if (/\/Encrypt\s*(\d+ \d+ R|<<)/.test(text)) return { problem: "is encrypted" };
  return { pages: countPages([text, ...packedObjects(bytes, text)]) };
}
