// The paths that are protected by where they are: cadet's own setup, git's folder, the system and start-up files.

import { dirname, join, relative, sep } from "node:path";
import { isWithin, relativeName } from "../support/files.ts";
import { displayPath, realHome, type Workspace } from "../workspace/workspace.ts";
import { needsTrust } from "./trust.ts";

const systemFolder =
  /^(\/private)?\/(etc|bin|sbin|boot|lib|lib32|lib64|usr|sys|proc|dev(?!\/shm\/)|var\/(lib|log|spool|db)|System|Library)(\/|$)/;

/** Files under the user's home folder that run code in every later shell or login. */
const startupFile =
  /^(\.(bash(rc|_profile|_login|_logout)|profile|z(shrc|shenv|profile|login))|\.ssh|\.config\/(fish|autostart|systemd)|Library\/LaunchAgents)(\/|$)/i;

/** What a project keeps under `.cadet/` that is text for the model rather than setup. */
const projectNotes = /^\.cadet[\\/](agents|rules|skills|workflows)([\\/]|$)/i;

/** What cadet's own folder holds for the model to use. */
export const sharedStateFolders = ["skills", "rules", "workflows", "plugins"];

/** A project may itself lie under cadet's folder, and is then no part of it. */
function isCadetState({ home, root }: Workspace, path: string): boolean {
  return (
    path.startsWith(home) && isWithin(home, path) && !(home !== root && isWithin(home, root) && isWithin(root, path))
  );
}

/** The part of a path from its last folder of this name, below the project when it lies there. */
function partFrom(name: RegExp, { root }: Workspace, path: string): string | undefined {
  const parts = (isWithin(root, path) ? relative(root, path) : path).split(sep);
  const at = parts.findLastIndex((part) => name.test(part));
  return at === -1 ? undefined : parts.slice(at).join(sep);
}

export function isInGitFolder(workspace: Workspace, path: string): boolean {
  return partFrom(/^\.git$/i, workspace, path) !== undefined;
}

/** The parts of cadet's own folder that a model may read: long output, and the user's skills. */
export function isSharedWithModels({ home, artifactsDir }: Workspace, path: string): boolean {
  return isWithin(artifactsDir, path) || sharedStateFolders.some((name) => isWithin(join(home, name), path));
}

/** Why what this real path holds is protected. */
export function readRefusal(workspace: Workspace, path: string): string | undefined {
  if (!isCadetState(workspace, path) || isSharedWithModels(workspace, path)) return undefined;
  return `${displayPath(workspace, path)} is part of cadet's own setup, which holds credentials.`;
}

/** Why this real path is protected from changes. */
export function writeRefusal(workspace: Workspace, path: string): string | undefined {
  const shown = displayPath(workspace, path);
  const inSettings = partFrom(/^\.cadet$/i, workspace, path);
  if (isCadetState(workspace, path) || (inSettings && !projectNotes.test(inSettings)) || needsTrust(workspace, path)) {
    return `${shown} is part of cadet's own setup, which only the user may change.`;
  }
  const inProject = isWithin(workspace.root, path) && dirname(workspace.root) !== workspace.root;
  if (systemFolder.test(path) && !inProject) return `${path} is a protected system path.`;
  if (startupFile.test(relativeName(realHome(), path))) return `${path} is a protected path: it runs at login.`;
  return undefined;
}

/** Why this real path is protected from being removed, moved or changed together with all that is under it. */
export function removalRefusal(workspace: Workspace, path: string): string | undefined {
  const vital = [workspace.root, workspace.home, realHome()];
  if (vital.some((folder) => isWithin(path, folder)) || dirname(dirname(path)) === dirname(path)) {
    if (path === workspace.root || !isWithin(workspace.root, path) || isWithin(path, workspace.home)) {
      return `${path} is a protected path: it holds the project, a home folder or part of the system.`;
    }
  }
  return writeRefusal(workspace, path);
}
