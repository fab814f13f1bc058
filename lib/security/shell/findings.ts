import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join, sep } from "node:path";
import { CadetError, errorCode } from "../../support/errors.ts";
import { realPath, type Workspace } from "../../workspace/workspace.ts";
import { isCredentialFile } from "../credential-files.ts";
import { credentialRefusal, isInGitFolder, readRefusal, removalRefusal, writeRefusal } from "../protected-paths.ts";

export type Effect = "read" | "change" | "commit" | "uncovered" | "remote" | "force-push";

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
   * - `change`: anything that undo and confinement cover.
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
export interface Findings {
  workspace: Workspace;
  commands: Map<string, ScreenedCommand>;
  reads: Set<string>;
  writes: Set<string>;
  mentions: Set<string>;
  searches: Set<string>;
  showsHistory: boolean;
  /** Some program prints its input in another form, in which a secret would not be recognised. */
  reshapes: boolean;
  refusal?: string;
  unreadable?: string;
  /** Commands and folder entries that may still be looked at. */
  budget: number;
}

/** One simple command, while it is judged. */
export interface Call {
  program: string;
  args: Arg[];
  scope: Scope;
  findings: Findings;
  effect: Effect;
  /** The arguments that say what it does, when others come first. */
  gist?: Arg[];
}

/**
 * - `name`: only its name, size or listing is seen.
 * - `read`, `write`: its content is.
 * - `search`: the content of all that is under it is seen.
 * - `remove`: it goes with all that is under it. A link goes, not its target.
 * - `mention`: it is given to a program that the screen does not know, and may be no path at all.
 */
export type Use = "name" | "read" | "search" | "write" | "remove" | "mention";

const effectOrder: Effect[] = ["read", "change", "commit", "uncovered", "remote", "force-push"];

export const literal = (text: string): Arg => ({ text, known: true });

export const listOf = (words: string): string[] => words.trim().split(/\s+/);

export function raise(call: Call, effect: Effect): void {
  if (effectOrder.indexOf(effect) > effectOrder.indexOf(call.effect)) call.effect = effect;
}

export function refuse(findings: Findings, reason: string | undefined): void {
  findings.refusal ??= reason;
}

export function cannotRead(findings: Findings, what: string): void {
  findings.unreadable ??= what;
}

export function record(
  findings: Findings,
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

/** Notes what a command does with a path, and refuses what may never be touched. */
export function touch(call: Call, { text, known }: Arg, use: Use): void {
  const { findings, scope } = call;
  const { workspace } = findings;
  if (known && (text === "" || harmlessDevice.test(text))) return;
  if (!known || text.length > 4096 || (!isAbsolute(text) && scope.folders.length === 0)) {
    if (use === "mention") {
      raise(call, "change");
      return;
    }
    if (use !== "name" && isCredentialFile(text.replace(/["']/g, ""))) refuse(findings, credentialRefusal(text));
    if (use === "write" || use === "remove") cannotRead(findings, `${text} is a path that is only known when it runs.`);
    raise(call, "change");
    return;
  }
  for (const written of isAbsolute(text) ? [text] : scope.folders.map((folder) => folder + sep + text)) {
    if (use === "mention" && !existsSync(written)) continue;
    const path = resolveWritten(written, use);
    if (use === "write" || use === "remove") {
      findings.writes.add(path);
      refuse(findings, (use === "write" ? writeRefusal : removalRefusal)(workspace, path));
      // Undo does not cover git's own folder, and a hook put there would later run unconfined.
      raise(call, isInGitFolder(workspace, path) ? "uncovered" : "change");
    } else {
      (use === "mention" ? findings.mentions : findings.reads).add(path);
      if (use === "search") findings.searches.add(path);
      // A Python environment is often a folder called `.env`.
      // A link called `.env` is one, whatever its target is called.
      const reason =
        use === "name"
          ? undefined
          : (readRefusal(workspace, path) ?? (isCredentialFile(join(written)) ? credentialRefusal(text) : undefined));
      if (reason && !existsSync(join(path, "pyvenv.cfg"))) refuse(findings, reason);
    }
  }
}
