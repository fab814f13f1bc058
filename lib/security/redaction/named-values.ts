// Finds generated values that follow a secret's name, in any text.

import {
  contextLength,
  isGeneratedLiteral,
  isGeneratedString,
  isGeneratedToken,
  isPunctuatedPassword,
  maxPasswordLength,
  maxValueLength,
  minKeyLength,
  passwordCharacter,
  quote,
  valueCharacter,
} from "./literals.ts";
import { endsAsSecretName, inSnakeCase, isLikelySecretName, isSecretName } from "./names.ts";
import type { SecretSpan } from "./replace.ts";

/** The search is for the word that ends a secret's name, which is far quicker than a search for every name. */
export const nameWords = "secret|token|pass|pwd|key|credential|auth";
const endOfName = new RegExp(String.raw`(?:${nameWords})[\w.-]{0,40}(?![\w.-])`, "gi");

/** Values under such names are handles, digests, markers and public halves, which a model needs to see. */
const handleName = new RegExp(
  [
    "(page|next|continuation|starting|sync|cancel|csrf|xsrf|idempotency|client|request|lock|change|public_key)_token",
    "(^|_)(hash|digest|sha\\d*|ids?|arn|address|alg|enc|time|date|at|version)$",
    "(cache|sort|partition|primary|foreign|object|row|index|lookup|idempotency|storage|host|site|gpg|pgp)_key$",
    "(^|_)(redacted|placeholder|sentinel|blank)(_|$)",
    "skiptoken|bypass|passed|hashed|author(?!iz)",
  ].join("|"),
);

/** An Ethereum token is known by its public address. */
const contractAddress = /^0x[\da-f]{40}$/i;

/** `MAILGUN_KEY` is less sure than `DB_PASSWORD`, so its value must be longer. */
function namesASecret(name: string, value: string, isSure = isLikelySecretName): boolean {
  const words = inSnakeCase(name);
  if (!isSecretName(name) || handleName.test(words) || contractAddress.test(value)) return false;
  return isSure(name) || (/[a-z]_key$/.test(words) && value.length >= minKeyLength);
}

function nameEndingAt(text: string, end: number): string {
  let start = end;
  while (start > 0 && end - start < 100 && /[\w.-]/.test(text.charAt(start - 1))) start--;
  return text.slice(start, end);
}

/** Applies a sticky pattern at one place. */
function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

const shortIds = /^[\da-f]{7,16}(\.{2,3}[\da-f]+)?$/;

/**
 * Tools list the short id of a commit or a container after its name, which may well end in `auth` or `token`. So a space
 * alone joins such a value only to an option or a declared name.
 */
function isListedId(text: string, nameEnd: number, [start, end]: SecretSpan): boolean {
  if (!shortIds.test(text.slice(start, end)) || /\S/.test(text.slice(nameEnd, start))) return false;
  return !/((^|\s)-|\b(ENV|ARG|setenv)\s+)[\w.-]+$/.test(text.slice(Math.max(0, nameEnd - 100), nameEnd));
}

const space = String.raw`[ \t]{0,80}`;

const separators = [
  String.raw`${quote}?\]?${space}(?:=>|[:?]=|:-|[=:])${space}`, // Assignments and maps
  `${quote}, ?(?=${quote})`, // setdefault("NAME", "value"), and lists of arguments
  String.raw`${quote}?,?(?:\s|\\[nr]){1,80}(?:\d+(?:\t|\\t) *)?${quote}?value${quote}?: ?`, // Kubernetes
  ">", // XML
  " (?:is )?", // Options, Dockerfiles and sentences
];

const adjacentValue = new RegExp(
  `(?:${separators.join("|")})(${quote})?(?:(?:Bearer|Basic|Token) )?(${valueCharacter}{8,${maxValueLength}})`,
  "iy",
);

/** Outside quotes, a value ends before the punctuation of a sentence, and before the next field of a query. */
const unquoted = (value: string): string => value.replace(/&\w+=.*|[.:)]{1,5}$/, "");

/** A value right after its name, with or without quotes. */
function adjacentSecret(text: string, nameEnd: number, match: RegExpExecArray): SecretSpan | undefined {
  const [whole, opening, written = ""] = match;
  const value = opening ? written : unquoted(written);
  if (!isGeneratedLiteral(value, opening !== undefined) || !namesASecret(nameEndingAt(text, nameEnd), value)) return;
  const start = nameEnd + whole.length - written.length;
  const span: SecretSpan = [start, start + value.length];
  return isListedId(text, nameEnd, span) ? undefined : span;
}

/** White space, which may be escaped, with the line numbers of `read` and the signs of a diff. */
const gap = String.raw`(?:\s|\\{1,4}[nrt]|\d{1,7}(?=\t|\\{1,4}t)|(?<=\n|\\n)[+-]){0,80}`;

/** What can stand between a name and its value. Any other word, a comma or a statement's end starts something else. */
const syntax = [
  String.raw`[=:|(){<>/&@\]]|\?[?:=]|\[\d*\]`, // Operators, brackets and tags
  String.raw`(?:string|str|bytes|none|value|default|key(?=>)|or|[bru](?=${quote}))\b|optional\[`, // Types and keywords
  String.raw`(?<=[=:|?] ?)[a-z_][\w.]{0,60}(?=\(| ?\|\|| ?\?\?| or )`, // A call around the value, or what it is a fallback for
  String.raw`(?<=\()${quote}[\w.@-]{0,60}${quote}[,)]`, // A first argument, such as a user or a variable's name
  String.raw`(?<=" \{${gap})(?:type|description|sensitive)\b[^{}]{0,200}?default`, // A Terraform variable's other fields
];

/** A quote right after the name closes it. Only syntax can carry a name over to the next line. */
const stretch = String.raw`(?:${quote}|(?!${quote}))(?:(?:${gap}(?:${syntax.join("|")})){1,10}?${gap}|(?:[ \t]|\\{1,4}t){0,80})`;

/** Code that lies between two strings starts with a sign such as `,`. A string that a colon follows is a map's key. */
const quotedValue = String.raw`${quote}(?![,;)\]}+])(${passwordCharacter}{8,${maxValueLength}})(?=${quote}(?!:))`;
const elementValue = String.raw`>([^\s"'\\<>]{8,${maxValueLength}})(?=</)`;

const distantValue = new RegExp(`${stretch}(?:${quotedValue}|${elementValue})`, "iy");

/** Calls whose result is their argument in another form, such as `SecretStr` or `Buffer.from`. */
const wrapper = /(str|string|from|some|bytes|[de][en]code|secret)$/i;

/** `setPassword("…")` is given a secret, and so is `basicAuth("me", "…")`. `parseToken("…")` and `token = find("…")` are given any text. */
function takesAnyText(name: string, syntaxAfter: string): boolean {
  if (/^\([^,]*$/.test(syntaxAfter)) return !/(^|\.)(set|with)[^.]*$/i.test(name);
  const [, called] = /(\w+)\(\W*$/.exec(syntaxAfter) ?? [];
  return called !== undefined && !wrapper.test(called);
}

/** A quoted value that a short stretch of syntax parts from its name, as in `env.TOKEN || "…"`. */
function distantSecret(text: string, nameEnd: number): SecretSpan | undefined {
  const match = matchAt(distantValue, text, nameEnd);
  if (!match) return;
  const [whole, quoted, element = ""] = match;
  const value = quoted ?? element;
  const name = nameEndingAt(text, nameEnd);
  // Unlike a password, a token holds no odd punctuation.
  const isGenerated = /token$/i.test(name) ? isGeneratedToken(value) : isGeneratedString(value);
  if (!isGenerated || !namesASecret(name, value, endsAsSecretName)) return;
  const end = nameEnd + whole.length;
  return takesAnyText(name, whole.slice(0, -value.length)) ? undefined : [end - value.length, end];
}

/** A password with any punctuation must fill its quotes, or the rest of a line that sets an environment variable. */
const anyCharacters = `(${passwordCharacter}{12,${maxPasswordLength}})`;
const inQuotes = `${quote}?${space}(?:=>|[=:])${space}${quote}${anyCharacters}(?=${quote})`;
const toLineEnd = String.raw`(?:=|: )${anyCharacters}(?=${quote}?(?:[\r\n]|\\+[rn]| +#|$))`;
const quotedPassword = new RegExp(inQuotes, "y");
const variablePassword = new RegExp(toLineEnd, "y");

function punctuatedPassword(text: string, nameEnd: number, ending: string): SecretSpan | undefined {
  if (!/(pass(word|wd|phrase)?|secret)$/i.test(ending)) return;
  const isVariable = /[A-Z]{4}$/.test(ending);
  const match = matchAt(quotedPassword, text, nameEnd) ?? (isVariable && matchAt(variablePassword, text, nameEnd));
  if (!match) return;
  const [whole, value = ""] = match;
  if (!isPunctuatedPassword(value) || !namesASecret(nameEndingAt(text, nameEnd), value)) return;
  const end = nameEnd + whole.length;
  // A comma or a semicolon at the end of a line is the code's.
  const trailing = /[,;]$/.test(value) && !/["'`]/.test(text.slice(end, end + 2)) ? 1 : 0;
  return [end - value.length, end - trailing];
}

export function secretsByName(text: string): SecretSpan[] {
  const found: SecretSpan[] = [];
  endOfName.lastIndex = 0;
  for (let name = endOfName.exec(text); name; name = endOfName.exec(text)) {
    const nameEnd = endOfName.lastIndex;
    const adjacent = matchAt(adjacentValue, text, nameEnd);
    const spans = [
      (adjacent && adjacentSecret(text, nameEnd, adjacent)) ?? distantSecret(text, nameEnd),
      punctuatedPassword(text, nameEnd, name[0]),
    ];
    for (const span of spans) if (span) found.push(span);
    // What was taken for a value may hold the next name, as in `--auth --token=…`. To stay linear, only its end is read again.
    const valueEnd = nameEnd + (adjacent?.[0].length ?? 0);
    endOfName.lastIndex = Math.max(nameEnd, valueEnd - contextLength, found.at(-1)?.[1] ?? 0);
  }
  return found;
}
