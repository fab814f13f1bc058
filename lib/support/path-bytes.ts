// A Linux file name is any bytes. One that is not UTF-8 is held as a string all the same: each of its bytes above 127
// becomes one of Unicode's last 128 code points. A name that really has one of those is held in the same way.

import { isUtf8 } from "node:buffer";

const escapeBase = 0x10ff00;
const escaped = /[\u{10ff80}-\u{10ffff}]/u;

function asText(bytes: Buffer): string | undefined {
  const text = isUtf8(bytes) ? bytes.toString() : undefined;
  return text === undefined || escaped.test(text) ? undefined : text;
}

function decodeName(name: Buffer): string {
  return asText(name) ?? String.fromCodePoint(...Array.from(name, (byte) => (byte > 127 ? escapeBase + byte : byte)));
}

export function pathFromBytes(bytes: Buffer): string {
  const names = () => bytes.toString("latin1").split("/");
  return (
    asText(bytes) ??
    names()
      .map((name) => decodeName(Buffer.from(name, "latin1")))
      .join("/")
  );
}

/** Whether a path that was read as UTF-8 must be read again as bytes. */
export const mayNotBeText = (text: string): boolean => text.includes("\ufffd") || escaped.test(text);

/** `pathFromBytes` for a path that was read as UTF-8, which is quicker. Its bytes are asked for only if that lost some. */
export function pathFromText(text: string, bytes: () => Buffer): string {
  return mayNotBeText(text) ? pathFromBytes(bytes()) : text;
}

/** The form in which a path is given to the file system. */
export function pathToBytes(path: string): string | Buffer {
  if (!escaped.test(path)) return path;
  const bytesOf = (char: string) =>
    escaped.test(char) ? Buffer.of((char.codePointAt(0) as number) - escapeBase) : Buffer.from(char);
  return Buffer.concat(Array.from(path, bytesOf));
}

/** A path for people to read, with U+FFFD for each byte that is not text. */
export const printablePath = (path: string): string => pathToBytes(path).toString();
