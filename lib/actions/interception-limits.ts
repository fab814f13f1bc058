// The runs and the programs whose writes cannot be intercepted, and are found by a scan.

import { statSync } from "node:fs";
import { whyNoInterception } from "../process/intercept/support.ts";
import type { Context, Runtime } from "../runtime/context.ts";
import { scoped } from "../support/scoped.ts";
import { runningListener } from "../undo/intercept/listener.ts";

const mentions = (programs: string) => new RegExp(`(^|[\\s;&|(\`/])(${programs.replaceAll(" ", "|")})(?![\\w./-])`);

/** These gain privileges when they start. For anyone but root, the kernel forbids that under a filter. */
const privileged = mentions("sudo su doas pkexec run0 snap flatpak fusermount3? mount umount ping newgrp sg crontab");
const setIdBits = 0o6000;

/** Whether a line names such a program, or any other that is setuid or setgid. One inside a script is not seen. */
export function gainsPrivileges(line: string, cwd: string): boolean {
  if (privileged.test(line)) return true;
  const commands = new Set(line.match(/(?<=(^|[\n;&|(`])[ \t]*)[\w./-]+/g));
  return commands.values().some((command) => {
    const program = Bun.which(command, { cwd });
    return program !== null && (statSync(program).mode & setIdBits) !== 0;
  });
}

export const privilegeRefused = /"no new privileges" flag|effective uid is not 0|snap-confine/;

/** These have another process do the writing, which is no child of cadet's. */
export const delegating = mentions(
  "docker docker-compose podman nerdctl vagrant systemd-run tmux gradlew? mvnd bazel(isk)? buck2 sbt",
);

/** A script turned out to need privileges, so unconfined programs are no longer intercepted. */
export const privilegesOf = scoped((_runtime: Runtime) => ({ areNeeded: false }));

/** Why programs' writes are found by a scan in this run, if they are. */
export function whyScanning({ runtime, settings }: Pick<Context, "runtime" | "settings">): string | undefined {
  if (!settings["checkpoints.intercept"]) return "checkpoints.intercept is off";
  if (runtime.options.fullAccess) return "--full-access lets programs outlive cadet";
  return whyNoInterception() ?? runningListener()?.failure;
}

/** Whether a line has had another process do its work, as `docker` does. */
export const delegationOf = scoped((_runtime: Runtime) => ({ hasHappened: false }));
