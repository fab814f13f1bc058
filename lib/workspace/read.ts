import { isUtf8 } from "node:buffer";
import { closeSync, openSync, readFileSync, readSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { firstChars } from "../support/cut.ts";
import { CadetError } from "../support/errors.ts";
import { formatBytes } from "../support/text.ts";
import { fileSizeLimit, isLegacyText, looksBinary, type Project, regularFileSize } from "./text-file.ts";
import { displayPath } from "./workspace.ts";

export const maxLineChars = 2000;
/** A character takes four bytes at most, so a line cut here is still seen to be too long. */
const maxLineBytes = 4 * (maxLineChars + 1);
const chunkBytes = 1024 * 1024;
const newline = 10;

export interface PageRequest {
  /** The first line, from 1. */
  offset: number;
  limit: number;
  maxChars?: number;
  /** Applied to a long line before it is cut. */
  redact?(line: string): string;
  signal?: AbortSignal;
}

export interface FilePage {
  /** Without their endings. */
  lines: string[];
  /** How many of them were too long to show whole. */
  cut: number;
  /** The file, or this page of a large one, has bytes that are not UTF-8. */
  isLegacy: boolean;
  /** The line that the next page starts at, if there is one. */
  next?: number;
  /** Unknown for a large file, unless the page reaches its end. */
  totalLines?: number;
  /** The whole file, unless it is over the size limit. */
  bytes?: Buffer;
}

/** A file's bytes, through one buffer that each chunk reuses. */
function* chunksOf(path: string): Generator<Buffer> {
  const descriptor = openSync(path, "r");
  try {
    const buffer = Buffer.allocUnsafe(chunkBytes);
    for (let size = readSync(descriptor, buffer); size > 0; size = readSync(descriptor, buffer)) {
      yield buffer.subarray(0, size);
    }
  } finally {
    closeSync(descriptor);
  }
}

/** The chunks as UTF-8 with no byte-order mark, in which lines can be counted without decoding them. */
function* asUtf8(chunks: Iterable<Buffer>, refusal: CadetError): Generator<Buffer> {
  let decoder: TextDecoder | undefined;
  let first = true;
  for (const chunk of chunks) {
    if (first && looksBinary(chunk)) throw refusal;
    const marked = first ? getBOMEncoding(chunk) : null;
    first = false;
    if (marked && marked !== "utf-8") decoder = new TextDecoder(marked as Bun.Encoding);
    yield decoder ? Buffer.from(decoder.decode(chunk, { stream: true })) : chunk.subarray(marked ? 3 : 0);
  }
}

/** Some lines of a text file of any size, in memory that grows only with the page. */
export async function readPage(
  { workspace, settings }: Project,
  path: string,
  request: PageRequest,
): Promise<FilePage> {
  const { offset, limit, maxChars = Number.POSITIVE_INFINITY, signal } = request;
  const size = regularFileSize(workspace, path) ?? 0;
  const bytes = size <= fileSizeLimit(settings) ? readFileSync(path) : undefined;
  const refusal = new CadetError(`${displayPath(workspace, path)} is a binary file of ${formatBytes(size)}, not text.`);
  const page: FilePage = { lines: [], cut: 0, isLegacy: bytes !== undefined && isLegacyText(bytes), bytes };
  const line = Buffer.allocUnsafe(maxLineBytes);
  let [number, lineBytes, chars, inLine] = [1, 0, 0, false];

  function keepLine(): void {
    const isWhole = lineBytes < maxLineBytes;
    if (!bytes && isWhole) page.isLegacy ||= !isUtf8(line.subarray(0, lineBytes));
    // A streaming decoder holds back the part of a character that a full buffer ends in.
    const text = isWhole ? line.toString("utf8", 0, lineBytes).replace(/\r$/, "") : new StringDecoder().write(line);
    const tooLong = text.length > maxLineChars;
    if (tooLong) page.cut++;
    page.lines.push(tooLong ? `${firstChars(request.redact?.(text) ?? text, maxLineChars)}… [line cut]` : text);
    chars += Math.min(text.length, maxLineChars) + 8;
    lineBytes = 0;
  }

  for (const chunk of asUtf8(bytes ? [bytes] : chunksOf(path), refusal)) {
    for (let start = 0; start < chunk.length; ) {
      if (!inLine && (page.lines.length >= limit || chars >= maxChars)) page.next ??= number;
      if (page.next && !bytes) return page;
      const end = chunk.indexOf(newline, start);
      const wanted = number >= offset && !page.next;
      if (wanted) lineBytes += chunk.copy(line, lineBytes, start, end === -1 ? chunk.length : end);
      inLine = end === -1;
      if (inLine) break;
      if (wanted) keepLine();
      number++;
      start = end + 1;
    }
    // Paging through gigabytes takes a while, and must not hold up the screen or an interrupt.
    if (!bytes) await new Promise(setImmediate);
    signal?.throwIfAborted();
  }
  if (inLine && number >= offset && !page.next) keepLine();
  return { ...page, totalLines: inLine ? number : number - 1 };
}
