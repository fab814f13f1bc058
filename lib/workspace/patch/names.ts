import { CadetError } from "../../support/errors.ts";

const quoted = /^"((?:[^"\\]|\\.)*)"/;
const escapes: Record<string, string> = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" };

/** A file's name from a header, where git may have quoted it and diff may have put a time after a tab. */
export function readName(written: string): string {
  const inner = quoted.exec(written)?.[1];
  const bytes =
    inner?.replace(/\\([0-7]{3}|.)/g, (_all, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (escapes[code] ?? code),
    ) ?? (written.includes("\t") ? written.slice(0, written.indexOf("\t")) : written.replace(/^ +| +$/g, ""));
  return Buffer.from(bytes, "latin1").toString();
}

/** The name on a `---` or `+++` line, or `undefined` for a side that has no file. `diff -N` dates that one 1970. */
export function sideName(written: string): string | undefined {
  const name = readName(written);
  const absent = /^([ab]\/?)?\/dev\/null$/.test(name) || /\t(1970-01-01|1969-12-31) \d\d:\d\d:00(\.0+)? /.test(written);
  return absent ? undefined : name;
}

export const withoutPrefix = (name: string): string => name.slice(name.indexOf("/") + 1);

/** The two names after `diff --git`. With spaces in them they can be told apart only by being the same. */
export function gitNames(written: string): [string, string] {
  const middle = Math.floor(written.length / 2);
  const halves = written[middle] === " " && written.slice(3, middle) === written.slice(middle + 4);
  const space = quoted.exec(written)?.[0].length ?? (halves ? middle : written.search(/ ("|b\/)| \S+$/));
  if (space === -1) throw new CadetError(`"diff --git ${written}" must name two files, as in a/name b/name.`);
  return [readName(written.slice(0, space)), readName(written.slice(space + 1))];
}
