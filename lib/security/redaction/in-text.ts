// Finds secrets in any text, such as source code, a log or the task. Nothing says that the text holds credentials, so
// a value counts only when it has a token's shape, or both looks generated and stands beside a secret's name.

import { looksGenerated } from "../../support/generated.ts";
import { inSnakeCase, isCertainSecretName, isSecretName } from "./names.ts";
import type { SecretSpan } from "./replace.ts";
import { tokensByShape } from "./shapes.ts";

const maxValueLength = 4000;

/** How much text before a value can decide that it is a secret. */
export const contextLength = 300;

/** Quotes may be escaped, since the text may be JSON. */
const quote = String.raw`(?:\\*["'\x60])`;
const space = String.raw`[ \t]{0,80}`;

const separators = [
  String.raw`${quote}?\]?${space}(?:: ?(?:str|string|&str) ?=|=>|[:?]=|:-|[=:])${space}`, // Assignments and maps
  `${quote}, ?(?=${quote})`, // setdefault("NAME", "value"), and lists of arguments
  String.raw`${quote}?,?(?:\s|\\[nr]){1,80}(?:\d+(?:\t|\\t) *)?${quote}?value${quote}?: ?`, // Kubernetes
  ">", // XML
  " (?:is )?", // Options, Dockerfiles and sentences
];

/** The search is for the word that ends a secret's name, which is far quicker than a search for every name. */
const namedValue = new RegExp(
  String.raw`((?:secret|token|pass|pwd|key|credential|auth)[\w.-]{0,40})(?:${separators.join("|")})` +
    String.raw`(${quote})?(?:(?:Bearer|Basic|Token) )?([\w!#$%&*+/=?@^~.:()-]{8,${maxValueLength}})`,
  "gi",
);

/**
 * A password generator may use any punctuation, which in code would end the value. So such a password must fill its
 * quotes, or the rest of a line that sets an environment variable.
 */
const anyCharacters = String.raw`([^\s"'\x60\\]{12,64})`;
const inQuotes = `${quote}?${space}(?:=>|[=:])${space}${quote}${anyCharacters}(?=${quote})`;
const toLineEnd = String.raw`(?:=|: )${anyCharacters}(?=${quote}?(?:[\r\n]|\\+[rn]| +#|$))`;
const passwordName = "PASS(?:WORD|WD|PHRASE)?|SECRET";
const quotedPassword = new RegExp(`(${passwordName})${inQuotes}`, "gi");
const variablePassword = new RegExp(`(${passwordName})${toLineEnd}`, "g");

const passwordInAddress = /:\/\/([\w.%+-]{0,200})(?::([^\s/@"'`\\<>{}]{8,200}))?@\w/g;

/** Values under such names are handles, digests and public halves, which a model needs to see. */
const handleName = new RegExp(
  [
    "(page|next|continuation|starting|sync|cancel|csrf|xsrf|idempotency|client|request|lock|change|public_key)_token",
    "(^|_)(hash|digest|sha\\d*|ids?|arn|address|time|date|at|version)$",
    "(cache|sort|partition|primary|foreign|object|row|index|lookup|idempotency|storage|host|site|gpg|pgp)_key$",
    "bypass|passed|hashed|author(?!iz)",
  ].join("|"),
);

/** `MAILGUN_KEY` is less sure than `DB_PASSWORD`, so its value must be as long as an API's key. */
const minKeyLength = 20;

function namesASecret(name: string, value: string): boolean {
  const words = inSnakeCase(name);
  if (!isSecretName(name) || handleName.test(words)) return false;
  return isCertainSecretName(name) || (/[a-z]_key$/.test(words) && value.length >= minKeyLength);
}

const reference = /^\$\(?[A-Z_\d]+\)?$|^~?\.{0,2}\/[a-z_.-]{2,}\d?(\/|$)|:\/\/|^arn:|:secret:|^sha\d+[:-]|\*{4}/;
const expression = /\(|&&|^=|^[$&*@:!]*[A-Za-z_]\w*(::|\??\.([a-z_]+\b|[A-Za-z][a-z]{3}))|^0x[\da-fA-F]{1,16}[uUlL]*$/;
/** `SSL_CT_V1_SCT2` and `crypto_x25519_b64` are code, though their pieces are odd. */
const snakeCaseName = /^[&*_]*(([A-Z\d]{1,10}_+)+[A-Z\d]{0,10}|([a-z\d]{1,10}_+)+[a-z\d]{0,10})$/;

function isGeneratedLiteral(value: string, isQuoted: boolean): boolean {
  if (!looksGenerated(value) || reference.test(value) || snakeCaseName.test(value)) return false;
  return isQuoted || !expression.test(value);
}

function nameEndingAt(text: string, end: number): string {
  let start = end;
  while (start > 0 && end - start < 100 && /[\w.-]/.test(text.charAt(start - 1))) start--;
  return text.slice(start, end);
}

/** Outside quotes, a value ends before the punctuation of a sentence, and before the next field of a query. */
const unquoted = (value: string): string => value.replace(/&\w+=.*|[.:)]{1,5}$/, "");

function namedSecrets(text: string): SecretSpan[] {
  const found: SecretSpan[] = [];
  namedValue.lastIndex = 0;
  for (let match = namedValue.exec(text); match; match = namedValue.exec(text)) {
    const [, endOfName = "", opening, written = ""] = match;
    const value = opening ? written : unquoted(written);
    const name = nameEndingAt(text, match.index + endOfName.length);
    const start = namedValue.lastIndex - written.length;
    if (isGeneratedLiteral(value, opening !== undefined) && namesASecret(name, value)) {
      found.push([start, start + value.length]);
    }
    // What was taken for a value may hold the next name, as in `--auth --token=…`.
    namedValue.lastIndex = Math.max(start, namedValue.lastIndex - contextLength, found.at(-1)?.[1] ?? 0);
  }
  return found;
}

const templateOrPattern = /^\$[{(].*[})]$|\{\{.*\}\}|\$\{\w+[:}]|\{[a-z_]{3,}\}|%\(\w+\)s|a-z|A-Z|0-9/;

function isPunctuatedPassword(value: string): boolean {
  const isMixed = /[a-z]/.test(value) && /[A-Z]/.test(value) && /[^\w./-]/.test(value);
  if (!isMixed || templateOrPattern.test(value) || reference.test(value)) return false;
  // Brackets and dots would part a name's words. As `(` they join the characters, and are no evidence themselves.
  return looksGenerated(value.replace(/[^A-Za-z\d!#$%&*+?@^~]/g, "("));
}

function punctuatedPasswords(text: string): SecretSpan[] {
  const matches = [...text.matchAll(quotedPassword), ...text.matchAll(variablePassword)];
  return matches.flatMap(({ 0: whole, 1: endOfName = "", 2: value = "", index }): SecretSpan[] => {
    if (!isPunctuatedPassword(value) || !namesASecret(nameEndingAt(text, index + endOfName.length), value)) return [];
    const end = index + whole.length;
    // A comma or a semicolon at the end of a line is the code's.
    const trailing = /[,;]$/.test(value) && !/["'`]/.test(text.slice(end, end + 2)) ? 1 : 0;
    return [[end - value.length, end - trailing]];
  });
}

function addressSecrets(text: string): SecretSpan[] {
  if (!text.includes("@")) return [];
  return [...text.matchAll(passwordInAddress)].flatMap(
    ({ 0: whole, 1: user = "", 2: password, index }): SecretSpan[] => {
      const value = password ?? (user.length >= minKeyLength ? user : "");
      const end = index + whole.lastIndexOf("@");
      return isGeneratedLiteral(value, true) ? [[end - value.length, end]] : [];
    },
  );
}

/** A step's result is redacted for the model, the events and the log in turn, with short labels in between. */
let lastSearch = { text: "", spans: [] as readonly SecretSpan[] };
const longText = 500;

/** Where a text holds secrets, by their shape or their name. */
export function secretsInText(text: string): readonly SecretSpan[] {
  if (text === lastSearch.text) return lastSearch.spans;
  const spans = [...tokensByShape(text), ...namedSecrets(text), ...punctuatedPasswords(text), ...addressSecrets(text)];
  if (text.length >= longText) lastSearch = { text, spans };
  return spans;
}

const secretInProgress = /(secret|token|pass|pwd|key|credential|auth|value)[^\n]*$|:\/\/\S*$/i;
const tokenInProgress = /[a-z\d][_.-]|[A-Z]{2}|eyJ|dapi/;

/** Where the last word of a growing text starts, if the next chunk could make a secret of it. Else the text's length. */
export function unfinishedSecretAt(text: string): number {
  let start = text.length;
  while (start > 0 && text.length - start < maxValueLength && !/\s/.test(text.charAt(start - 1))) start--;
  const recent = text.slice(Math.max(0, start - contextLength));
  const lastLine = recent.slice(recent.lastIndexOf("\n") + 1);
  return secretInProgress.test(lastLine) || tokenInProgress.test(text.slice(start)) ? start : text.length;
}
