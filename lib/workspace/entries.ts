import { readdirSync, readlinkSync, type Stats } from "node:fs";
import { join } from "node:path";
import { statName } from "./workspace.ts";

export interface FolderEntry {
  path: string;
  kind: "file" | "folder" | "link" | "special";
  size: number;
  /** Permission bits in octal. */
  mode: string;
  modified: Date;
  /** What a link points to, as it is written. */
  target?: string;
}

function kindOf(stats: Stats): FolderEntry["kind"] {
  if (stats.isSymbolicLink()) return "link";
  return stats.isDirectory() ? "folder" : stats.isFile() ? "file" : "special";
}

/** What is at a path, under the name to show for it. A link is described, not followed. */
export function entryAt(location: string, path: string): FolderEntry | undefined {
  const stats = statName(location);
  if (!stats) return undefined;
  const kind = kindOf(stats);
  const mode = (stats.mode & 0o7777).toString(8).padStart(3, "0");
  const target = kind === "link" ? readlinkSync(location) : undefined;
  return { path, kind, size: stats.size, mode, modified: stats.mtime, target };
}

/** Such as `drwxr-xr-x`. */
export function permissionsOf({ kind, mode }: FolderEntry): string {
  const bits = Number.parseInt(mode, 8);
  const letters = [..."rwxrwxrwx"].map((letter, index) => (bits & (0o400 >> index) ? letter : "-"));
  return { file: "-", folder: "d", link: "l", special: "?" }[kind] + letters.join("");
}

export interface ListingRules {
  shows(path: string, name: string): boolean;
  enters(path: string): boolean;
  order(a: FolderEntry, b: FolderEntry): number;
}

/** A folder's entries, each subfolder followed by its own. Paths are relative to the folder. */
export function listEntries(folder: string, rules: ListingRules, under = ""): FolderEntry[] {
  const names = readdirSync(join(folder, under)).filter((name) => rules.shows(under + name, name));
  const entries = names.flatMap((name) => entryAt(join(folder, under, name), under + name) ?? []);
  return entries
    .sort(rules.order)
    .flatMap((entry) =>
      entry.kind === "folder" && rules.enters(entry.path)
        ? [entry, ...listEntries(folder, rules, `${entry.path}/`)]
        : entry,
    );
}
