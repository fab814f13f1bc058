import { distance } from "fastest-levenshtein";

const sortedLetters = (word: string): string => [...word].sort().join("");

/** The candidate that a word is probably a typo of. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  const typed = word.toLowerCase();
  let best: string | undefined;
  let bestDistance = typed.length > 4 ? 3 : 2;
  for (const candidate of candidates) {
    const lower = candidate.toLowerCase();
    const edits = distance(typed, lower);
    // Two swapped letters count as one typo, although they are two edits.
    const typos = edits === 2 && sortedLetters(typed) === sortedLetters(lower) ? 1 : edits;
    if (typos < bestDistance) [best, bestDistance] = [candidate, typos];
  }
  return best;
}

/** " Did you mean …?", or nothing. */
export function didYouMean(word: string, candidates: Iterable<string>, prefix = ""): string {
  const match = nearest(word, candidates);
  return match ? ` Did you mean ${prefix}${match}?` : "";
}
