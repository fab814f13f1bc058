// What git knows that bears on secrets: which files are tracked, which words they use, and what credential files
// once held. Redaction cannot wait, so these calls block. Each is made only when a text needs it, and is cut short.

import { statSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { decodeText, readTextIfPresent } from "../../support/files.ts";
import { hasGit, tryGitSync } from "../../workspace/git/git.ts";
import { filesUnder, isRegenerable } from "../../workspace/tree.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { isCredentialFile } from "../credential-files.ts";
import { type FoundSecret, secretsOfFile } from "./values.ts";

const timeoutMs = 1500;
const maxPastVersions = 200;
const maxVersionBytes = 4 * 1024 * 1024;

/** A partial clone would otherwise fetch the objects that it lacks. */
function ask({ home }: Workspace, folder: string, args: string[], stdin?: string): { found: boolean; output: Buffer } {
  const canAsk = hasGit() && statSync(folder, { throwIfNoEntry: false })?.isDirectory();
  if (!canAsk) return { found: false, output: Buffer.of() };
  const words = ["-c", "protocol.allow=never", ...args];
  const { exitCode, stdout } = tryGitSync({ root: folder, home }, words, { stdin, timeoutMs });
  return { found: exitCode === 0, output: stdout };
}

/** Whether the last commit has this file. Staging one does not make it public. */
export function isCommitted(workspace: Workspace, path: string): boolean {
  return ask(workspace, dirname(path), ["cat-file", "-e", `HEAD:./${basename(path)}`]).found;
}

/** Which of these hexadecimal values are the ids of commits or other objects in the project's repository. */
export function objectIdsAmong(workspace: Workspace, values: string[]): string[] {
  const { output } = ask(workspace, workspace.root, ["cat-file", "--batch-check"], values.join("\n"));
  // Each answer is a line `ID TYPE SIZE`, or else `VALUE missing`.
  const answers = output.toString().split("\n");
  return values.filter((_, index) => /^\w+ \w+ \d+$/.test(answers[index] ?? ""));
}

const sourceExtension = /^\.(c|cc|cpp|cs|exs?|go|h|java|[cm]?[jt]sx?|kt|md|php|py|rb|rs|scala|sql|svelte|swift|vue)$/;
const maxUntrackedFiles = 2000;
const maxSourceBytes = 1_000_000;

/** With nothing tracked, source files stand in for tracked ones. A log or a dump may hold a real password. */
function sourceUses(root: string, text: string): boolean {
  const files = filesUnder(root, (folder) => !basename(folder).startsWith(".") && !isRegenerable(folder));
  return files.take(maxUntrackedFiles).some((path) => {
    if (!sourceExtension.test(extname(path))) return false;
    const stats = statSync(path, { throwIfNoEntry: false });
    const isSmallFile = stats?.isFile() && stats.size <= maxSourceBytes;
    return path.includes(text) || (isSmallFile && readTextIfPresent(path)?.includes(text));
  });
}

/** A project generator's template, such as `.env.example.jinja`, ends as its template engine's files do. */
const templateEndings = ["example", "sample", "template", "ejs", "hbs", "jinja"];
const templates = [...templateEndings.map((ending) => `*env*[._-]${ending}`), "*example.env", "*sample.env"];
const isTemplate = (name: string): boolean => templateEndings.includes(extname(name).slice(1));

/** Whether the project's tracked files, other than credential files, have this text in their content or their paths. */
export function projectUses(workspace: Workspace, text: string): boolean {
  const { root, isRepository } = workspace;
  if (basename(root).includes(text)) return true;
  const listing = isRepository ? ask(workspace, root, ["ls-files", "-z"]).output.toString() : "";
  if (listing === "") return sourceUses(root, text);
  if (listing.includes(text)) return true;
  const credentialFiles = listing.split("\0").filter((name) => isCredentialFile(join(root, name)) && !isTemplate(name));
  const excluded = credentialFiles.map((name) => `:(exclude,literal)${name}`);
  // Other users can read a program's arguments, so the text goes to stdin.
  return ask(workspace, root, ["grep", "--cached", "-qFI", "-f", "-", "--", ".", ...excluded], text).found;
}

/** Whether a committed template, such as `.env.example`, has this text. */
export function isInTemplate(workspace: Workspace, text: string): boolean {
  if (!workspace.isRepository || /[\n\0]/.test(text)) return false;
  return ask(workspace, workspace.root, ["grep", "-qFw", "-f", "-", "HEAD", "--", ...templates], text).found;
}

/** The names of the credential files that commits have held, by the id of each version, newest first. */
function pastVersions(workspace: Workspace, folder: string): Map<string, string> {
  // Listing every change and sifting the names here is many times quicker than giving git fifty patterns.
  const format = ["--raw", "-z", "--root", "--no-abbrev", "--no-renames", "--no-relative", "--format="];
  const { output } = ask(workspace, folder, ["log", "--all", "--reflog", "--no-show-signature", ...format]);
  const versions = new Map<string, string>();
  for (const [, before = "", after = "", name = ""] of output.toString().matchAll(/(\w+) (\w+) [A-Z]\0([^\0]+)\0/g)) {
    if (versions.size >= maxPastVersions) break;
    if (!isCredentialFile(`/${name}`)) continue;
    for (const id of [after, before]) if (/[^0]/.test(id)) versions.set(id, name);
  }
  return versions;
}

function secretsOfVersions(workspace: Workspace, folder: string, versions: Map<string, string>): FoundSecret[] {
  if (versions.size === 0) return [];
  const { output } = ask(workspace, folder, ["cat-file", "--batch"], [...versions.keys()].join("\n"));
  const found: FoundSecret[][] = [];
  // Each answer is a line `ID TYPE SIZE`, the content and a line break, or else the line `ID missing`.
  for (let at = 0, end = output.indexOf("\n"); end !== -1; end = output.indexOf("\n", at)) {
    const [id = "", , size] = output.toString("latin1", at, end).split(" ");
    const content = output.subarray(end + 1, end + 1 + Number(size ?? 0));
    at = size === undefined ? end + 1 : end + content.length + 2;
    if (content.length <= maxVersionBytes) found.push(secretsOfFile(versions.get(id) ?? "", decodeText(content)));
  }
  return found.flat();
}

const historyByFolder = new Map<string, FoundSecret[]>();

/** The secrets that credential files have held, in the repository that holds this folder. */
export function secretsInHistory(workspace: Workspace, folder: string): FoundSecret[] {
  return historyByFolder.getOrInsertComputed(folder, () =>
    secretsOfVersions(workspace, folder, pastVersions(workspace, folder)),
  );
}
