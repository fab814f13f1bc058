// What git knows that bears on secrets: which files are tracked, which words they use, and what credential files
// once held. Redaction cannot wait, so these calls block. Each is made only when a text needs it, and is cut short.

import { statSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { readTextIfPresent } from "../../support/files.ts";
import { hasGit, tryGitSync } from "../../workspace/git/git.ts";
import { isRegenerable, listFolder, walkTree } from "../../workspace/tree.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { credentialNamePatterns, isCredentialFile } from "../credential-files.ts";

const timeoutMs = 1500;
const maxHistoryChars = 4_000_000;

/** A partial clone would otherwise fetch the objects that it lacks. */
function ask({ home }: Workspace, folder: string, args: string[]): { found: boolean; text: string } {
  if (!hasGit() || !statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return { found: false, text: "" };
  const { exitCode, stdout } = tryGitSync({ root: folder, home }, ["-c", "protocol.allow=never", ...args], {
    timeoutMs,
  });
  return { found: exitCode === 0, text: stdout.toString() };
}

/** Whether the last commit has this file. Staging one does not make it public. */
export function isCommitted(workspace: Workspace, path: string): boolean {
  return ask(workspace, dirname(path), ["cat-file", "-e", `HEAD:./${basename(path)}`]).found;
}

const sourceExtension = /^\.(c|cc|cpp|cs|exs?|go|h|java|[cm]?[jt]sx?|kt|md|php|py|rb|rs|scala|sql|svelte|swift|vue)$/;
const maxUntrackedFiles = 2000;
const maxSourceBytes = 1_000_000;

/** With nothing tracked, source files stand in for tracked ones. A log or a dump may hold a real password. */
function sourceUses(root: string, text: string): boolean {
  const listOwn = (folder: string) => {
    const { files, folders } = listFolder(folder);
    return { files, folders: folders.filter((each) => !basename(each).startsWith(".") && !isRegenerable(each)) };
  };
  const files = walkTree(root, listOwn).flatMap((listing) => listing.files);
  return files.take(maxUntrackedFiles).some((path) => {
    if (!sourceExtension.test(extname(path))) return false;
    const stats = statSync(path, { throwIfNoEntry: false });
    const isSmallFile = stats?.isFile() && stats.size <= maxSourceBytes;
    return path.includes(text) || (isSmallFile && readTextIfPresent(path)?.includes(text));
  });
}

/** Whether the project's tracked files, other than credential files, have this text in their content or their paths. */
export function projectUses(workspace: Workspace, text: string): boolean {
  const { root, isRepository } = workspace;
  if (basename(root).includes(text)) return true;
  const listing = isRepository ? ask(workspace, root, ["ls-files", "-z"]).text : "";
  if (listing === "") return sourceUses(root, text);
  if (listing.includes(text)) return true;
  const credentialFiles = listing.split("\0").filter((name) => isCredentialFile(join(root, name)));
  const excluded = credentialFiles.map((name) => `:(exclude,literal)${name}`);
  return ask(workspace, root, ["grep", "--cached", "-qFI", "-e", text, "--", ".", ...excluded]).found;
}

const historyByFolder = new Map<string, string>();

/** The diffs of every credential file in the history of the repository that holds this folder, newest first. */
export function credentialHistory(workspace: Workspace, folder: string): string {
  return historyByFolder.getOrInsertComputed(folder, () => {
    const plainDiffs = ["-p", "-U0", "--format=", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames"];
    const paths = credentialNamePatterns.map((pattern) => `:(top,glob,icase)**/${pattern}`);
    const args = ["log", "--all", "--reflog", "--full-history", "--no-show-signature", ...plainDiffs, "--", ...paths];
    return ask(workspace, folder, args).text.slice(0, maxHistoryChars);
  });
}
