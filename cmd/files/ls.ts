import { type } from "arktype";
import { respellPath } from "../../lib/actions/files.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import type { Context } from "../../lib/runtime/context.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { formatBytes, plural } from "../../lib/support/text.ts";
import { formatAge } from "../../lib/support/time.ts";
import { entryAt, type FolderEntry, listEntries, permissionsOf } from "../../lib/workspace/entries.ts";
import { foldersOf } from "../../lib/workspace/search/folders.ts";
import { globMatcher } from "../../lib/workspace/search/pattern.ts";
import { filesIn, openScope } from "../../lib/workspace/search/scope.ts";
import { displayPath, resolvePath } from "../../lib/workspace/workspace.ts";
import { boundedLines } from "../search/bounded.ts";

const input = type({
  "path?": "string",
  "all?": "boolean",
  "long?": "boolean",
  "recursive?": "boolean",
  "reverse?": "boolean",
  "size?": "boolean",
  "time?": "boolean",
  "dirs?": "boolean",
  "ignore?": "string[]",
  "max_depth?": "number.integer >= 1",
});

async function entriesOf(folder: string, options: typeof input.infer, context: Context): Promise<FolderEntry[]> {
  const { all, recursive, reverse, size, time, ignore = [] } = options;
  const depth = options.max_depth ?? (recursive ? Number.POSITIVE_INFINITY : 1);
  const searched = new Set(depth > 1 ? foldersOf(await filesIn(openScope(context, folder, context))) : []);
  const ignored = ignore.map((pattern) => globMatcher(pattern.replace(/\/$/, "")));
  const measure = (entry: FolderEntry) => (size ? entry.size : time ? entry.modified.getTime() : 0);
  return listEntries(folder, {
    shows: (path, name) => (all || !name.startsWith(".")) && !ignored.some((matches) => matches(path)),
    enters: (path) => searched.has(path) && path.split("/").length < depth,
    order: (a, b) => (measure(b) - measure(a) || (a.path < b.path ? -1 : 1)) * (reverse ? -1 : 1),
  });
}

function row(entry: FolderEntry, long: boolean | undefined): string {
  const name = entry.kind === "folder" ? `${entry.path}/` : entry.path;
  if (!long) return name;
  const size = entry.kind === "file" ? formatBytes(entry.size) : "-";
  const columns = [permissionsOf(entry), size.padStart(9), formatAge(entry.modified.getTime()).padStart(9), name];
  return columns.join("  ") + (entry.target ? ` -> ${entry.target}` : "");
}

export default defineCommand({
  input,
  args: {
    path: { help: "Folder to list, by default the current one", positional: true },
    all: { help: "Include names that start with a dot", alias: "a" },
    long: { help: "Show mode, size and age", alias: "l" },
    recursive: { help: "List the subfolders that a search would enter", alias: "R" },
    reverse: { help: "Reverse the order", alias: "r" },
    size: { help: "Largest first", alias: "S" },
    time: { help: "Newest first", alias: "t" },
    dirs: { help: "List only folders", alias: "d" },
    ignore: { help: "Leave out what matches this glob", alias: "i" },
    max_depth: { help: "Levels to list. It implies -R" },
  },
  prepare: respellPath,
  access: ({ path = "." }, { workspace }) => [{ kind: "read", path: resolvePath(workspace, path) }],
  async run(options, context) {
    const path = resolvePath(context.workspace, options.path ?? ".");
    const top = entryAt(path, displayPath(context.workspace, path));
    if (!top) throw new CadetError(`${options.path} does not exist. Find the right path with glob.`);
    const found = top.kind === "folder" ? await entriesOf(path, options, context) : [top];
    const folders = found.filter(({ kind }) => kind === "folder");
    const entries = options.dirs ? folders : found;
    if (entries.length === 0) return { text: "", note: `There is nothing to list in ${top.path}.`, data: [] };

    const rows = entries.map((entry) => row(entry, options.long));
    if (context.caller === "model")
      return boundedLines(context, rows, `There are ${rows.length}. List a subfolder, or use glob.`);
    const bytes = entries.reduce((sum, { kind, size }) => sum + (kind === "file" ? size : 0), 0);
    const total = `${plural(entries.length - folders.length, "file")}, ${plural(folders.length, "folder")}`;
    return {
      text: rows.join("\n"),
      note: options.long ? `${total}, ${formatBytes(bytes)}.` : undefined,
      data: entries,
    };
  },
});
