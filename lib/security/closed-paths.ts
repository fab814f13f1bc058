// The paths that the kernel closes to a confined command: the home folder's credentials, and cadet's own state.

import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { expandHome, isWithin, pathsInFolder } from "../support/files.ts";
import { once } from "../support/scoped.ts";
import type { Project } from "../workspace/text-file.ts";
import { isClosedCredential } from "./closed-files.ts";
import { homeCredentialLocations, staysReadable } from "./home-credentials.ts";
import { isOpenedByRule } from "./path-rules.ts";
import { projectFolders } from "./paths.ts";
import type { PathPolicy } from "./policy.ts";
import { sharedStateFolders } from "./protected-paths.ts";
import { createScanner } from "./redaction/scan.ts";
import { parseRule } from "./rules.ts";

/** Whether an allow rule's pattern starts inside this folder, and so may open a part of it. */
function hasRuleInside({ settings }: Project, folder: string): boolean {
  return settings["security.autoApprove"]
    .map(parseRule)
    .some(({ tool, pattern }) => tool === "read" && pattern && isWithin(folder, resolve(expandHome(pattern))));
}

function closedPartsOf(place: Project, path: string): string[] {
  if (!existsSync(path) || isOpenedByRule(place, path)) return [];
  const entries = basename(path) === ".ssh" || hasRuleInside(place, path) ? pathsInFolder(path) : undefined;
  if (!entries) return [realpathSync(path)];
  return entries.flatMap((entry) => (staysReadable(path, basename(entry)) ? [] : closedPartsOf(place, entry)));
}

/** gpg cannot sign without its keys, so adding its very own folder opens them. Adding a wider one opens nothing. */
function isOpenedForSigning(place: Project, location: string): boolean {
  if (basename(location) !== "private-keys-v1.d" || !existsSync(location)) return false;
  return projectFolders(place).includes(realpathSync(dirname(location)));
}

/**
 * The existing files and folders that a confined command may not read, with all that is under them, as real paths.
 * What an allow rule names is left out, and so is a location that holds the project.
 */
export function closedHomeCredentials(place: Project): string[] {
  const { root } = place.workspace;
  const closed = homeCredentialLocations()
    .filter((location) => !isOpenedForSigning(place, location))
    .flatMap((location) => closedPartsOf(place, location));
  return [...new Set(closed)].filter((path) => !isWithin(path, root));
}

/**
 * cadet's own folder is closed whole, since sessions and keys appear in it during a run. `except` lists what stays
 * readable inside it, which may not exist yet.
 */
export function closedCadetState({ workspace }: Project): { folders: string[]; except: string[] } {
  const { home, root, artifactsDir } = workspace;
  const usual = join(homedir(), ".cadet");
  const folders = [...new Set([home, ...(existsSync(usual) ? [realpathSync(usual)] : [])])];
  const shared = [...sharedStateFolders, "bin", "git-launcher"].map((name) => join(home, name));
  const isProjectInside = folders.some((folder) => isWithin(folder, root));
  return { folders, except: [artifactsDir, ...shared, ...(isProjectInside ? [root] : [])] };
}

const nameScanner = once(() => createScanner(() => {}));

/** The closed credential files under these folders. Folders that have not changed are not listed again. */
export function* closedFilesUnder(policy: PathPolicy, folders: string[]): Generator<string> {
  for (const folder of folders) {
    for (const { credentialFiles } of nameScanner().tree(folder)) {
      yield* credentialFiles.filter((path) => isClosedCredential(policy, path));
    }
  }
}
