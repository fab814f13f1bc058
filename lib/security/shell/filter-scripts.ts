/** Proofs that a sed, awk or jq script opens no file and starts no program. Each accepts a subset of its language. */

const maxScriptLength = 4000;

/** A bracket expression with no delimiter inside, where versions of sed disagree, is the only kind accepted. */
const regexUpTo = (end: string) =>
  String.raw`(?:\\[^\n]|\[\^?(?:\[:\w+:\]|\\\\|\\[^\\\]\n${end}]|[^\\\[\]\n${end}])+\]|[^\\\[\n${end}])*`;
const address = String.raw`(?:\d+(?:~\d+)?|\$|[+~]\d+|/${regexUpTo("/")}/I?)`;
const substitutions = [..."/|#,:@!"].map(
  (end) => String.raw`s[${end}]${regexUpTo(end)}[${end}](?:\\[^\n]|[^\\\n${end}])*[${end}][gpiImM\d]*`,
);
const sedCommand = String.raw`[\s;]*(?:${address}(?:, *${address})? *)?(?:! *)?(?:\{|(?:[pdnNPDgGhHxlz=}]|[qQ]\d*|${substitutions.join("|")}) *(?=[;\n}]|$))`;

export function isPlainSed(script: string): boolean {
  return script.length <= maxScriptLength && /^[\s;]*$/.test(script.replace(new RegExp(sedCommand, "gy"), ""));
}

/** Whether a sed script only picks whole lines, as `10,20p` does. */
export function onlyPicksLines(script: string): boolean {
  return /^[\d\s,;$pdq]*$/.test(script);
}

export function isPlainAwk(script: string): boolean {
  if (/system|getline|ENVIRON|ARG[VC]|SYMTAB|PROCINFO|@|\\\n/.test(script)) return false;
  // Output is redirected only by a `>` or `|` that follows a print. Quotes are not trusted to hide one.
  const firstPrint = script.indexOf("print");
  return firstPrint === -1 || !/>(?!=)|\|/.test(script.slice(firstPrint).replaceAll("||", ""));
}

export function isPlainJq(script: string): boolean {
  return !/(?<![.\w])(env|import|include|modulemeta)\b|ENV/.test(script);
}
