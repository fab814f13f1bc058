import { tmpdir } from "node:os";
import { basename, extname, relative, sep } from "node:path";
import { isWithin } from "../support/files.ts";
import { displayPath, realPath, resolvePath } from "../workspace/workspace.ts";
import { isCredentialFile } from "./credential-files.ts";
import { allowRules, approval, type Decision, denial, type Policy, readsAreFree } from "./policy.ts";

type Place = Pick<Policy, "settings" | "workspace">;

const sandboxExtensions = new Set(
  "c cc cpp cs css csv go gradle h hpp html ini ipynb java js json jsx kt md mjs php properties py rb rs scss sql swift toml ts tsx txt xml yaml yml"
    .split(" ")
    .map((extension) => `.${extension}`),
);

export function projectFolders({ settings, workspace }: Place): string[] {
  return [workspace.root, ...settings["security.addDirs"].map((folder) => resolvePath(workspace, folder))];
}

export function isInProject(place: Place, path: string): boolean {
  return projectFolders(place).some((folder) => isWithin(folder, path));
}

export function mayReach(place: Place, kind: "read" | "write", path: string): boolean {
  if (isInProject(place, path)) return true;
  if (kind === "read" && isWithin(place.workspace.artifactsDir, path)) return true;
  return place.settings["security.allowOutsideProject"] && (kind === "read" || isWithin(realPath(tmpdir()), path));
}

/** The spellings of a path that a rule's pattern may use. */
export function pathSubjects({ workspace }: Place, path: string): string[] {
  const inProject = relative(workspace.root, path).replaceAll(sep, "/");
  return [path, inProject, `./${inProject}`, `${inProject}/`];
}

function closedToModels({ workspace }: Policy, kind: "read" | "write", path: string): string | undefined {
  if (isCredentialFile(path)) return "holds credentials, which are closed to you. Work without their values";
  if (kind === "read" && isWithin(workspace.artifactsDir, path)) return undefined;
  if (isWithin(workspace.home, path)) return "is part of cadet's own setup, which is closed to you";
  if (kind === "read") return undefined;
  const folders = relative(workspace.root, path).toLowerCase().split(sep);
  if (folders.includes(".git")) return "is inside .git, which only git may change";
  if (folders.includes(".cadet")) return "is part of cadet's own setup, which only the user may change";
  return undefined;
}

export function pathRefusal(policy: Policy, kind: "read" | "write", path: string): string | undefined {
  const shown = displayPath(policy.workspace, path);
  const closed = policy.caller === "model" && closedToModels(policy, kind, path);
  if (closed) return `${shown} ${closed}.`;
  if (!mayReach(policy, kind, path)) {
    return `${shown} is outside the project (${policy.workspace.root}). The user can allow its folder with --add-dir.`;
  }
  const extension = extname(basename(path)).toLowerCase();
  if (policy.settings["security.sandboxMode"] && extension && !sandboxExtensions.has(extension)) {
    return `Sandbox mode (security.sandboxMode) allows only source and text files, and ${shown} is not one.`;
  }
  return denial(policy, kind === "read" ? ["read"] : ["write", "edit"], pathSubjects(policy, path));
}

export function decideRead(policy: Policy, path: string): Decision {
  const refusal = pathRefusal(policy, "read", path);
  if (refusal || readsAreFree(policy) || allowRules(policy, ["read"], pathSubjects(policy, path)).length > 0)
    return { refusal };
  return { question: approval("Read this?", displayPath(policy.workspace, path), "read-only") };
}

export function decideWrite(policy: Policy, path: string, confirm?: string): Decision {
  const refusal = policy.frozen ?? pathRefusal(policy, "write", path);
  const shown = displayPath(policy.workspace, path);
  if (refusal || allowRules(policy, ["write", "edit"], pathSubjects(policy, path)).length > 0)
    return { refusal, changes: true };
  if (policy.caller === "model") return { changes: true, question: approval("Apply these changes?", shown, "edit") };
  return {
    changes: true,
    question: confirm ? { needs: "approval", title: confirm, detail: shown, remedy: "Pass -f." } : undefined,
  };
}
