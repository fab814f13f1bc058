import { existsSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { CadetError } from "../../support/errors.ts";
import { withoutLookalike } from "../spelling.ts";
import { resolvePath, statName, type Workspace } from "../workspace.ts";
import { withoutPrefix } from "./names.ts";
import type { FilePatch } from "./parse.ts";

/** A file's part of a diff, with real and absolute names. */
export interface PlacedPatch extends FilePatch {
  /** It is about a symbolic link itself, whose content is its target. */
  link: boolean;
}

const linkMode = "120000";

/** Which one file the `---` and `+++` lines of a plain diff mean. They may name a backup, or two copies of a tree. */
function plainName(cwd: string, { from, to = "" }: FilePatch): string {
  const exists = (name: string) => existsSync(resolve(cwd, name));
  if (!from) return /^[ab]\//.test(to) ? withoutPrefix(to) : to;
  const prefixed = from !== to && (to ? withoutPrefix(from) === withoutPrefix(to) : from.startsWith("a/"));
  const stripped = withoutPrefix(from);
  if (prefixed && (from.startsWith("a/") || exists(stripped))) return stripped;
  if (!exists(from) && /^[ab]\//.test(from) && exists(stripped)) return stripped;
  return to && exists(to) && (from.startsWith(to) || !exists(from)) ? to : from;
}

/** Settles a file's names, the folder that they count from, and whether it is a link. */
function resolveNames(workspace: Workspace, file: FilePatch): PlacedPatch & { cwd: string } {
  // Only a rename or a copy concerns two files. `git diff --no-index` names two, and means one.
  const asWritten = file.move || (file.git && (!file.from || !file.to || file.from === file.to));
  const [from, to] = [file.from, file.to].map((name) => (asWritten ? name : name && plainName(workspace.cwd, file)));
  const name = from ?? to;
  if (!name) throw new CadetError("A file of the diff has no name. Give it as --- a/NAME and +++ b/NAME.");
  if (file.mode && file.mode !== linkMode && !file.mode.startsWith("100")) {
    throw new CadetError(`${name} is a submodule, which patch leaves alone. Use git apply for it.`);
  }
  const onlyHere = existsSync(resolve(workspace.cwd, name)) && !existsSync(resolve(workspace.root, name));
  const cwd = file.git && !onlyHere ? workspace.root : workspace.cwd;
  const takesLink = (!to || file.move !== undefined) && statName(resolve(cwd, name))?.isSymbolicLink();
  // Git gives no mode for what it moves unchanged.
  const link = file.mode === linkMode || Boolean(takesLink && !file.mode && file.git && file.move);
  if (takesLink && !link) throw new CadetError(`${name} is a symbolic link, which only a diff by git may remove.`);
  return { ...file, from, to, cwd, link };
}

function onDisk(workspace: Workspace, path: string): string {
  const found = withoutLookalike(path);
  return found === path ? path : resolvePath(workspace, found);
}

/** Makes the names of a diff real and absolute. A link that the diff itself changes is not followed. */
export function placeFiles(workspace: Workspace, parsed: FilePatch[]): PlacedPatch[] {
  const files = parsed.map((file) => resolveNames(workspace, file));
  const links = files.flatMap(({ from, to, cwd, link }) =>
    [from, to].flatMap((name) => (link && name ? resolve(cwd, name) : [])),
  );
  // The outermost comes first.
  links.sort();
  function locate(cwd: string, name: string): string {
    const path = resolve(cwd, name);
    const link = links.find((each) => path === each || path.startsWith(each + sep));
    if (!link) return resolvePath({ cwd }, name);
    return join(resolvePath({ cwd }, dirname(link)), basename(link), relative(link, path));
  }
  return files.map(({ cwd, ...file }) => {
    const [from, to] = [file.from, file.to].map((name) => name && locate(cwd, name));
    // Git's names are exact, and it may rename a file to another spelling of itself.
    const spelled = (path?: string) =>
      path && !file.blob && !file.move && !file.link ? onDisk(workspace, path) : path;
    return { ...file, from: spelled(from), to: spelled(to) };
  });
}
