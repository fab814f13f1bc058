import { distance } from "fastest-levenshtein";

const sortedLetters = (word: string): string => [...word].sort().join("");

/** Two swapped letters are the likeliest typo, although they are two edits. */
const swapCost = 0.9;

/** The candidate that a word is probably a typo of. */
export function nearest(
  word: string,
  candidates: Iterable<string>,
  maxTypos = word.length > 4 ? 2 : 1,
): string | undefined {
  const typed = word.toLowerCase();
  let best: string | undefined;
  let bestDistance = maxTypos + 1;
  for (const candidate of candidates) {
    const lower = candidate.toLowerCase();
    const edits = distance(typed, lower);
    const typos = edits === 2 && sortedLetters(typed) === sortedLetters(lower) ? swapCost : edits;
    if (typos < bestDistance) [best, bestDistance] = [candidate, typos];
  }
  return best;
}

/** " Did you mean …?", or nothing. */
export function didYouMean(word: string, candidates: Iterable<string>, prefix = ""): string {
  const match = nearest(word, candidates);
  return match ? ` Did you mean ${prefix}${match}?` : "";
}
