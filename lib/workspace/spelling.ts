/* Finds a file whose name was written another way. A name that exists as it is written always wins. */

import { basename, dirname, join } from "node:path";
import { readName } from "./patch/names.ts";
import { listFolder } from "./tree.ts";
import { displayPath, resolvePath, statName, type Workspace } from "./workspace.ts";

/**
 * One form for names that look the same, and so cannot be told apart in a listing: an accent as one code point or two,
 * the narrow space in a macOS screenshot's name, typographic quotes and dashes, invisible marks.
 */
export function visibleForm(name: string): string {
  if (!/\P{ASCII}/u.test(name)) return name;
  return name
    .normalize("NFC")
    .replace(/\p{Zs}/gu, " ")
    .replace(/[\u2018\u2019\u02bc]/g, "'")
    .replace(/[\u201c\u201d]/g, '"')
    .replace(/[\u2010-\u2014\u2212]/g, "-")
    .replace(/\p{Cf}|\ufe0f/gu, "");
}

/** One form for names that also differ in letter case, in the width of their letters, or in how many spaces they have. */
export function looseForm(name: string): string {
  return visibleForm(name).normalize("NFKC").toLowerCase().replace(/\s+/g, " ").trim();
}

/** The path with each missing name replaced by the only one in its folder that has the same form. */
function respell(path: string, forms: ((name: string) => string)[]): string {
  if (statName(path) || dirname(path) === path) return path;
  const [folder, name] = [respell(dirname(path), forms), basename(path)];
  if (statName(join(folder, name))) return join(folder, name);
  const { folders, files } = listFolder(folder);
  for (const form of forms) {
    const wanted = form(name);
    const [only, another] = [...folders, ...files].filter((entry) => form(basename(entry)) === wanted);
    if (only && !another) return only;
  }
  return join(folder, name);
}

/** What a path may be once the notation of the place that it was copied from is taken off. */
function unwrapped(written: string): string[] {
  const bytes = (text: string) => Buffer.from(text).toString("latin1");
  const percentDecoded = bytes(written.replace(/^file:\/\//, "")).replace(/%([\da-f]{2})/gi, (_all, code: string) =>
    String.fromCharCode(Number.parseInt(code, 16)),
  );
  return [
    // As git quotes it: "caf\303\251.txt".
    readName(bytes(written.startsWith('"') ? written : `"${written}"`)),
    Buffer.from(percentDecoded, "latin1").toString(),
    written.replaceAll("\\", "/"),
    written.replace(/^(['`])(.+)\1$/, "$2"),
    written.replace(/^@|(:\d+){1,2}$/g, ""),
  ].filter((path) => path !== "" && !path.includes("\0"));
}

/** For a path that must exist: the name of what was meant, or the path as written if nothing, or several things, fit. */
export function existingSpelling(workspace: Workspace, written: string): string {
  if (statName(resolvePath(workspace, written))) return written;
  for (const candidate of new Set([written, ...unwrapped(written)])) {
    const path = respell(resolvePath(workspace, candidate), [visibleForm, looseForm]);
    if (statName(path)) return displayPath(workspace, path);
  }
  return written;
}

/** For an absolute path that may be new. It becomes an existing name that looks the same, but not one in another letter case. */
export function withoutLookalike(path: string): string {
  return respell(path, [visibleForm]);
}
