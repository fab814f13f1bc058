import { CadetError } from "../support/errors.ts";

export interface Word {
  text: string;
  /** As it was written, with its quotes and the space before it, for a command that hands words to a shell. */
  raw: string;
}

// An apostrophe inside a word is a letter, and a backslash escapes only what it has to, so that prose, regular
// expressions and Windows paths need no care.
const piece = /"((?:[^"\\]|\\[\s\S])*)"|(?<=^|[\s="'])'([^']*)'|\\([\s"'])|((?<=^|\s)['"])|(\S[^\s"'\\]*)/y;

/** The one tokenizer, for the shell's prompt, scripts, a quoted `/command` and the model's `cadet` tool. */
export function tokenize(line: string): Word[] {
  const words: Word[] = [];
  const gap = /\s*/y;
  for (let start = 0; ; start = gap.lastIndex) {
    gap.test(line);
    if (gap.lastIndex === line.length) return words;
    let text = "";
    piece.lastIndex = gap.lastIndex;
    for (let match = piece.exec(line); match; match = piece.exec(line)) {
      const [, doubleQuoted, singleQuoted, escaped, unclosed, plain] = match;
      if (unclosed)
        throw new CadetError(
          `A ${unclosed} quote is never closed. Close it, or write \\${unclosed} for the character.`,
        );
      text += doubleQuoted?.replace(/\\(["\\])/g, "$1") ?? singleQuoted ?? escaped ?? plain;
      gap.lastIndex = piece.lastIndex;
    }
    words.push({ text, raw: line.slice(start, gap.lastIndex) });
  }
}

/** Text as one word, for this tokenizer and for a POSIX shell alike. */
export function quote(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'"'"'`)}'`;
}

/** Words that the user's own shell has already split. One with spaces or quotes in it must have been quoted. */
export function fromArgv(argv: string[]): Word[] {
  return argv.map((text) => ({ text, raw: ` ${/[\s'"]|^$/.test(text) ? quote(text) : text}` }));
}
