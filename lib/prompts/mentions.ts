/** Matches code first, so that a decorator or a package name in it is passed over. */
const codeOrMention =
  /```[\s\S]*?(?:```|$)|`[^`\n]*`|(?<=(?:^|[\s([>])[*_~]{0,3})@(?:"([^"\n]{1,1000})"([:#]L?\d[\dL-]*)?|((?:\\ |[^\s`"]){1,1000}))/g;

/**
 * Each `@path` in a text, as the spellings that it may stand for: as typed, then without the punctuation of the
 * sentence around it, then without Markdown's emphasis, link or anchor. A path with spaces is written `@"a b"` or `@a\ b`.
 */
export function findMentions(text: string): string[][] {
  if (!text.includes("@")) return [];
  const found = new Map<string, string[]>();
  for (const [, name, lines = "", bare] of text.matchAll(codeOrMention)) {
    const quoted = name && name + lines;
    const typed = quoted ?? bare?.replaceAll("\\ ", " ");
    if (!typed) continue;
    const trimmed = quoted ?? typed.replace(/(?:'s)?[.,;:!?)\]']{0,5}$/, "");
    const unmarked = quoted ?? typed.replace(/(?:\]\(|#|\*).*/, "").replace(/[_~.,;:!?)\]']{0,8}$/, "");
    found.set(typed, [...new Set([typed, trimmed, unmarked])].filter(Boolean));
  }
  return [...found.values()];
}
