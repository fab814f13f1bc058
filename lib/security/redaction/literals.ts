// How a value is written in code, configuration and commands, and whether one is a generated secret.

import { looksGenerated } from "../../support/generated.ts";

export const maxValueLength = 4000;

export const maxPasswordLength = 64;

/** How much text before a value can decide that it is a secret. */
export const contextLength = 300;

/** As long as an API's key, for a value whose name leaves some doubt. */
export const minKeyLength = 20;

/** Quotes may be escaped, since the text may be JSON. */
export const quote = String.raw`(?:\\*["'\x60])`;

/** The characters of a value that can stand without quotes. */
export const valueCharacter = String.raw`[\w!#$%&*+/=?@^~.:()-]`;

/** A password generator may use any punctuation, which in code would end the value. */
export const passwordCharacter = String.raw`[^\s"'\x60\\]`;

const reference =
  /^\.\.?\/|^\$\(?[A-Z_\d]+\)?$|^~?\.{0,2}\/[a-z_.-]{2,}\d?(\/|$)|^\/.*\.[a-z]{3,4}$|:\/\/|^arn:|:secret:|^sha\d+[:-]|\*{4}/;
const version = /^[v^~=]{0,2}\d+\.\d+\.\d+([-+./]|$)/;
const expression =
  /\(|&&|\?\?|^=|^[$&*@:!]*[A-Za-z_]\w*(\$\d+)?(::|\??\.([a-z_]+\b|[A-Za-z][a-z]{2}([a-z]|[A-Z][a-z]{2})))|^0x[\da-fA-F]{1,16}[uUlL]*$/;
/** `SSL_CT_V1_SCT2` and `crypto_x25519_b64` are code, though their pieces are odd. */
const snakeCaseName = /^[&*_]*(([A-Z\d]{1,10}_+)+[A-Z\d]{0,10}|([a-z\d]{1,10}_+)+[a-z\d]{0,10})$/;

export function isGeneratedLiteral(value: string, isQuoted: boolean): boolean {
  if (!looksGenerated(value) || reference.test(value) || version.test(value) || snakeCaseName.test(value)) return false;
  return isQuoted || !expression.test(value);
}

const templateOrPattern = /^\$[{(].*[})]$|\{\{.*\}\}|\$\{\w+[:}]|\{[a-z_]{3,}\}|%\(\w+\)s|a-z|A-Z|0-9/;

export function isPunctuatedPassword(value: string): boolean {
  const isMixed = /[a-z]/.test(value) && /[A-Z]/.test(value) && /[^\w./-]/.test(value);
  if (!isMixed || templateOrPattern.test(value) || reference.test(value)) return false;
  // Brackets and dots would part a name's words. As `(` they join the characters, and are no evidence themselves.
  return looksGenerated(value.replace(/[^A-Za-z\d!#$%&*+?@^~]/g, "("));
}

const bareValue = new RegExp(`^${valueCharacter}+$`);

export const isGeneratedToken = (value: string): boolean => bareValue.test(value) && isGeneratedLiteral(value, true);

/** For a value whose two ends are certain, so that it may hold any punctuation. */
export const isGeneratedString = (value: string): boolean =>
  bareValue.test(value)
    ? isGeneratedLiteral(value, true)
    : value.length <= maxPasswordLength && isPunctuatedPassword(value);
