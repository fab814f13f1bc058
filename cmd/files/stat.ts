import { basename, dirname, join } from "node:path";
import { type } from "arktype";
import { defineCommand } from "../../lib/commands/command.ts";
import type { Context } from "../../lib/runtime/context.ts";
import { columns, formatBytes, plural } from "../../lib/support/text.ts";
import { entryAt, type FolderEntry, permissionsOf } from "../../lib/workspace/entries.ts";
import { readPage } from "../../lib/workspace/read.ts";
import { existingSpelling } from "../../lib/workspace/spelling.ts";
import { resolvePath } from "../../lib/workspace/workspace.ts";

/** `lines` is absent for all but a readable text file. */
type Details = (FolderEntry & { lines?: number }) | { path: string; kind: "missing" };

/** The path with every link resolved but the last, which is the thing to describe. */
const locate = (written: string, { workspace }: Context) =>
  written === "~" ? resolvePath(workspace, written) : join(resolvePath(workspace, dirname(written)), basename(written));

async function detailsOf(path: string, context: Context): Promise<Details> {
  const location = locate(path, context);
  const entry = entryAt(location, path);
  if (entry?.kind !== "file") return entry ?? { path, kind: "missing" };
  const pastTheEnd = { offset: Number.POSITIVE_INFINITY, limit: 1, signal: context.signal };
  const page = await readPage(context, location, pastTheEnd).catch(() => undefined);
  context.signal.throwIfAborted();
  return { ...entry, lines: page?.totalLines };
}

function row(details: Details): string[] {
  if (details.kind === "missing") return [details.path, "missing"];
  const { path, kind, size, lines, target, modified } = details;
  const content = lines === undefined ? "" : plural(lines, "line");
  const time = modified.toISOString().replace(/\.\d+/, "");
  const what = target ? `link to ${target}` : kind;
  return [path, what, kind === "file" ? formatBytes(size) : "", content, permissionsOf(details), time];
}

export default defineCommand({
  input: type({ paths: "string[] >= 1" }),
  args: { paths: { help: "Files and folders", positional: "rest" } },
  prepare: ({ paths }, { workspace }) => ({ paths: paths.map((path) => existingSpelling(workspace, path)) }),
  access: ({ paths }, context) => paths.map((path) => ({ kind: "read", path: locate(path, context) })),
  async run({ paths }, context) {
    const all: Details[] = [];
    for (const path of paths) all.push(await detailsOf(path, context));
    const missing = all.filter(({ kind }) => kind === "missing").map(({ path }) => path);
    return {
      text: columns(all.map(row)),
      data: all,
      ...(missing.length > 0 && { status: "failed", error: `Not found: ${missing.join(", ")}` }),
    };
  },
});
