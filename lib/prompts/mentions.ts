import { cjkRanges } from "../support/text.ts";

const cjk = `[${cjkRanges}]`;
const code = /```[\s\S]*?(?:```|$)|`[^`\n]*`/.source;
/** After a word in these scripts, only the domain tells an e-mail address from a mention. */
const mailDomain = /[\w.-]+\.(?:com|org|net|edu|gov|io|cn|jp|kr|tw|hk)(?![\w/]|\.\w)/.source;
const start = String.raw`(?:(?<=(?:^|[\s([>])[*_~]{0,3})@|(?<=${cjk})@(?!${mailDomain}))`;
const quotedPath = /"([^"\n]{1,1000})"([:#]L?\d[\dL-]*)?/.source;
const barePath = String.raw`((?:\\ |(?!(?<=${cjk})@)[^\s\`"]){1,1000})`;
/** Matches code first, so that a decorator or a package name in it is passed over. */
const codeOrMention = new RegExp(`${code}|${start}(?:${quotedPath}|${barePath})`, "g");

/** Where a sentence without spaces may go on: after an extension, at its punctuation, or after a name in ASCII. */
const sentenceEnds = [
  new RegExp(`(?=${cjk})(?<=\\.[a-z][!-~]*).*`, "i"),
  /[—-…、。〈-〟！-／：-？～].*/,
  new RegExp(`(?<=[!-~])${cjk}+$`),
];

/** Longest first, since a file's name may be in those scripts too. */
function spellingsOf(typed: string): string[] {
  const spellings = [typed];
  let word = typed;
  for (const end of sentenceEnds) {
    word = word.replace(end, "");
    spellings.push(word);
  }
  const trimmed = word.replace(/(?:'s)?[.,;:!?)\]']{0,5}$/, "");
  const unmarked = word.replace(/(?:\]\(|#|\*).*/, "").replace(/[_~.,;:!?)\]']{0,8}$/, "");
  return [...new Set([...spellings, trimmed, unmarked])].filter(Boolean);
}

/**
 * Each `@path` in a text, as the spellings that it may stand for: as typed, then without the sentence or the
 * punctuation around it, then without Markdown's emphasis, link or anchor. A path with spaces is written `@"a b"` or `@a\ b`.
 */
export function findMentions(text: string): string[][] {
  if (!text.includes("@")) return [];
  const found = new Map<string, string[]>();
  for (const [, name, lines = "", bare] of text.matchAll(codeOrMention)) {
    const typed = name ? name + lines : bare?.replaceAll("\\ ", " ");
    if (typed) found.set(typed, name ? [typed] : spellingsOf(typed));
  }
  return [...found.values()];
}
