/** Longer runs are hashes and encoded data, which nobody types. */
const maxWordLength = 80;

const asciiWord = /\w+/g;
const anyWord = /[\p{L}\p{M}\p{N}_]+/gu;
const hexadecimal = /^0x[\da-f]{1,16}$/i;
const nonAscii = /[\u0080-\uffff]/;

/** Scripts that put no spaces between words, and Korean, which joins particles to them. */
const unspaced = /([\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}]+)/u;
const wordPart = /\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})\p{N}*|\p{Lu}?[\p{Ll}\p{Lo}\p{Lm}\p{M}]+\p{N}*|\p{N}+/gu;
const asciiWordPart = /[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+/g;

export function wordsOf(text: string): string[] {
  return text.match(nonAscii.test(text) ? anyWord : asciiWord) ?? [];
}

/** Makes `parse`, `parses`, `parsed` and `parsing` one term. Both sides are cut alike, so it need not be a word. */
function stem(word: string): string {
  if (word.length < 4 || !"sdge".includes(word.charAt(word.length - 1))) return word;
  if (word.endsWith("ies") || word.endsWith("ied")) return `${word.slice(0, -3)}y`;
  const single = word.endsWith("s") && !word.endsWith("ss") && !word.endsWith("us") ? word.slice(0, -1) : word;
  const suffix = single.endsWith("ing") ? 3 : single.endsWith("ed") ? 2 : single.endsWith("e") ? 1 : 0;
  return single.length - suffix >= 3 ? single.slice(0, single.length - suffix) : single;
}

/** One term for a whole name, the same for `parse_config`, `parseConfig` and `ParseConfig`. */
export function wholeTerm(word: string): string {
  return stem(withoutAccents(word).replaceAll("_", "").toLowerCase());
}

function withoutAccents(word: string): string {
  return nonAscii.test(word)
    ? word
        .normalize("NFKD")
        .replace(/[\u0300-\u036f]/g, "")
        .normalize("NFC")
    : word;
}

/** Each character and each pair, which finds any word without knowing where words end. */
function pairsOf(run: string): string[] {
  const characters = [...run];
  return characters.concat(characters.slice(1).map((second, index) => characters[index] + second));
}

function spacedTerms(word: string, parts: RegExp): string[] {
  if (word.length > maxWordLength) return [];
  const terms = (word.match(parts) ?? []).map((part) => stem(part.toLowerCase()));
  // A longer name is told from others by its parts alone.
  if (terms.length === 2 || terms.length === 3) terms.push(wholeTerm(word));
  return terms;
}

/** The terms that one word is found by: its `camelCase` and `snake_case` parts, and the whole. */
export function termsOf(word: string): string[] {
  if (hexadecimal.test(word)) return [word.toLowerCase()];
  if (!nonAscii.test(word)) return spacedTerms(word, asciiWordPart);
  const runs = withoutAccents(word).split(unspaced);
  return runs.flatMap((run, index) => (index % 2 ? pairsOf(run) : spacedTerms(run, wordPart)));
}
