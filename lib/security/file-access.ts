// Decides what the file tools may read and write. They are never stricter than the shell under the same options.

import { isWithin } from "../support/files.ts";
import { displayPath, statName } from "../workspace/workspace.ts";
import { allowsPath, deniesPath } from "./path-rules.ts";
import { contentRefusal, isFreeToRead, isInProject, isTemporary, outsideProject, sandboxRefusal } from "./paths.ts";
import {
  type AccessPolicy,
  approval,
  checkScriptRefusal,
  type Decision,
  type Question,
  readsAreFree,
} from "./policy.ts";
import { isInGitFolder, readRefusal } from "./protected-paths.ts";
import { ruleSpelling, unlessFullAccess, writeRestriction } from "./restrictions.ts";
import { writablePaths } from "./writable.ts";

function personRefusal(policy: AccessPolicy, use: "read" | "write", path: string): string | undefined {
  return sandboxRefusal(policy, path) ?? deniesPath(policy, use, path, policy.tools);
}

/** A person's own command stays where a model's would, but is never asked about. */
function decideOwnRead(policy: AccessPolicy, path: string): Decision {
  const isReached = policy.approvesAll || isFreeToRead(policy, path) || isTemporary(path);
  return { refusal: isReached ? personRefusal(policy, "read", path) : outsideProject(policy, path) };
}

/** The names in a folder of credentials are no secret, and `ls` in the shell shows them too. */
function modelRefusal(policy: AccessPolicy, path: string, recursive: boolean): string | undefined {
  const refusal = contentRefusal(policy, path, policy.tools);
  if (!refusal || recursive || !statName(path)?.isDirectory()) return refusal;
  return (
    unlessFullAccess(policy, readRefusal(policy.workspace, path)) ?? deniesPath(policy, "read", path, policy.tools)
  );
}

export function decideRead(policy: AccessPolicy, path: string, recursive = false): Decision {
  if (policy.caller === "person") return decideOwnRead(policy, path);
  const decision: Decision = {
    refusal: modelRefusal(policy, path, recursive),
    exposes: { paths: [path], trees: recursive ? [path] : [] },
    shows: { files: [path], histories: [] },
  };
  const isFree = isFreeToRead(policy, path);
  if (decision.refusal || (isFree && readsAreFree(policy)) || allowsPath(policy, "read", path)) return decision;
  const shown = displayPath(policy.workspace, path);
  const question = isFree
    ? approval("Read this?", shown, "read-only")
    : approval("Read this?", shown, `read(${ruleSpelling(policy, path)})`, "It is outside the project.");
  return { ...decision, question };
}

/** Whether a command that no person looked at could write there. */
function isWritable(policy: AccessPolicy, path: string): boolean {
  if (isInProject(policy, path) || !policy.settings["security.isolation"] || isTemporary(path)) return true;
  return writablePaths(policy, false).some((folder) => isWithin(folder, path));
}

function modelWriteRefusal(policy: AccessPolicy, path: string): string | undefined {
  const { workspace } = policy;
  const inGit =
    isInGitFolder(workspace, path) && `${displayPath(workspace, path)} is inside .git, which only git may change.`;
  return unlessFullAccess(policy, inGit || undefined) ?? writeRestriction(policy, path);
}

const beyondUndo = "It is outside the project, where undo does not reach.";

function writeQuestion(policy: AccessPolicy, path: string, confirm?: string): Question | undefined {
  const shown = displayPath(policy.workspace, path);
  if (allowsPath(policy, "write", path)) return undefined;
  const reason = isInProject(policy, path) || isTemporary(path) ? undefined : beyondUndo;
  if (policy.caller === "model") return approval("Apply these changes?", shown, "edit", reason);
  return confirm ? { needs: "approval", title: confirm, detail: shown, remedy: "Pass -f." } : undefined;
}

export function decideWrite(policy: AccessPolicy, path: string, confirm?: string): Decision {
  const isModel = policy.caller === "model";
  const refusal =
    policy.readOnlyReason ??
    checkScriptRefusal(policy, path) ??
    (isModel ? modelWriteRefusal(policy, path) : undefined) ??
    personRefusal(policy, "write", path);
  if (refusal) return { refusal };
  const decision: Decision = {
    changes: true,
    exposes: { paths: [path], trees: [] },
    shows: { files: [path], histories: [] },
  };
  if (isWritable(policy, path)) return { ...decision, question: writeQuestion(policy, path, confirm) };

  // A shell command writes there only once a person has looked at it, and so does a file tool.
  const remedy = outsideProject(policy, path);
  if (!isModel || policy.approvesAll) return { refusal: unlessFullAccess(policy, remedy) };
  const title = "Apply these changes?";
  return { ...decision, question: { needs: "person", title, detail: path, reason: beyondUndo, remedy } };
}
