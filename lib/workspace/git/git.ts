// This folder owns what cadet reads from and asks of git. This file runs the user's git.

import { join } from "node:path";
import { exec, setupEnvironment } from "dugite";
import { CadetError } from "../../support/errors.ts";
import { readTextIfPresent, writeAtomic } from "../../support/files.ts";
import { gitForWindows } from "../../support/git-for-windows.ts";
import { once } from "../../support/scoped.ts";
import type { Workspace } from "../workspace.ts";

/** Where git runs, and cadet's own folder. A `Workspace` is one. */
export type GitPlace = Pick<Workspace, "root" | "home">;

export interface GitOptions {
  stdin?: string;
  env?: Record<string, string | undefined>;
  signal?: AbortSignal;
}

export interface GitResult {
  exitCode: number;
  stdout: Buffer;
  stderr: string;
}

/** What git exports to a hook. Left in place, they would aim every call at the hook's repository and index. */
export const hookVariables = [
  "GIT_DIR",
  "GIT_WORK_TREE",
  "GIT_COMMON_DIR",
  "GIT_INDEX_FILE",
  "GIT_PREFIX",
  "GIT_OBJECT_DIRECTORY",
  "GIT_ALTERNATE_OBJECT_DIRECTORIES",
  "GIT_QUARANTINE_PATH",
];

/** dugite points these into the git that it would have downloaded. The user's git and hooks need the user's values. */
const dugiteVariables = ["LOCAL_GIT_DIRECTORY", "GIT_EXEC_PATH", "GIT_CONFIG_SYSTEM", "GIT_TEMPLATE_DIR", "PREFIX"];

const launcherScript = `#!/bin/sh
# Starts the user's git with the user's environment. Arguments: NAME=value... -- git args...
unset ${dugiteVariables.join(" ")}
while [ "$1" != -- ]; do export "$1"; shift; done
shift
exec "$@"
`;

const installedGit = once(() => Bun.which("git"));

export function hasGit(): boolean {
  return installedGit() !== null;
}

export function gitProgram(): string {
  const program = installedGit();
  if (!program) throw new CadetError("git is not installed, or not on the PATH. Install it, then try again.");
  return program;
}

function invocation({ home }: GitPlace, args: string[], extra: GitOptions["env"]) {
  const program = gitProgram();
  const env = {
    ...Object.fromEntries(hookVariables.map((name) => [name, undefined])),
    // Without this, a command that only reports may rewrite the user's index.
    GIT_OPTIONAL_LOCKS: "0",
    ...extra,
  };
  // Reading the index starts the monitor program that the repository's own configuration names.
  const words = ["-c", "core.fsmonitor=false", ...args];
  if (process.platform === "win32") {
    return { words, env: { ...env, LOCAL_GIT_DIRECTORY: gitForWindows() } };
  }
  const folder = join(home, "git-launcher");
  const launcher = join(folder, "bin", "git");
  if (readTextIfPresent(launcher) !== launcherScript) writeAtomic(launcher, launcherScript, 0o700);
  const own = dugiteVariables.flatMap((name) => (name in process.env ? `${name}=${process.env[name]}` : []));
  return { words: [...own, "--", program, ...words], env: { ...env, LOCAL_GIT_DIRECTORY: folder } };
}

/** Runs the user's git in `root`. A failure is a result. */
export async function tryGit(place: GitPlace, args: string[], options: GitOptions = {}): Promise<GitResult> {
  const { words, env } = invocation(place, args, options.env);
  const { stdin = "", signal } = options;
  const { exitCode, stdout, stderr } = await exec(words, place.root, { env, stdin, signal, encoding: "buffer" });
  return { exitCode, stdout, stderr: stderr.toString() };
}

/** For callers that cannot wait, such as redaction. After `timeoutMs` it fails, with what git had printed. */
export function tryGitSync(
  place: GitPlace,
  args: string[],
  options: GitOptions & { timeoutMs?: number } = {},
): GitResult {
  const { words, env: extra } = invocation(place, args, options.env);
  const { env, gitLocation } = setupEnvironment(extra);
  const stdin = Buffer.from(options.stdin ?? "");
  const { exitCode, stdout, stderr } = Bun.spawnSync([gitLocation, ...words], {
    cwd: place.root,
    env,
    stdin,
    timeout: options.timeoutMs,
  });
  return { exitCode, stdout, stderr: stderr.toString() };
}

/** What git prints. A failure throws git's own reason. */
export async function git(place: GitPlace, args: string[], options?: GitOptions): Promise<string> {
  const { exitCode, stdout, stderr } = await tryGit(place, args, options);
  if (exitCode === 0) return stdout.toString();
  const verb = args.find((word) => !word.startsWith("-"));
  throw new CadetError(`git ${verb} failed: ${(stderr || stdout.toString()).trim() || `exit code ${exitCode}`}`);
}

/** The one-line answer to a question that may have none, such as the current branch. */
export async function askGit(place: GitPlace, args: string[], options?: GitOptions): Promise<string | undefined> {
  const { exitCode, stdout } = await tryGit(place, args, options);
  return (exitCode === 0 && stdout.toString().replace(/\n$/, "")) || undefined;
}

/** The entries that a command prints with `-z`. */
export async function gitList(place: GitPlace, args: string[], options?: GitOptions): Promise<string[]> {
  return (await git(place, args, options)).split("\0").slice(0, -1);
}
