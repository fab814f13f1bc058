// How allow and deny rules apply to paths.

import { homedir } from "node:os";
import { dirname, extname, join } from "node:path";
import { relativeName } from "../support/files.ts";
import { once } from "../support/scoped.ts";
import type { Project } from "../workspace/text-file.ts";
import { realPath } from "../workspace/workspace.ts";
import { isCredentialFile } from "./credential-files.ts";
import { homeCredentialLocations, isClosedIn } from "./home-credentials.ts";
import { type AccessPolicy, allowRules, denial } from "./policy.ts";
import { matchingRules } from "./rules.ts";

export type PathUse = "read" | "write";

const homeSpellings = once(() => [...new Set([homedir(), realPath(homedir())])]);

/** The spellings of a path that a rule's pattern may use. */
function pathSubjects({ workspace }: Project, path: string): string[] {
  const from = (folder: string) => relativeName(folder, path);
  const inProject = from(workspace.root);
  const inHome = homeSpellings().flatMap((home) => [`~/${from(home)}`, `~/${from(home)}/`]);
  return [path, `${path}/`, inProject, `./${inProject}`, `${inProject}/`, ...inHome];
}

/** An edit shows the lines around it, so what may not be read may not be changed either. */
export function deniesPath(place: Project, use: PathUse, path: string, tools: string[] = []): string | undefined {
  if (place.settings["security.deny"].length === 0) return undefined;
  return denial({ ...place, tools }, use === "read" ? ["read"] : ["read", "write", "edit"], pathSubjects(place, path));
}

const toolsFor = (use: PathUse): string[] => (use === "read" ? ["read"] : ["write", "edit"]);

export function allowsPath(policy: AccessPolicy, use: PathUse, path: string): boolean {
  return allowRules(policy, toolsFor(use), pathSubjects(policy, path)).length > 0;
}

/** Paths of ordinary files near a credential file. A rule that also covers one of them is a wide rule. */
function ordinaryNeighbours(path: string): string[] {
  const isInHome = homeCredentialLocations().some((location) => isClosedIn(location, path));
  const sharedFolders = ["", ".config", ".local/share", "Library/Application Support"];
  const folders = isInHome ? sharedFolders.map((folder) => join(homedir(), folder)) : [dirname(path)];
  const names = ["ordinary", ".ordinary", `ordinary${extname(path)}`];
  return folders.flatMap((folder) => names.map((name) => join(folder, name))).filter((each) => !isCredentialFile(each));
}

/** Whether an allow rule names this credential file. `read(~/.aws/*)` and `read(*.pem)` do, but `read(*)` does not. */
export function isOpenedByRule(place: Project, path: string, use: PathUse = "read"): boolean {
  const covering = (sources: string[], each: string) =>
    matchingRules(sources, toolsFor(use), pathSubjects(place, each));
  return covering(place.settings["security.autoApprove"], path).some(({ source }) =>
    ordinaryNeighbours(path).every((neighbour) => covering([source], neighbour).length === 0),
  );
}
