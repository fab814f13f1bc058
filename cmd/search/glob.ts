import { statSync } from "node:fs";
import { type } from "arktype";
import { respellPath } from "../../lib/actions/files.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import { withNote } from "../../lib/runtime/result.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { isWithin } from "../../lib/support/files.ts";
import { plural, someOf } from "../../lib/support/text.ts";
import { resolvePath, type Workspace } from "../../lib/workspace/workspace.ts";

const library = () => import("../../lib/workspace/search/glob.ts");

/** Whether a pattern may name paths from the starting folder, as with `src/*.ts` and the path `src`. */
function mayRepeatPath({ cwd }: Workspace, pattern: string, folder: string): boolean {
  return folder !== cwd && isWithin(cwd, folder) && /^[^!].*\/./.test(pattern);
}

export default defineCommand({
  input: type({
    pattern: "string",
    "path?": "string",
    "limit?": "number.integer >= 1",
    "dirs?": "boolean",
    "files?": "boolean",
    "reverse?": "boolean",
    "sort?": "'name' | 'time' | 'size'",
    "max_depth?": "number.integer >= 1",
  }),
  args: {
    pattern: { help: "Such as src/**/*.ts. With no slash it matches names at any depth", positional: true },
    path: { help: "Folder to search", alias: "p" },
    limit: { help: "Most paths to list", alias: "l", commandLineOnly: true },
    dirs: { help: "List folders", alias: "d", commandLineOnly: true },
    files: { help: "List files, which is the default", alias: "f", commandLineOnly: true },
    reverse: { help: "Reverse the order", alias: "r", commandLineOnly: true },
    sort: { help: "Order by name, by newest or by largest", alias: "s", commandLineOnly: true },
    max_depth: { help: "Levels of folders to enter", commandLineOnly: true },
  },
  prepare: respellPath,
  async access({ pattern, path = "." }, { workspace }) {
    const { anchorGlob } = await library();
    const start = resolvePath(workspace, path);
    const { folder } = anchorGlob(workspace, pattern, start);
    const walked = mayRepeatPath(workspace, pattern, start) ? new Set([folder, start]) : [folder];
    return [...walked].map((path) => ({ kind: "read", path }));
  },
  async run({ pattern, path = ".", limit, dirs, files, reverse, sort, max_depth: maxDepth }, context) {
    const { anchorGlob, glob } = await library();
    const start = resolvePath(context.workspace, path);
    if (!statSync(start).isDirectory()) throw new CadetError(`${path} is a file. Give a folder to search.`);
    const folders = dirs || pattern.endsWith("/");
    const options = { folders, files: files || !folders, sort, maxDepth, signal: context.signal };
    const anchored = anchorGlob(context.workspace, pattern, start);
    let found = await glob(context, anchored, options);
    let guess: string | undefined;
    if (found.length === 0 && mayRepeatPath(context.workspace, pattern, start)) {
      const whole = { folder: start, pattern: pattern.replace(/\/$/, ""), depth: 0 };
      found = await glob(context, whole, { ...options, fromStart: true });
      guess = "named from the starting folder";
    }
    if (found.length === 0) {
      found = await glob(context, anchored, { ...options, anyCase: true });
      guess = "in another letter case";
    }
    if (found.length === 0) return { text: "", note: "No paths match.", data: [] };
    const guessNote = guess && `Only paths ${guess} match`;
    // A script may remove what is listed, so a person gets no guess as output.
    if (guessNote && context.caller === "person") return { text: "", note: `${guessNote}: ${someOf(found)}`, data: [] };
    const paths = (reverse ? found.reverse() : found).slice(0, limit);
    const total = `Found ${plural(found.length, "path")}${paths.length < found.length ? `, listed ${limit}` : ""}.`;
    if (context.caller === "person") return { text: paths.join("\n"), note: total, data: paths };
    const { boundedLines } = await import("./bounded.ts");
    return withNote(boundedLines(context, paths, `${total} Narrow the pattern or path.`), guessNote && `${guessNote}.`);
  },
});
