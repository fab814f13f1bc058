import type { Spawn } from "../process/spawn.ts";
import type { Runtime } from "../runtime/context.ts";
import { openListener } from "../undo/intercept/listener.ts";
import type { Recording } from "../undo/recorder.ts";
import { launcherFor } from "./confining.ts";
import { delegating, gainsPrivileges, whyScanning } from "./interception-limits.ts";

/** A program that serves many actions, as an MCP server does. */
export interface ServerLaunch {
  /** Absent when its writes cannot be intercepted. */
  spawn?: Spawn;
  /** Records what it changes from now on as part of this action. */
  recordFor(recording: Recording | undefined): Promise<void>;
}

export async function launchServer(runtime: Runtime, argv: string[]): Promise<ServerLaunch> {
  const line = argv.join(" ");
  const scanned: ServerLaunch = { recordFor: async (recording) => recording?.scan() };
  if (
    !runtime.settings["checkpoints.enabled"] ||
    whyScanning({ runtime, settings: runtime.settings }) ||
    gainsPrivileges(line, runtime.workspace.cwd) ||
    delegating.test(line)
  )
    return scanned;
  // A server is the user's own setup, so it is not confined, and keeps its network.
  const owner = { runtime, workspace: runtime.workspace, settings: { ...runtime.settings, "security.network": true } };
  const launcher = await launcherFor(owner, { confinement: "none", intercepts: true, checkFiles: [] });
  if (!launcher.calls) return scanned;
  const listener = openListener();
  let current: Recording | undefined;
  let tag = 0;
  return {
    spawn(launch, descriptors) {
      tag = listener.newTag(({ changes, changedMore }) => current?.onChanges(changes, changedMore));
      if (current) listener.record(tag, current.target);
      return launcher.spawn(launch, descriptors, tag);
    },
    async recordFor(recording) {
      if (!recording) return;
      await listener.settle(tag);
      current = recording;
      listener.record(tag, recording.target);
      recording.beforeEnd(() => listener.settle(tag));
    },
  };
}
