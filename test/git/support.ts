import { chmodSync } from "node:fs";

export function addHook(project, name, script) {
  project.write(`.git/hooks/${name}`, `#!/bin/sh\n${script}\n`);
  chmodSync(project.path(`.git/hooks/${name}`), 0o755);
}

/** The last commit's subject, then its files. */
export const lastCommit = (project, ...before) =>
  project
    .git(...before, "show", "--name-only", "--no-renames", "--format=%s")
    .split("\n")
    .filter(Boolean);

export const status = (project) => project.git("status", "--porcelain").split("\n").filter(Boolean);
