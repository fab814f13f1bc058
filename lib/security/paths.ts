// Where a model may read without anyone being asked.

import { existsSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { extname } from "node:path";
import { isWithin } from "../support/files.ts";
import { once } from "../support/scoped.ts";
import type { Project } from "../workspace/text-file.ts";
import { displayPath, realPath, resolvePath, statName } from "../workspace/workspace.ts";
import { isNeverShared } from "./closed-files.ts";
import { isCredentialFile } from "./credential-files.ts";
import { isInstalled } from "./libraries.ts";
import { wasMadeByRun } from "./own-work.ts";
import { deniesPath } from "./path-rules.ts";
import type { PathPolicy } from "./policy.ts";
import { isSharedWithModels } from "./protected-paths.ts";
import { readRestriction } from "./restrictions.ts";

const sandboxExtensions = new Set(
  "c cc cpp cs css csv go gradle h hpp html ini ipynb java js json jsx kt md mjs php properties py rb rs scss sql swift toml ts tsx txt xml yaml yml"
    .split(" ")
    .map((extension) => `.${extension}`),
);

/** Files that describe the machine, and nothing of its user's. */
const systemFacts =
  /^\/proc\/(cpuinfo|meminfo|version|loadavg|uptime|filesystems)$|^\/etc\/([a-z]+[-_](release|version)|issue|shells|timezone)$|^\/sys\/fs\/cgroup\/(cpu|memory)\.\w+$/;

export function projectFolders({ settings, workspace }: Project): string[] {
  return [workspace.root, ...settings["security.addDirs"].map((folder) => resolvePath(workspace, folder))];
}

export const isInProject = (place: Project, path: string): boolean =>
  projectFolders(place).some((folder) => isWithin(folder, path));

const temporaryFolders = once(() => [tmpdir(), "/tmp", "/var/tmp"].filter(existsSync).map((path) => realPath(path)));

export const isTemporary = (path: string): boolean => temporaryFolders().some((folder) => isWithin(folder, path));

/** Other programs keep their own things in the temporary folder. A missing file, once the run has worked, shows nothing. */
function isOwnTemporaryFile(policy: PathPolicy, path: string): boolean {
  if (!policy.changePeriods?.length || !isTemporary(path)) return false;
  try {
    const stats = statName(path);
    return !stats || wasMadeByRun(policy, stats);
  } catch {
    return false;
  }
}

function isWithinReach(place: Project, path: string): boolean {
  return (
    isInProject(place, path) ||
    isSharedWithModels(place.workspace, path) ||
    place.settings["security.allowOutsideProject"]
  );
}

/** Whether reading this real path needs no approval, unless it is restricted or denied. */
export function isFreeToRead(policy: PathPolicy, path: string): boolean {
  if (policy.fullAccess || isWithinReach(policy, path)) return true;
  return systemFacts.test(path) || isInstalled(path) || isOwnTemporaryFile(policy, path);
}

export function sandboxRefusal({ settings, workspace }: Project, path: string): string | undefined {
  const extension = settings["security.sandboxMode"] && extname(path).toLowerCase();
  if (!extension || sandboxExtensions.has(extension) || statSync(path, { throwIfNoEntry: false })?.isDirectory())
    return undefined;
  return `Sandbox mode (security.sandboxMode) allows only source and text files, and ${displayPath(workspace, path)} is not one.`;
}

export const outsideProject = ({ workspace }: Project, path: string): string =>
  `${displayPath(workspace, path)} is outside the project (${workspace.root}). The user can allow its folder with --add-dir.`;

/** Why a model may not see what this real path holds, even where it may read. A search asks this of each file. */
export function contentRefusal(policy: PathPolicy, path: string, tools: string[] = []): string | undefined {
  return readRestriction(policy, path) ?? sandboxRefusal(policy, path) ?? deniesPath(policy, "read", path, tools);
}

/**
 * Why cadet may not put this real path in front of a model of its own accord, as when an instruction file imports it.
 * Nobody asked for the file, so `.env` stays out even when no secret is recognised in it.
 */
export function modelReadRefusal({ workspace, settings }: Project, path: string): string | undefined {
  const place = { workspace, settings };
  if (isNeverShared(path) && isCredentialFile(path)) return `${displayPath(workspace, path)} is a credential file.`;
  return contentRefusal(place, path) ?? (isWithinReach(place, path) ? undefined : outsideProject(place, path));
}
