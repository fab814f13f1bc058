import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import type { Settings } from "../settings/schema.ts";
import { CadetError } from "../support/errors.ts";
import { formatBytes } from "../support/text.ts";
import { displayPath, type Workspace } from "./workspace.ts";

/** What reading and searching need to know. A command's context is one. */
export interface Project {
  workspace: Workspace;
  settings: Settings;
  signal?: AbortSignal;
}

export function fileSizeLimit(settings: Settings): number {
  return settings["security.maxFileContentSize"] * 1024 * 1024;
}

/** The size of a regular file, or `undefined` when there is none. Folders, devices and pipes are refused. */
export function regularFileSize(workspace: Workspace, path: string): number | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats || stats.isFile()) return stats?.size;
  const kind = stats.isDirectory() ? "a folder. List it with ls or glob" : "not a regular file";
  throw new CadetError(`${displayPath(workspace, path)} is ${kind}.`);
}

/** A whole file's bytes, or `undefined` when there is none. One over the size limit is refused unread. */
export function loadFile({ workspace, settings }: Project, path: string): Buffer | undefined {
  const size = regularFileSize(workspace, path);
  if (size === undefined) return undefined;
  if (size > fileSizeLimit(settings)) {
    throw new CadetError(
      `${displayPath(workspace, path)} is ${formatBytes(size)}, over the limit of ${formatBytes(fileSizeLimit(settings))}. ` +
        "Read it in pages, or raise security.maxFileContentSize.",
    );
  }
  return readFileSync(path);
}

export function loadExistingFile(project: Project, path: string): Buffer {
  const bytes = loadFile(project, path);
  if (!bytes)
    throw new CadetError(`${displayPath(project.workspace, path)} does not exist. Find the right path with glob.`);
  return bytes;
}

export function looksBinary(bytes: Uint8Array): boolean {
  // UTF-32's byte-order mark is UTF-16's and then two NULs.
  const isText = getBOMEncoding(bytes) && !(bytes[2] === 0 && bytes[3] === 0);
  return !isText && bytes.subarray(0, 8000).includes(0);
}

/** Whether text is in an encoding that cadet does not know, such as Latin-1 or Shift-JIS. It never guesses which. */
export function isLegacyText(bytes: Uint8Array): boolean {
  return !isUtf16(bytes) && !isUtf8(bytes);
}

/** The advice that ends every refusal to change such a file. */
export const convertFirst = "To change it freely, convert it first: iconv -f ITS-ENCODING -t UTF-8.";

/** In `EditableText`, a byte that is not ASCII. */
const unknownByte = /[\udc80-\udcff]/u;

/** What Shift-JIS, GBK, GB18030, Big5 and the Korean code pages use as a character's later bytes, within ASCII. */
const possibleTrailByte = /[\x30-\x7e]/;

/** ISO-2022-JP and -KR spell whole characters with ASCII bytes, between an escape or a shift and the next. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the encodings' own switches.
const doubleByteRun = /(?:\x1b\$(?:[@AB]|\([C-Q])|\x0e)[\x21-\x7e]+/g;

/**
 * The positions, among those given, at which an editable text may be in the middle of a character.
 * In Shift-JIS the bytes 95 5C are one character, and the second alone reads as a backslash.
 */
export function possiblyMidCharacter(text: string, positions: number[]): number[] {
  const inRun = new Uint8Array(text.includes("\x1b$") ? text.length : 0);
  for (const run of inRun.length > 0 ? text.matchAll(doubleByteRun) : []) {
    inRun.fill(1, run.index + 1, run.index + run[0].length);
  }
  // Two units are tested, so that the second half of an emoji is not taken for a byte.
  const followsUnknownByte = (at: number) => unknownByte.test([...text.slice(Math.max(0, at - 2), at)].at(-1) ?? "");
  return positions.filter((at) => inRun[at] || (possibleTrailByte.test(text.charAt(at)) && followsUnknownByte(at)));
}

export interface EditableText {
  /** The content without its byte-order mark. */
  text: string;
  /** Bytes for an edited `text`, in which all that was not edited is as it was. */
  encode(text: string): Buffer;
}

/** Opens bytes for editing, so that `encode(text)` gives back the very same bytes. */
export function editable(bytes: Buffer, name: string): EditableText {
  if (looksBinary(bytes)) throw new CadetError(`${name} is a binary file, which cannot be edited as text.`);
  const marked = getBOMEncoding(bytes);
  const mark = bytes.subarray(0, marked === "utf-8" ? 3 : marked ? 2 : 0);
  const body = bytes.subarray(mark.length);
  const withMark = (encoded: Buffer) => Buffer.concat([mark, encoded]);

  if (isUtf16(bytes)) {
    if (body.length % 2 !== 0)
      throw new CadetError(`${name} is UTF-16 that ends in half a character. Repair it first.`);
    const ordered = (buffer: Buffer) => (marked === "utf-16be" ? Buffer.from(buffer).swap16() : buffer);
    return {
      text: ordered(body).toString("utf16le"),
      encode: (text) => withMark(ordered(Buffer.from(text, "utf16le"))),
    };
  }
  if (isUtf8(body)) return { text: body.toString(), encode: (text) => withMark(Buffer.from(text)) };

  // The encoding is unknown. Each high byte stands in as a lone surrogate, which no edit can contain.
  return {
    text: body.toString("latin1").replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(0xdc00 + byte.charCodeAt(0))),
    encode(text) {
      if (/[^\p{ASCII}\udc80-\udcff]/u.test(text)) {
        throw new CadetError(`${name} is not UTF-8, so only ASCII text can be put in it. ${convertFirst}`);
      }
      return withMark(Buffer.from(text, "latin1"));
    },
  };
}

/** Bytes for a whole new text of a file, in the encoding and with the line endings that it has now. */
export function inSameForm(existing: Buffer, text: string, name: string): Buffer {
  const file = editable(existing, name);
  if (isLegacyText(existing)) {
    throw new CadetError(
      `${name} is not UTF-8, so writing it whole would lose the characters that cannot be shown. ` +
        `Use edit for its ASCII text. ${convertFirst}`,
    );
  }
  const occurrences = (ending: string) => file.text.split(ending).length - 1;
  const mostlyCrlf = occurrences("\r\n") * 2 > occurrences("\n");
  const body = getBOMEncoding(existing) ? text.replace(/^\ufeff/, "") : text;
  return file.encode((mostlyCrlf ? body.replace(/\r?\n/g, "\r\n") : body).toWellFormed());
}

export function isUtf16(bytes: Uint8Array): boolean {
  return getBOMEncoding(bytes)?.startsWith("utf-16") ?? false;
}
