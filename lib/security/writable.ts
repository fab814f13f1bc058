import { closeSync, existsSync, mkdirSync, openSync, realpathSync, statSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join, resolve, sep } from "node:path";
import { readTextIfPresent } from "../support/files.ts";
import type { Project } from "../workspace/text-file.ts";
import { gitFolderOf, realPath } from "../workspace/workspace.ts";
import { projectFolders } from "./paths.ts";

export const devices = ["/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts"];

interface Cache {
  path: string;
  /** The cache is made for this program, if it is installed. A confined command could not make it. */
  program?: string;
  isFile?: boolean;
}

/** Download caches only. The folders of programs beside them, such as `~/.cargo/bin`, stay shut. */
function packageCaches(): Cache[] {
  const { env } = process;
  const at = (chosen: string | undefined, usual: string) => chosen || join(homedir(), usual);
  const cargo = at(env.CARGO_HOME, ".cargo");
  return [
    { path: process.platform === "darwin" ? at(undefined, "Library/Caches") : "" },
    // clang and Swift keep their modules beside macOS's temporary folder.
    { path: /^\/var\/folders\/.*\/T$/.test(tmpdir()) ? join(tmpdir(), "../C") : "" },
    { path: at(env.XDG_CACHE_HOME, ".cache"), program: "sh" },
    { path: at(env.npm_config_cache ?? env.NPM_CONFIG_CACHE, ".npm"), program: "npm" },
    { path: join(at(env.BUN_INSTALL, ".bun"), "install/cache"), program: "bun" },
    { path: at(undefined, ".yarn/berry"), program: "yarn" },
    { path: join(at(env.PNPM_HOME, ".local/share/pnpm"), "store"), program: "pnpm" },
    ...["registry", "git"].map((name) => ({ path: join(cargo, name), program: "cargo" })),
    ...[".package-cache", ".package-cache-mutate"].map((name) => ({
      path: join(cargo, name),
      program: "cargo",
      isFile: true,
    })),
    { path: join(at(env.GOPATH, "go"), "pkg"), program: "go" },
    { path: at(undefined, ".m2/repository"), program: "mvn" },
    { path: at(env.GRADLE_USER_HOME, ".gradle"), program: "gradle" },
    { path: at(undefined, ".nuget/packages"), program: "dotnet" },
    ...[env.PIP_CACHE_DIR, env.UV_CACHE_DIR, env.GOCACHE, env.GOMODCACHE, env.CARGO_TARGET_DIR].map((path = "") => ({
      path,
    })),
  ];
}

/** Makes the caches that installed package managers have not made yet. True when there were any. */
export function makeMissingCaches(): boolean {
  const missing = packageCaches().filter(({ path, program }) => program && !existsSync(path) && Bun.which(program));
  for (const { path, isFile } of missing) {
    try {
      mkdirSync(isFile ? dirname(path) : path, { recursive: true });
      if (isFile) closeSync(openSync(path, "a"));
    } catch {
      // Where cadet may not make it, the package manager could not have either.
    }
  }
  return missing.length > 0;
}

/**
 * Where a linked work tree or a submodule keeps its repository. A confined command can rewrite the `.git` file that
 * says so, which therefore counts only when the repository points back.
 */
export function gitFolders(root: string): string[] {
  const pointer = join(root, ".git");
  if (!statSync(pointer, { throwIfNoEntry: false })?.isFile()) return [];
  const pathIn = (file: string, line: RegExp, from: string) => {
    const written = line.exec(readTextIfPresent(file) ?? "")?.[1];
    return written ? realPath(resolve(from, written.trim())) : undefined;
  };
  const own = realPath(gitFolderOf(root));
  if (own === pointer) return [];
  const isLinked = pathIn(join(own, "gitdir"), /(.*)/, own) === pointer && existsSync(join(own, "../../objects"));
  if (isLinked) return [resolve(own, "../..")];
  return pathIn(join(own, "config"), /^\s*worktree *=(.*)/m, own) === root ? [own] : [];
}

/** Where a program's writes are recorded for undo. A git folder elsewhere counts if its path shows it for one. */
export function recordedFolders(place: Project): string[] {
  const elsewhere = gitFolders(place.workspace.root).filter((folder) => folder.split(sep).includes(".git"));
  return [...projectFolders(place), ...elsewhere];
}

/** Where a confined command may write. A `frozen` one gets no part of the project. */
export function writablePaths(place: Project, frozen: boolean): string[] {
  const paths = [...devices, tmpdir(), "/tmp", "/var/tmp", "/dev/shm"];
  if (!frozen)
    paths.push(
      ...projectFolders(place),
      ...gitFolders(place.workspace.root),
      ...packageCaches().map(({ path }) => path),
    );
  return [...new Set(paths.filter((path) => existsSync(path)).map((path) => realpathSync(path)))];
}
