import { readFileSync, statSync } from "node:fs";
import { extname, join } from "node:path";
import { modelReadRefusal } from "../security/paths.ts";
import { decodeText } from "../support/files.ts";
import { listFiles } from "../workspace/search/scope.ts";
import type { Project } from "../workspace/text-file.ts";
import { realPath } from "../workspace/workspace.ts";

export interface Definition {
  name: string;
  /** From 1. */
  line: number;
  /** The line that opens it. */
  signature: string;
}

export interface MappedFile {
  path: string;
  definitions: Definition[];
}

const maxFileBytes = 1024 * 1024;
const maxLineLength = 400;

const keyword = (modifiers: string, kinds: string) =>
  new RegExp(`^(?:(?:${modifiers}) )*(?:${kinds})[ *]+([\\p{L}_$][\\p{L}\\p{N}_$]*)`, "u");

/** Top-level definitions start in the first column, so one pattern a language finds them without a parser. */
const languages: [RegExp, RegExp][] = [
  [
    /^\.[cm]?[jt]sx?$/,
    keyword(
      "export|default|declare|abstract|async",
      "function|class|interface|type|const enum|enum|namespace|const|let|var",
    ),
  ],
  [/^\.(pyi?|rb)$/, keyword("async", "def|class|module")],
  [/^\.go$/, /^(?:func(?: \([^)]*\))?|type|const|var) (\w+)/],
  [
    /^\.rs$/,
    keyword(
      'pub(?:\\(\\w+\\))?|async|unsafe|const|extern "C"',
      "fn|struct|enum|trait|type|mod|union|const|static|macro_rules!",
    ),
  ],
  [
    /^\.(java|kts?|cs|scala|swift|php|dart)$/,
    keyword(
      "public|private|internal|protected|abstract|final|sealed|static|partial|open|data|case|enum|suspend",
      "class|interface|enum|record|struct|object|trait|protocol|fun|func|function",
    ),
  ],
  [
    /^\.([ch](pp|xx|c|h)?)$/,
    /^(?:(?:typedef )?(?:struct|class|union|enum) (\w+)[^;(=]*$|(?:[\w:<>,]+[ *&]+)+([\w:~]+)\([^;]*$)/,
  ],
  [/^\.(ba)?sh$/, /^(?:function ([\w-]+)|([\w-]+) ?\(\))/],
];

function definitionsOf(text: string, pattern: RegExp): Definition[] {
  return text.split(/\r?\n/).flatMap((line, index) => {
    const name = line.length <= maxLineLength && pattern.exec(line)?.slice(1).find(Boolean);
    return name ? { name, line: index + 1, signature: line.replace(/ ?\{$/, "") } : [];
  });
}

/** The project's files, as search sees them, each with its top-level definitions. */
export async function mapProject(place: Project, signal?: AbortSignal): Promise<MappedFile[]> {
  const { workspace } = place;
  const files: MappedFile[] = [];
  for (const path of await listFiles(place, { signal })) {
    const pattern = languages.find(([extension]) => extension.test(extname(path)))?.[1];
    const real = pattern && realPath(join(workspace.cwd, path));
    const stats = real ? statSync(real, { throwIfNoEntry: false }) : undefined;
    const readable = real && stats?.isFile() && stats.size <= maxFileBytes && !modelReadRefusal(place, real);
    files.push({ path, definitions: readable ? definitionsOf(decodeText(readFileSync(real)), pattern) : [] });
    // A large project takes seconds, in which the host must stay responsive.
    if (files.length % 200 === 0) await new Promise(setImmediate);
    signal?.throwIfAborted();
  }
  return files;
}
