import { statSync } from "node:fs";
import { tmpdir } from "node:os";
import { extname } from "node:path";
import { isWithin } from "../support/files.ts";
import type { Project } from "../workspace/text-file.ts";
import { displayPath, realPath, resolvePath } from "../workspace/workspace.ts";
import { allowsPath, deniesPath } from "./path-rules.ts";
import { type AccessPolicy, approval, type Decision, readsAreFree } from "./policy.ts";
import { isInGitFolder, isSharedWithModels, readRefusal, writeRefusal } from "./protected-paths.ts";

type Kind = "read" | "write";

const sandboxExtensions = new Set(
  "c cc cpp cs css csv go gradle h hpp html ini ipynb java js json jsx kt md mjs php properties py rb rs scss sql swift toml ts tsx txt xml yaml yml"
    .split(" ")
    .map((extension) => `.${extension}`),
);

export function projectFolders({ settings, workspace }: Project): string[] {
  return [workspace.root, ...settings["security.addDirs"].map((folder) => resolvePath(workspace, folder))];
}

export function mayReach(place: Project, kind: Kind, path: string): boolean {
  if (projectFolders(place).some((folder) => isWithin(folder, path))) return true;
  if (kind === "read" && isSharedWithModels(place.workspace, path)) return true;
  return place.settings["security.allowOutsideProject"] && (kind === "read" || isWithin(realPath(tmpdir()), path));
}

function closedToModels({ workspace }: Project, kind: Kind, path: string): string | undefined {
  if (kind === "read") return readRefusal(workspace, path);
  const inGit = isInGitFolder(workspace, path);
  return inGit
    ? `${displayPath(workspace, path)} is inside .git, which only git may change.`
    : writeRefusal(workspace, path);
}

function sandboxRefusal({ settings, workspace }: Project, path: string): string | undefined {
  const extension = settings["security.sandboxMode"] && extname(path).toLowerCase();
  if (!extension || sandboxExtensions.has(extension) || statSync(path, { throwIfNoEntry: false })?.isDirectory())
    return undefined;
  return `Sandbox mode (security.sandboxMode) allows only source and text files, and ${displayPath(workspace, path)} is not one.`;
}

/** Why a model may not see what this real path holds. All that puts a file in front of a model asks here. */
export function modelReadRefusal({ workspace, settings }: Project, path: string): string | undefined {
  return pathRefusal({ caller: "model", tools: [], workspace, settings }, "read", path);
}

function pathRefusal(policy: AccessPolicy, kind: Kind, path: string): string | undefined {
  const { workspace, caller, tools } = policy;
  const closed = caller === "model" && closedToModels(policy, kind, path);
  if (closed) return closed;
  if (!mayReach(policy, kind, path)) {
    return `${displayPath(workspace, path)} is outside the project (${workspace.root}). The user can allow its folder with --add-dir.`;
  }
  return sandboxRefusal(policy, path) ?? deniesPath(policy, kind, path, tools);
}

export function decideRead(policy: AccessPolicy, path: string, recursive = false): Decision {
  const refusal = pathRefusal(policy, "read", path);
  const exposes = { paths: [path], trees: recursive ? [path] : [] };
  if (refusal || readsAreFree(policy) || allowsPath(policy, "read", path)) return { refusal, exposes };
  return { exposes, question: approval("Read this?", displayPath(policy.workspace, path), "read-only") };
}

export function decideWrite(policy: AccessPolicy, path: string, confirm?: string): Decision {
  const refusal = policy.readOnlyReason ?? pathRefusal(policy, "write", path);
  const shown = displayPath(policy.workspace, path);
  const decision = { refusal, changes: true, exposes: { paths: [path], trees: [] } };
  if (refusal || allowsPath(policy, "write", path)) return decision;
  if (policy.caller === "model") return { ...decision, question: approval("Apply these changes?", shown, "edit") };
  return confirm
    ? { ...decision, question: { needs: "approval", title: confirm, detail: shown, remedy: "Pass -f." } }
    : decision;
}
