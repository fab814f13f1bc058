import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, relative } from "node:path";
import { absolutePath } from "../support/files.ts";
import { findMentions } from "./mentions.ts";
import { type Document, foldersDownTo, type Source, type Sources } from "./source.ts";

/** Each inner list is the spellings of one file. The first that exists is used. */
const ownNames = [
  ["CADET.md", "cadet.md", "Cadet.md"],
  ["AGENTS.override.md", "AGENTS.md", "agents.md", "Agents.md", "AGENTS.MD"],
];
const claudeNames = [["CLAUDE.md", "claude.md", "Claude.md", "CLAUDE.MD"], [".claude/CLAUDE.md"], ["CLAUDE.local.md"]];

const maxImportDepth = 5;

function present(folder: string, files: string[][]): string[] {
  return files.flatMap((names) => names.map((name) => join(folder, name)).find(existsSync) ?? []);
}

/** The files that count now, and no longer would once the folder has a CADET.md. */
export function displacedByOwn(folder: string): string[] {
  return present(folder, ownNames).length > 0 ? [] : present(folder, claudeNames);
}

function filesIn(folder: string): string[] {
  const own = present(folder, ownNames);
  return own.length > 0 ? own : present(folder, claudeNames);
}

/** A file, then the files that it imports with `@path`. `seen` keeps any file from being given twice. */
function withImports(source: Source, path: string, seen: Set<string>, depth = 0): Document[] {
  const document = source.read(path);
  if (!document?.text.trim() || seen.has(document.path)) return [];
  seen.add(document.path);
  const imports = (depth < maxImportDepth ? findMentions(document.text) : []).flatMap(
    (spellings) =>
      spellings
        .map((name) => absolutePath(dirname(document.path), name))
        .find((file) => existsSync(file) && statSync(file).isFile()) ?? [],
  );
  return [document, ...imports.flatMap((file) => withImports(source, file, seen, depth + 1))];
}

/** Claude Code's files that the folder's own have displaced, unless they only repeat or point to those. */
function noteDisplaced(source: Source, folder: string, used: Document[], seen: Set<string>): void {
  for (const path of present(folder, claudeNames)) {
    const document = seen.has(path) ? undefined : source.read(path);
    if (!document || used.some(({ text }) => text.trim() === document.text.trim())) continue;
    const pointsElsewhere = !/^(?!#|.*(AGENTS|CADET)\.md).*\S/im.test(document.text);
    const winner = basename(used[0]?.path ?? "");
    if (!pointsElsewhere)
      source.unsupported(path, [
        `this file, since ${winner} comes first (to use both, write @${relative(folder, path)} in it)`,
      ]);
  }
}

export function instructionsIn(source: Source, folder: string, seen: Set<string>): Document[] {
  const documents = filesIn(folder).flatMap((path) => withImports(source, path, seen));
  if (documents.length > 0) noteDisplaced(source, folder, documents, seen);
  return documents;
}

/** The user's own instructions, then the project's from its root down to the starting folder. */
export function startingInstructions({ workspace, user, project }: Sources, seen: Set<string>): Document[] {
  const { home, root, cwd } = workspace;
  const personal = [home, homedir()].find((folder) => filesIn(folder).length > 0);
  return [
    ...(personal ? instructionsIn(user, personal, seen) : []),
    ...foldersDownTo(root, cwd).flatMap((folder) => instructionsIn(project, folder, seen)),
  ];
}
