import { existsSync, realpathSync, statSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { readTextIfPresent } from "../support/files.ts";
import { projectFolders } from "./paths.ts";
import type { Policy } from "./policy.ts";

const devices = ["/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts"];

/** Download caches only. The folders of programs beside them, such as `~/.cargo/bin`, stay shut. */
const packageCaches = [
  ".cache",
  "Library/Caches",
  ".npm",
  ".bun/install/cache",
  ".yarn/berry",
  ".local/share/pnpm/store",
  ".cargo/registry",
  ".cargo/git",
  ".cargo/.package-cache",
  ".cargo/.package-cache-mutate",
  ".cargo/.global-cache",
  "go/pkg",
  ".m2/repository",
  ".gradle",
  ".nuget/packages",
];

/** Where a linked work tree or a submodule keeps its repository. */
function gitFolders(root: string): string[] {
  const pointer = join(root, ".git");
  if (!statSync(pointer, { throwIfNoEntry: false })?.isFile()) return [];
  const own = resolve(
    root,
    readTextIfPresent(pointer)
      ?.replace(/^gitdir:/, "")
      .trim() ?? "",
  );
  if (!existsSync(join(own, "HEAD"))) return [];
  const common = resolve(own, readTextIfPresent(join(own, "commondir"))?.trim() ?? "");
  return existsSync(join(common, "objects")) ? [own, common] : [own];
}

/** Where a confined command may write. A `frozen` one gets no part of the project. */
export function writablePaths(place: Pick<Policy, "settings" | "workspace">, frozen: boolean): string[] {
  const scratch = [...devices, tmpdir(), "/tmp", "/var/tmp", "/dev/shm"];
  const caches = packageCaches.map((cache) => join(homedir(), cache));
  const paths = frozen
    ? scratch
    : [...scratch, ...projectFolders(place), ...gitFolders(place.workspace.root), ...caches];
  return [...new Set(paths.filter((path) => existsSync(path)).map((path) => realpathSync(path)))];
}
