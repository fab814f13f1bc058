// Works out what the kernel is to hold a context's programs to, and keeps a launcher for each such sandbox.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Launcher, openLauncher } from "../process/launcher.ts";
import { noSandbox, type Sandbox } from "../process/sandbox.ts";
import { type Context, notify, type Runtime } from "../runtime/context.ts";
import { defineService } from "../runtime/services.ts";
import { closedCadetState, closedHomeCredentials } from "../security/closed-paths.ts";
import type { KernelGuard } from "../security/kernel-guard.ts";
import { projectSetupFiles } from "../security/trust.ts";
import { devices, gitFolders, makeMissingCaches, writablePaths } from "../security/writable.ts";
import { isUnder, makePrivateDir } from "../support/files.ts";
import { openListener } from "../undo/intercept/listener.ts";

export interface SandboxProfile {
  /** `frozen` programs cannot write in the project, and a `reader` can write nowhere. */
  confinement: "none" | "project" | "frozen" | "reader";
  /** For a `reader`: it was approved, and so may read outside the project. */
  readsElsewhere?: boolean;
  intercepts: boolean;
  /** Files that no program may change. */
  checkFiles: string[];
}

export interface ProfileLauncher extends Launcher {
  /** The credentials that its programs cannot read. */
  closed: string[];
}

const stateOf = defineService(
  "launcher",
  (_runtime: Runtime) => ({
    warned: false,
    cachesMade: false,
    current: new Map<string, Promise<ProfileLauncher>>(),
    all: [] as Promise<ProfileLauncher>[],
  }),
  ({ all }) => Promise.allSettled(all.map(async (opening) => (await opening).close())),
);

type Owner = Pick<Context, "runtime" | "settings" | "workspace">;

function rulesFor(
  context: Owner,
  { confinement, readsElsewhere }: SandboxProfile,
): Pick<KernelGuard, "confinement"> & { sandbox: Sandbox } {
  const { workspace, settings } = context;
  const isReader = confinement === "reader";
  const network = isReader ? "none" : settings["security.network"] ? "any" : "loopback";
  if (confinement === "none") return { sandbox: { ...noSandbox, network } };

  const writable = isReader ? devices.filter(existsSync) : writablePaths(context, confinement === "frozen");
  const state = closedCadetState(context);
  // A rule of Landlock's needs its folder to exist.
  Promise.try(makePrivateDir, workspace.artifactsDir).catch(() => {});
  const closed = [...closedHomeCredentials(context), ...state.folders];
  // Landlock closes a path by leaving its folder out, and a file made in that folder later could then not be read.
  const isInWritable = (path: string) =>
    process.platform === "linux" && writable.some((folder) => isUnder(folder, path));
  const ownGit = [join(workspace.root, ".git"), ...gitFolders(workspace.root)];
  const unwritable = [...ownGit.map((folder) => join(folder, "hooks")), ...projectSetupFiles(workspace)];
  return {
    sandbox: {
      writable,
      unwritable,
      unreadable: closed.filter((path) => !isInWritable(path)),
      readable: state.except,
      network,
    },
    confinement: {
      writable,
      closed: closed.filter(isInWritable),
      readable: state.except,
      gitFolders: ownGit,
      isReader,
      readsElsewhere,
    },
  };
}

async function open(context: Owner, profile: SandboxProfile): Promise<ProfileLauncher> {
  const { workspace, settings } = context;
  const { sandbox, confinement } = rulesFor(context, profile);
  const isReader = profile.confinement === "reader";
  const reads = isReader || Boolean(confinement?.closed.length);
  const traps = profile.intercepts ? { reads, network: sandbox.network, freezesAttributes: isReader } : undefined;
  const listener = traps && openListener();
  const launcher = await openLauncher(sandbox, traps);
  // Without Landlock nothing else is held back either, so that a command's limits are the stated ones or none.
  const guard = {
    workspace,
    settings,
    checkFiles: profile.checkFiles,
    confinement: launcher.confines ? confinement : undefined,
  };
  if (launcher.calls) listener?.listen(launcher.calls, guard);
  return { ...launcher, closed: [...sandbox.unreadable, ...(confinement?.closed ?? [])] };
}

export function launcherFor(context: Owner, profile: SandboxProfile): Promise<ProfileLauncher> {
  const { runtime, settings, workspace } = context;
  const { current, all } = stateOf(runtime);
  const rules = (["addDirs", "autoApprove", "deny", "network"] as const).map((name) => settings[`security.${name}`]);
  return current.getOrInsertComputed(JSON.stringify([profile, workspace.root, rules]), () => {
    const opening = open(context, profile);
    all.push(opening);
    return opening;
  });
}

/** Called before a confined command that may build or install, so that a run which only reads makes no folders. */
export function prepareForBuilds({ runtime }: Context): void {
  const state = stateOf(runtime);
  if (state.cachesMade) return;
  state.cachesMade = true;
  // The kernel's rules cannot be widened, so later commands get new ones.
  if (makeMissingCaches()) state.current.clear();
}

export function warnUnconfined(context: Context): void {
  const state = stateOf(context.runtime);
  if (state.warned) return;
  state.warned = true;
  notify(context, "warning", "This system cannot confine commands, so they can read and write wherever you can.");
}
