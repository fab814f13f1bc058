// Finds generated values that have no name, where only a secret goes: in an address, a cookie or a password option.

import { isGeneratedLiteral, isGeneratedString, minKeyLength, quote } from "./literals.ts";
import type { SecretSpan } from "./replace.ts";

const passwordInAddress = /:\/\/([\w.%+-]{0,200})(?::([^\s/@"'`\\<>{}]{8,200}))?@\w/g;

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

const otherArguments = String.raw`(?: [^\n|;]{0,200}?)?`;

/** A word to search for, and what leads from it to the secret. */
const leadIns: [word: string, rest: string][] = [
  ["mysql", String.raw`\w{0,10}${otherArguments} -p`],
  ["mariadb", String.raw`[\w-]{0,10}${otherArguments} -p`],
  ["curl", String.raw`${otherArguments} (?:-[a-zA-Z]{0,5}u|--user)[ =]?${quote}?[\w.@$-]{0,100}:`],
  ["sshpass", " -p ?"],
  ["redis-cli", `${otherArguments} -a `],
  ["docker login", `${otherArguments} -p `],
  ["https://", String.raw`[^\s"'?]{1,200}\?(?:[^\s"']{1,200}?&)?(?:key|sig)=`],
  ["Cookie: ", String.raw`[^\n]{0,200}?(?:sess|SESS|sid)\w{0,10}=`],
  ["IDENTIFIED", String.raw` (?:WITH \w{1,40} )?BY `],
  ["identified", String.raw` (?:with \w{1,40} )?by (?=${quote})`],
];

export const leadInWords = leadIns.map(([word]) => word).join("|");

/** Each is compiled only once a text has its word. */
const patterns = new Map<string, RegExp>();

/** Without quotes, the shell's operators end an argument. */
const argument = String.raw`(?:${quote}([^\s"'\x60\\]{8,200})(?=${quote})|([^\s"'\x60\\;&|<>()]{8,200}))`;

function argumentSecrets(text: string): SecretSpan[] {
  return leadIns.flatMap(([word, rest]) => {
    if (!text.includes(word)) return [];
    const pattern = patterns.getOrInsertComputed(word, () => new RegExp(word + rest + argument, "g"));
    return [...text.matchAll(pattern)].flatMap(({ 0: whole, 1: quoted, 2: bare = "", index }): SecretSpan[] => {
      const value = quoted ?? bare;
      const end = index + whole.length;
      return isGeneratedString(value) ? [[end - value.length, end]] : [];
    });
  });
}

export function secretsByPosition(text: string): SecretSpan[] {
  return [...addressSecrets(text), ...argumentSecrets(text)];
}
