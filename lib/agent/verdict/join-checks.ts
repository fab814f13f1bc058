/** A line of its own ends a comment, and a space keeps two brackets from being read as arithmetic. */
const inSubshell = (line: string): string => (/^\s*\(|[#\n]/.test(line) ? `( ${line}\n)` : `(${line})`);

/** One shell line that succeeds if all of these do. */
export function joinChecks(lines: (string | undefined)[]): string | undefined {
  const distinct = [...new Set(lines.flatMap((line) => line || []))];
  return distinct.length > 1 ? distinct.map(inSubshell).join(" && ") : distinct[0];
}
