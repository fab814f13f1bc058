import { resolve } from "node:path";
import { once } from "./scoped.ts";

/**
 * The folder that holds `cmd/git.exe` and `bin/bash.exe`. The `git` on the path does not tell: in Git Bash it is a
 * deeper copy, and Scoop's is a shim.
 */
export const gitForWindows = once((): string | undefined => {
  const git = Bun.which("git");
  // Such as C:/Program Files/Git/mingw64/libexec/git-core.
  const helpers = git && Bun.spawnSync([git, "--exec-path"], { windowsHide: true }).stdout.toString().trim();
  return helpers ? resolve(helpers, "../../..") : undefined;
});
