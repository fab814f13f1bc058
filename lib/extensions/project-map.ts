import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { modelReadRefusal } from "../security/paths.ts";
import { decodeText } from "../support/files.ts";
import { countLines } from "../support/text.ts";
import { definitionsIn, isSourceFile } from "../workspace/definitions.ts";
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

/** Those that start in the first column. */
function topLevelDefinitions(path: string, text: string): Definition[] {
  let [line, counted] = [1, 0];
  return definitionsIn(path, text).flatMap(({ name, at }) => {
    line += countLines(text.slice(counted, at));
    counted = at;
    const [opening = ""] = text.slice(at, at + maxLineLength + 1).split(/\r?\n/, 1);
    const isListed = /^\S/.test(opening) && opening.length <= maxLineLength;
    return isListed ? { name, line, signature: opening.replace(/ ?\{$/, "") } : [];
  });
}

/** The project's files, as search sees them, each with its top-level definitions. */
export async function mapProject(place: Project, signal?: AbortSignal): Promise<MappedFile[]> {
  const { workspace } = place;
  const files: MappedFile[] = [];
  for (const path of await listFiles(place, { signal })) {
    const real = isSourceFile(path) && realPath(join(workspace.cwd, path));
    const stats = real ? statSync(real, { throwIfNoEntry: false }) : undefined;
    const readable = real && stats?.isFile() && stats.size <= maxFileBytes && !modelReadRefusal(place, real);
    files.push({ path, definitions: readable ? topLevelDefinitions(path, decodeText(readFileSync(real))) : [] });
    // A large project takes seconds, in which the host must stay responsive.
    if (files.length % 200 === 0) await new Promise(setImmediate);
    signal?.throwIfAborted();
  }
  return files;
}
