// The types that the screen's parts share, and the ways in which they note what they find.

import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join, sep } from "node:path";
import { CadetError, errorCode } from "../../support/errors.ts";
import { realPath, type Workspace } from "../../workspace/workspace.ts";
import { isInGitFolder } from "../protected-paths.ts";

const effectOrder = ["read", "look", "change", "signal", "commit", "uncovered", "remote", "force-push"] as const;

export type Effect = (typeof effectOrder)[number];

export interface ScreenedCommand {
  program: string;
  /** The program and its arguments, for allow and deny rules to match. */
  text: string;
  /** The same without the program's folder and git's global options, so that neither slips past a deny rule. */
  gist: string;
  /** For a redirection: the files that it writes, as far as they are known. */
  redirectsTo?: string[];
  /**
   * - `read`: proved to change nothing, options included, and to read only what `reads` lists.
   * - `look`: meant only to read, but its paths or its program's conduct cannot be told from the text.
   * - `change`: anything that undo and confinement cover.
   * - `signal`: stops processes by their name, which confinement covers on some kernels.
   * - `commit`: covered, but a commit is not taken back by undo.
   * - `uncovered`: push, publish, docker, `git clean -x`, `git stash drop`.
   * - `remote`: runs on another machine, as ssh does.
   * - `force-push`: can discard commits on a remote.
   */
  effect: Effect;
}

/** One word as a program would receive it. When that is not `known`, `text` is how it was written. */
export interface Arg {
  text: string;
  known: boolean;
}

/** What is known of the shell at one point of a line. */
export interface Scope {
  /** Every folder that it could be in. Empty when that cannot be told. */
  folders: string[];
  variables: Map<string, string>;
}

/** What the screen has found so far. */
export interface ScreenFindings {
  workspace: Workspace;
  commands: Map<string, ScreenedCommand>;
  paths: Map<string, TouchedPath>;
  /** The folders in which git may print any file of any commit. */
  histories: Set<string>;
  /** Some program prints its input in another form, in which a secret would not be recognised. */
  reshapes: boolean;
  /** What is being read now goes into the environment, as in `export $(cat .env)`, and is not printed. */
  isLoading?: boolean;
  /** The limit that the line is past. Nothing more is looked at. */
  pastLimit?: string;
  dangerous?: string;
  unreadable?: string;
  /** Commands and folder entries that may still be looked at. */
  budget: number;
}

/** One simple command, while it is judged. */
export interface Call {
  program: string;
  args: Arg[];
  scope: Scope;
  findings: ScreenFindings;
  effect: Effect;
  /** The arguments that say what it does, when others come first. */
  gist?: Arg[];
}

/**
 * - `name`: only its name, size or listing is seen.
 * - `read`, `write`: its content is.
 * - `search`: the content of all that is under it is seen.
 * - `add`: it is added to, copied to, or given a mode or a time. Its content is neither seen nor edited.
 * - `load`: a program takes its settings or its key from it, as with `--env-file`.
 * - `remove`: it goes with all that is under it. A link goes, not its target.
 * - `mention`: it is given to a program that the screen does not know, and may be no path at all.
 */
export type Use = "name" | "read" | "search" | "write" | "add" | "load" | "remove" | "mention";

export interface TouchedPath {
  use: Use;
  /** Real and absolute. Undefined when it is only known as the line runs, or is a file in git's history. */
  path?: string;
  /** As the line spells it: absolute, if `path` is known, but with its links not followed. */
  written: string;
}

export const isChange = (use: Use): boolean => use === "write" || use === "add" || use === "remove";

export const literal = (text: string): Arg => ({ text, known: true });

export const listOf = (words: string): string[] => words.trim().split(/\s+/);

export function raise(call: Call, effect: Effect): void {
  if (effectOrder.indexOf(effect) > effectOrder.indexOf(call.effect)) call.effect = effect;
}

export function noteDanger(findings: ScreenFindings, reason: string): void {
  findings.dangerous ??= reason;
}

export function notePath(findings: ScreenFindings, touched: TouchedPath): void {
  findings.paths.set(`${touched.use} ${touched.written}`, touched);
}

export function cannotRead(findings: ScreenFindings, what: string): void {
  findings.unreadable ??= what;
}

export function record(
  findings: ScreenFindings,
  program: string,
  text: string,
  effect: Effect,
  more?: Partial<ScreenedCommand>,
): void {
  findings.commands.set(`${effect} ${text} ${more?.redirectsTo}`, { program, text, gist: text, effect, ...more });
}

const harmlessDevice = /^(-|\/dev\/(null|zero|u?random|std(in|out|err)|fd\/\d+))$/;

function resolveWritten(path: string, use: Use): string {
  // These lead somewhere else for every process, so they are judged as written.
  if (/^\/(proc|dev)\//.test(path) && !path.includes("..")) return path;
  try {
    const keepsLink = use === "remove" && !/\/\.{0,2}$/.test(path);
    return keepsLink ? join(realPath(dirname(path)), basename(path)) : realPath(path);
  } catch (error) {
    // A word that is too long or leads through a file or a loop opens nothing.
    if (error instanceof CadetError || errorCode(error)) return join(path);
    throw error;
  }
}

function touchUnknown(call: Call, text: string, use: Use): void {
  const isGuess = use === "mention" || use === "load";
  if (!isGuess) notePath(call.findings, { use, written: text.replace(/["']/g, "") });
  if (isChange(use)) cannotRead(call.findings, `${text} is a path that is only known when it runs.`);
  raise(call, isChange(use) || isGuess ? "change" : "look");
}

/** Notes what a command does with a path, and gives the real paths that it may be. */
export function touch(call: Call, { text, known }: Arg, given: Use): string[] {
  const { findings, scope } = call;
  const use = given === "read" && findings.isLoading ? "load" : given;
  if (known && (text === "" || harmlessDevice.test(text))) return [];
  if (!known || text.length > 4096 || (!isAbsolute(text) && scope.folders.length === 0)) {
    touchUnknown(call, text, use);
    return [];
  }
  const spellings = isAbsolute(text) ? [text] : scope.folders.map((folder) => folder + sep + text);
  return spellings.flatMap((written) => {
    if ((use === "mention" || use === "load") && !existsSync(written)) return [];
    const path = resolveWritten(written, use);
    notePath(findings, { use, path, written });
    // Undo does not cover git's own folder, and a hook put there would later run unconfined.
    if (isChange(use)) raise(call, isInGitFolder(findings.workspace, path) ? "uncovered" : "change");
    if (use === "load") raise(call, "change");
    return path;
  });
}
