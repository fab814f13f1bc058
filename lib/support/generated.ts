// Tells a value that a machine generated from one that a person spelled, such as an identifier or a phrase.

/** Words, acronyms, numbers, stray letters and signs: `getHTTPToken2` is `get`, `HTTP`, `Token` and `2`. */
const piece = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|\b[!#$%&*+?@^~]{1,2}/g;

const shortWord = /^(a[nst]|b[ey]|d[bo]|go|i[dfnpst]|m[ey]|no|o[fknrs]|to|u[ip])$/i;

/** Words that are spelled with a number, which would otherwise count as three odd pieces. */
const numeronym = /(?<!\d)(i18n|l10n|a11y|k8s|n8n|e2e|b2[bc]|p2p)(?!\d)/gi;

/** What commonly follows each letter from a to z. Words in source code keep to these 98 times in 100, random text half the time. */
const followers = [
  "bcdfgiklmnprstuvwxy aeijlorsuy acehiklmoprstuy adegiloprstuy abcdefghilmnopqrstuvwxy aefilorstuy aeghilmnorsu",
  "adeilorstuy abcdefgklmnoprstvxz eou abeilns abcdefilopstuvy abceilmopstu acdefghiklmnoprstuvy abcdefgiklmnoprstuvwx",
  "acdehiloprstuy u abcdefgiklmnoprstuvwy acefghiklmnoprstuwy acdefhilmnoprstuwxy abcdefgilmnprst aeio aehilnors aceipt",
  "eilmnopst ae",
].flatMap((line) => line.split(" "));

function countRarePairs(letters: string): number {
  let count = 0;
  for (let at = 1; at < letters.length; at++) {
    if (!followers[letters.charCodeAt(at - 1) - 97]?.includes(letters.charAt(at))) count++;
  }
  return count;
}

/** How much a piece adds to the evidence that its run of characters is random. A word adds nothing. */
function oddity(text: string): number {
  if (text.length <= 2) return shortWord.test(text) ? 0 : 1;
  if (/^\d/.test(text)) return 1;
  return /^x+$/i.test(text) ? 0 : countRarePairs(text.toLowerCase());
}

/** Its few letters may well spell something. A short word that ends in a number, such as `facade12`, is none. */
const hexadecimal = /^(?=.*\d[a-f]|(?=.{16})[a-f]+\d)[\da-f]+$/i;

const minLength = 8;
const minRunLength = 6;
const minOddity = 4;
/** A long identifier may hold a few acronyms and numbers. Random text has an odd piece in every few characters. */
const minOddityPerCharacter = 0.2;

/** True of tokens, hashes and generated passwords. False of `sha256WithRSAEncryption` and `eu-west-1`. */
export function looksGenerated(value: string): boolean {
  if (value.length < minLength) return false;
  const start = value.slice(0, 400);
  if (hexadecimal.test(start)) return true;
  let [score, length, longestRun] = [0, 0, 0];
  for (const run of start.replace(numeronym, "_").match(/[A-Za-z\d!#$%&()*+?@^~]+/g) ?? []) {
    const pieces = run.match(piece) ?? [];
    // A lone number or abbreviation between separators is how people write versions, dates and names.
    // So is a capitalised word of any length, which may be in another language.
    const isSpelled = pieces.length === 1 && (run.length < 16 || /^[A-Z][a-z]/.test(run));
    const own = isSpelled ? 0 : pieces.reduce((sum, each) => sum + oddity(each), 0);
    if (own === 0) continue;
    score += own;
    length += run.length;
    longestRun = Math.max(longestRun, run.length);
  }
  return longestRun >= minRunLength && score >= minOddity && score / length >= minOddityPerCharacter;
}

/** A word, an identifier or a phrase, such as `bookshop`, `argon2` or `dev-only-key`, which source code may also use. */
export function isPlainWord(value: string): boolean {
  const isSpelled = /\d/.test(value)
    ? /^(?=.{0,16}$)([a-z]+\d{0,3}([_. -]|$))+$/i.test(value)
    : /^[a-z][a-z_.: -]{0,63}$/i.test(value);
  return isSpelled && !looksGenerated(value);
}

/** With no name to go by, a value must be long and plainly random, as a model's name or a host's is not. */
export function looksLikeToken(value: string): boolean {
  if (value.length < 16) return false;
  const isRandomRun = (run: string) => (run.match(/\d[A-Za-z]|[a-z][A-Z](?![a-z]{2})/g)?.length ?? 0) >= 3;
  return (value.match(/[A-Za-z\d]{8,}/g) ?? []).some(isRandomRun) && looksGenerated(value);
}

/** A quick test of an ASCII word's bytes that every word which `looksLikeToken` passes, and few identifiers do. */
export function mayBeToken(bytes: Uint8Array, start: number, end: number): boolean {
  if (end - start < 16) return false;
  let switches = 0;
  for (let at = start + 1; at < end && switches < 3; at++) {
    const previous = bytes[at - 1] as number;
    const byte = bytes[at] as number;
    if (byte === 95) switches = 0;
    // A letter after a digit, or a capital after a small letter.
    else if (byte >= 65 && (previous <= 57 || (previous >= 97 && byte <= 90))) switches++;
  }
  return switches === 3;
}
