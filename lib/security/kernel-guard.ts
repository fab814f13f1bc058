// The rules that are applied to a program's calls while they are paused. They add what Landlock cannot express, an
// exception inside an allowed folder, and they name what Landlock is about to refuse.

import { existsSync } from "node:fs";
import type { FileOperation } from "../process/intercept/operations.ts";
import { isUnder } from "../support/files.ts";
import type { Project } from "../workspace/text-file.ts";
import { filesUnder } from "../workspace/tree.ts";
import { deniesPath } from "./path-rules.ts";
import { needsTrust } from "./trust.ts";

/** It is plain data, so that it can be sent to a thread. */
export interface KernelGuard extends Project {
  /** The scripts of the run's check. */
  checkFiles: string[];
  /** Absent for a program that a person looked at, or when confinement is off. */
  confinement?: {
    writable: string[];
    /** Closed paths that lie inside a writable folder, where Landlock cannot close them, and exceptions to those. */
    closed: string[];
    readable: string[];
    /** The project's own git folders. */
    gitFolders: string[];
    /** It runs unasked only because it can change nothing and open no credential file. */
    isReader: boolean;
    /** A reader that was approved, and so may read outside the project. */
    readsElsewhere?: boolean;
  };
}

/** Something that a program tried and was not allowed. `subject` is a path or an address. */
export interface Blocked {
  rule: "outside" | "credential" | "hook" | "setup" | "denied" | "check" | "network" | "reader" | "elsewhere";
  subject: string;
}

let readerRules: typeof import("./reader-reach.ts") | undefined;

/** To call before a guard is used. Only a reader's needs the rules that find secrets, and they take time to load. */
export async function prepareGuard({ confinement }: KernelGuard): Promise<void> {
  if (confinement?.isReader) readerRules = await import("./reader-reach.ts");
}

const isUnderAny = (folders: string[], path: string): boolean => folders.some((folder) => isUnder(folder, path));

/** A hook runs later, outside confinement. The samples that `git init` writes never run. */
function isHook(gitFolders: string[], path: string): boolean {
  const folder = gitFolders.find((each) => isUnder(each, path));
  return (
    folder !== undefined &&
    /^(\/modules\/.+)?\/hooks(\/|$)/.test(path.slice(folder.length)) &&
    !path.endsWith(".sample")
  );
}

type OperationKind = FileOperation["kind"];

function ruleAgainstReader(guard: KernelGuard, path: string): Blocked["rule"] | undefined {
  if (!readerRules || readerRules.isClosedCredential(guard, path)) return "credential";
  const { readsElsewhere, gitFolders = [] } = guard.confinement ?? {};
  if (readsElsewhere || isUnderAny(gitFolders, path)) return undefined;
  return readerRules.isWithinReadersReach(guard, path) ? undefined : "elsewhere";
}

function ruleAgainst(
  guard: KernelGuard,
  use: OperationKind,
  path: string,
  isGit: () => boolean,
): Blocked["rule"] | undefined {
  const { confinement, workspace } = guard;
  if (use !== "read" && use !== "chmod" && guard.checkFiles.includes(path)) return "check";
  // A pipe or a memory file, reached through a descriptor's name, is in no folder.
  if (!confinement || /^\/proc\/\d+\/fd\/|^\/memfd:/.test(path)) return undefined;
  const { writable, closed, readable, gitFolders, isReader } = confinement;
  if (isUnderAny(closed, path) && !(isUnderAny(readable, path) && (use === "read" || isUnder(workspace.root, path)))) {
    return "credential";
  }
  if (use === "read") return isReader ? ruleAgainstReader(guard, path) : undefined;
  if (!isUnderAny(writable, path)) return isReader ? "reader" : "outside";
  if (deniesPath(guard, "write", path)) return "denied";
  if (use === "mkdir") return undefined;
  if (use !== "remove" && isHook(gitFolders, path)) return "hook";
  // A checkout must be able to write what is committed. Such a file counts only once the user trusts it again.
  return isUnder(workspace.root, path) && needsTrust(workspace, path) && !isGit() ? "setup" : undefined;
}

/** Whether renaming a folder from or to this path could carry a protected file along. Most folders need no look. */
function mayHoldProtected({ confinement, checkFiles, settings, workspace }: KernelGuard, folder: string): boolean {
  const isHidden = isUnder(workspace.root, folder) && /^\/\.[^/]+(\/|$)/.test(folder.slice(workspace.root.length));
  const holds = (paths: string[] = []) => paths.some((path) => isUnder(folder, path));
  return isHidden || holds(checkFiles) || holds(confinement?.closed) || settings["security.deny"].length > 0;
}

/** What forbids a link or a rename, besides its new name. */
function blockAtSource(guard: KernelGuard, operation: FileOperation, isGit: () => boolean): Blocked | undefined {
  if (!("from" in operation)) return undefined;
  const { kind, from, path } = operation;
  function blockOf(use: OperationKind, subject: string): Blocked | undefined {
    const rule = ruleAgainst(guard, use, subject, isGit);
    return rule && { rule, subject };
  }
  // A second name would be a way to write the file, or to read it. For a source elsewhere, Landlock has the word.
  if (kind === "link") return isUnderAny(guard.confinement?.writable ?? ["/"], from) ? blockOf(kind, from) : undefined;
  const atSource = blockOf(kind === "rename" ? "remove" : kind, from);
  if (atSource || !(mayHoldProtected(guard, from) || mayHoldProtected(guard, path))) return atSource;
  // Python renames each file that it compiles, and a listing that fails is slow.
  const isFolder = existsSync(`${from}/`);
  for (const file of isFolder ? filesUnder(from) : []) {
    const carried = blockOf("remove", file) ?? blockOf(kind, path + file.slice(from.length));
    if (carried) return carried;
  }
  return undefined;
}

/** Such a call must fail in its usual way: `mkdir -p` and `rm -f` count on it. */
function failsAnyway({ kind, path }: FileOperation): boolean {
  const isThere = existsSync(path);
  return kind === "mkdir" || kind === "create" ? isThere : (kind === "remove" || kind === "read") && !isThere;
}

/** What forbids an operation, if anything does. `isGit` says whether git itself is the caller. */
export function blockFor(guard: KernelGuard, operation: FileOperation, isGit: () => boolean): Blocked | undefined {
  const rule = ruleAgainst(guard, operation.kind, operation.path, isGit);
  const blocked = rule ? { rule, subject: operation.path } : blockAtSource(guard, operation, isGit);
  return blocked && !failsAnyway(operation) ? blocked : undefined;
}
