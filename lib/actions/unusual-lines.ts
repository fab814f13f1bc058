import { firstChars } from "../support/cut.ts";

/* A failure in the middle of a long output is cut with the rest, and finding it would cost the model a request. */

const maxLines = 20;
const maxLineChars = 200;
const failureWords = /error|fail|panic|exception|fatal|not ok/i;

const wordsOf = (text: string): string[] => text.match(/\p{L}{3,}/gu) ?? [];

/**
 * The lines of an output that have a word which its shown part lacks, numbered, in at most `limit` characters. Where
 * there are many, as when each test prints its name, only those that speak of a failure are kept.
 */
export function unusualLines(whole: string, shown: string, limit: number): string[] {
  const known = new Set(wordsOf(shown));
  const unusual = whole
    .split("\n")
    .flatMap((text, index) => (wordsOf(text).every((word) => known.has(word)) ? [] : { text, number: index + 1 }));
  const chosen = unusual.length > maxLines ? unusual.filter(({ text }) => failureWords.test(text)) : unusual;
  let room = limit;
  return chosen
    .slice(0, maxLines)
    .map(({ text, number }) => `${number}: ${firstChars(text, maxLineChars)}`)
    .filter((line) => {
      room -= line.length + 1;
      return room >= 0;
    });
}
