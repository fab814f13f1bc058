// Finds secrets in any text, such as source code, a log or the task. Nothing says that the text holds credentials, so
// a value counts only when it has a token's shape, or both looks generated and stands where a secret does.

import { isUtf8 } from "node:buffer";
import { contextLength, maxValueLength, quote } from "./literals.ts";
import { nameWords, secretsByName } from "./named-values.ts";
import { leadInWords, secretsByPosition } from "./positions.ts";
import type { SecretSpan } from "./replace.ts";
import { tokensByShape } from "./shapes.ts";

function plainSecrets(text: string): SecretSpan[] {
  return [...tokensByShape(text), ...secretsByName(text), ...secretsByPosition(text)];
}

const base64Field = new RegExp(String.raw`: ${quote}?([A-Za-z\d+/]{32,${maxValueLength}}={0,2})(?![\w+/=.-])`, "g");

/** A Kubernetes Secret keeps each value in base64, under a name such as `DATABASE_URL` that says nothing. */
function encodedSecrets(text: string): SecretSpan[] {
  return [...text.matchAll(base64Field)].flatMap(({ 0: whole, 1: value = "", index }): SecretSpan[] => {
    // A token's name has already told a secret from a handle, such as a page's.
    if (/token\W*$/i.test(text.slice(Math.max(0, index - 10), index))) return [];
    const bytes = Buffer.from(value, "base64");
    const end = index + whole.length;
    return isUtf8(bytes) && plainSecrets(bytes.toString()).length > 0 ? [[end - value.length, end]] : [];
  });
}

/** A step's result is redacted for the model, the events and the log in turn, with short labels in between. */
let lastSearch = { text: "", spans: [] as readonly SecretSpan[] };
const longText = 500;

/** Where a text holds secrets, by their shape, their name or their position. */
export function secretsInText(text: string): readonly SecretSpan[] {
  if (text === lastSearch.text) return lastSearch.spans;
  const spans = [...plainSecrets(text), ...encodedSecrets(text)];
  if (text.length >= longText) lastSearch = { text, spans };
  return spans;
}

const announcesSecret = new RegExp(`${nameWords}|value|${leadInWords}`, "i");
const base64InProgress = /: ["']?[A-Za-z\d+/]+$/;
const tokenInProgress = /[a-z\d][_.-]|[A-Z]{2}|eyJ|dapi|:\/\//;

/** Where the last word of a growing text starts, if the next chunk could make a secret of it. Else the text's length. */
export function unfinishedSecretAt(text: string): number {
  let start = text.length;
  while (start > 0 && text.length - start < maxValueLength && !/\s/.test(text.charAt(start - 1))) start--;
  const recent = text.slice(Math.max(0, start - contextLength));
  const word = text.slice(start);
  // Only a value in quotes or in an element can have its name on an earlier line.
  const context = /["'`>]/.test(word) ? recent : recent.slice(recent.lastIndexOf("\n") + 1);
  const mayBeSecret = announcesSecret.test(context) || tokenInProgress.test(word) || base64InProgress.test(context);
  return mayBeSecret ? start : text.length;
}
