import { deflateSync, inflateSync } from "node:zlib";
import { CadetError } from "../../support/errors.ts";
import { blobHash } from "../git/blob.ts";
import type { FilePatch } from "./parse.ts";

const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";

/** One line of git's base 85. Its first letter gives the length: A to Z, then a to z, for 1 to 52. */
function decodeLine(line: string): Buffer {
  const bytes = Buffer.alloc(52);
  for (const [index, group] of (line.slice(1).match(/.{5}/g) ?? []).entries()) {
    const word = [...group].reduce((value, digit) => value * 85 + digits.indexOf(digit), 0);
    bytes.writeUInt32BE(word, index * 4);
  }
  return bytes.subarray(0, digits.indexOf(line.charAt(0)) - 9);
}

function encodeLine(bytes: Buffer): string {
  const padded = Buffer.concat([bytes], Math.ceil(bytes.length / 4) * 4);
  let line = digits.charAt(bytes.length + 9);
  for (let at = 0; at < padded.length; at += 4) {
    const word = padded.readUInt32BE(at);
    for (let power = 4; power >= 0; power--) line += digits[Math.floor(word / 85 ** power) % 85];
  }
  return `${line}\n`;
}

/** Whole content, as one hunk of a git binary patch. */
export function binaryHunk(content: Buffer): string {
  const data = deflateSync(content);
  let hunk = `literal ${content.length}\n`;
  for (let at = 0; at < data.length; at += 52) hunk += encodeLine(data.subarray(at, at + 52));
  return hunk;
}

/** Git's delta format, as in gitformat-pack: two sizes, then instructions to copy from the base or to insert. */
function applyDelta(base: Buffer, delta: Buffer, limit: number): Buffer {
  let at = 0;
  const next = () => delta.readUInt8(at++);
  const varint = (): number => {
    const byte = next();
    return (byte & 0x7f) + (byte & 0x80 ? 128 * varint() : 0);
  };
  const sparse = (present: number, size: number) =>
    [0, 1, 2, 3].slice(0, size).reduce((value, byte) => value + (present & (1 << byte) ? next() * 256 ** byte : 0), 0);

  const [baseSize, size] = [varint(), varint()];
  if (baseSize !== base.length || size > limit) throw new RangeError("sizes");
  const result = Buffer.alloc(size);
  for (let written = 0; at < delta.length; ) {
    const code = next();
    if (code & 0x80) {
      const start = sparse(code, 4);
      written += base.copy(result, written, start, start + (sparse(code >> 4, 3) || 0x10000));
    } else {
      written += delta.copy(result, written, at, at + code);
      at += code;
    }
  }
  return result;
}

/** Whether these are the bytes that git compared. With no lines of context, its id is the only proof. */
export function isBlob(content: Buffer, id = ""): boolean {
  return id !== "" && (blobHash(content).startsWith(id) || blobHash(content, "sha256").startsWith(id));
}

export function applyBinary(content: Buffer, { binary = [] }: FilePatch, name: string, limit: number): Buffer {
  const [header, ...lines] = binary;
  if (!header) throw new CadetError(`The diff has no content for the binary file ${name}. Use git diff --binary.`);
  try {
    const data = inflateSync(Buffer.concat(lines.map(decodeLine)), { maxOutputLength: limit });
    return header.startsWith("delta") ? applyDelta(content, data, limit) : data;
  } catch {
    throw new CadetError(`The binary patch of ${name} is damaged, or larger than security.maxFileContentSize.`);
  }
}
