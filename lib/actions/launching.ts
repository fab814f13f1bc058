// Decides how a program is started: in which sandbox, and whether its writes are intercepted or found by a scan.

import { cannotLimitNetwork, interceptedVariable, whyNoInterception } from "../process/intercept/support.ts";
import { prepareLauncher } from "../process/launcher.ts";
import type { Spawn } from "../process/spawn.ts";
import { checkScriptsOf, linesThatNeedMore } from "../runtime/access-policy.ts";
import { type ActionContext, type Context, deriveContext, notify } from "../runtime/context.ts";
import { approvesAll, readOnlyReason } from "../runtime/mode.ts";
import type { Blocked } from "../security/kernel-guard.ts";
import { isChange } from "../security/shell/findings.ts";
import { CadetError } from "../support/errors.ts";
import { openListener, runningListener } from "../undo/intercept/listener.ts";
import type { WatchReport } from "../undo/intercept/messages.ts";
import type { Recording } from "../undo/recorder.ts";
import { noStore } from "../undo/store/no-store.ts";
import { explainBlocks, howToAsk } from "./blocked-hints.ts";
import { launcherFor, prepareForBuilds, type SandboxProfile, warnUnconfined } from "./confining.ts";
import {
  delegating,
  delegationOf,
  gainsPrivileges,
  privilegeRefused,
  privilegesOf,
  whyScanning,
} from "./interception-limits.ts";
import { checkpointed, recorderOf } from "./recording.ts";

export interface ProgramLaunch {
  spawn: Spawn;
  /** Once the program has ended: what the kernel kept it from, and what would allow that. */
  explain(output: string, failed: boolean): Promise<string | undefined>;
  /** Set once a write of the program's has been refused because undo could not save the file. */
  storeFailure(): string | undefined;
  /** Records what it changes from now on as part of a later action, such as one that types at its terminal. */
  recordFor(recording: Recording | undefined): Promise<void>;
}

function confinementOf(context: ActionContext): SandboxProfile["confinement"] {
  if (context.needsReaderSandbox) return "reader";
  if (!context.confined || !context.settings["security.isolation"] || context.runtime.options.fullAccess) return "none";
  return readOnlyReason(context) ? "frozen" : "project";
}

function profileOf(context: ActionContext, line: string): SandboxProfile {
  const { runtime, settings, caller, recording } = context;
  const confinement = confinementOf(context);
  const checkFiles = caller === "model" ? checkScriptsOf(context) : [];
  const needsInterception = confinement === "reader" || !settings["security.network"];
  const isUseful = recording !== undefined || confinement !== "none" || checkFiles.length > 0;
  const wouldBreak =
    confinement === "none" &&
    process.getuid?.() !== 0 &&
    (privilegesOf(runtime).areNeeded || gainsPrivileges(line, context.workspace.cwd));
  const isPossible = !whyNoInterception() && !runningListener()?.failure;
  return {
    confinement,
    readsElsewhere: confinement === "reader" && (!context.confined || approvesAll(context)),
    checkFiles,
    intercepts: needsInterception ? isPossible : isUseful && !wouldBreak && !whyScanning(context),
  };
}

const thinkingMs = 150;

/** Starts the launcher and the listener, or the first snapshot, so that the first command does not wait for them. */
export function prepareLaunching(context: Context): void {
  if (process.platform === "linux") prepareLauncher();
  if (!whyScanning(context)) openListener();
  else if (context.settings["checkpoints.enabled"] && !readOnlyReason(context)) {
    // A snapshot is real work, so it begins only once the model has been thinking for a moment.
    setTimeout(async () => (await recorderOf(context)).warmScanner(), thinkingMs).unref();
  }
}

async function scanFor(recording: Recording, line: string, { workspace }: Context): Promise<void> {
  const { screenShell } = await import("../security/shell/screen.ts");
  const { paths } = screenShell(line, workspace);
  await recording.scan(paths.flatMap(({ use, path }) => (path && use !== "add" && isChange(use) ? path : [])));
}

/** `line` is the shell line that will run, or as much of it as is known. */
export async function launchFor(context: ActionContext, line: string): Promise<ProgramLaunch> {
  const { recording, settings, runtime } = context;
  const profile = profileOf(context, line);
  if (profile.confinement === "project" && !context.readOnly) prepareForBuilds(context);
  const launcher = await launcherFor(context, profile);
  const isEnforced = process.platform === "linux" ? launcher.calls !== undefined : launcher.confines;
  if (!isEnforced && !settings["security.network"]) throw cannotLimitNetwork();
  if (profile.confinement === "reader" && !(isEnforced && launcher.confines)) {
    throw new CadetError(
      "This command runs unasked only in a sandbox for reading, which could not be set up. Name its files.",
    );
  }
  if (profile.confinement !== "none" && !launcher.confines) warnUnconfined(context);

  if (delegating.test(line)) delegationOf(runtime).hasHappened = true;

  const blocked: Blocked[] = [];
  let storeFailure: string | undefined;
  let current = recording;
  function onReport(report: WatchReport): void {
    blocked.push(...report.blocked);
    if (report.storeFailure && !storeFailure) notify(context, "warning", noStore(report.storeFailure).message);
    storeFailure ??= report.storeFailure && noStore(report.storeFailure).message;
    current?.onChanges(report.changes, report.changedMore);
  }
  const listener = launcher.calls && openListener();
  const tags: number[] = [];
  const settle = async () => void (await Promise.all(tags.map((tag) => listener?.settle(tag))));
  let settling: Promise<void> | undefined;
  const target = listener && !delegating.test(line) && !whyScanning(context) ? recording?.target : undefined;
  if (target) recording?.beforeEnd(() => settling ?? settle());
  else if (recording) await scanFor(recording, line, context);

  return {
    spawn(launch, descriptors) {
      if (!listener) return launcher.spawn(launch, descriptors);
      const tag = listener.newTag(onReport);
      tags.push(tag);
      if (target) listener.record(tag, target);
      return launcher.spawn({ ...launch, env: { ...launch.env, [interceptedVariable]: "1" } }, descriptors, tag);
    },
    storeFailure: () => storeFailure,
    async recordFor(later) {
      if (!later || !listener || delegating.test(line) || whyScanning(context)) return later?.scan();
      await settle();
      current = later;
      for (const tag of tags) listener.record(tag, later.target);
      later.beforeEnd(settle);
    },
    async explain(output, failed) {
      settling = recording || failed || tags.some((tag) => listener?.mayHaveBlocked(tag)) ? settle() : undefined;
      await settling;
      if (listener?.failure)
        return `cadet stopped following this command (${listener.failure}), so its writes failed. Run it again.`;
      if (listener && profile.confinement === "none" && privilegeRefused.test(output)) {
        privilegesOf(runtime).areNeeded = true;
        return "That program needs privileges, which it could not gain while its writes were recorded. Run it again: it now can.";
      }
      const sandbox = { isConfined: profile.confinement !== "none" && launcher.confines, closed: launcher.closed };
      const hint = explainBlocks(context, { blocked, output, failed, ...sandbox });
      if (hint?.includes(howToAsk)) linesThatNeedMore(runtime).add(line);
      return hint;
    },
  };
}

/**
 * Runs a program that is no action of the task's and may still change files, as a hook does. Where recording that would
 * take a scan, it is recorded only if it `isWorthScan`.
 */
export async function recordedAside<T>(
  context: Context,
  { label, isWorthScan }: { label: string; isWorthScan: boolean },
  work: (context: Context) => Promise<T>,
): Promise<T> {
  const own = deriveContext(context);
  if (readOnlyReason(own) || (whyScanning(own) && !isWorthScan)) return work(own);
  return (await checkpointed(own, { label }, work)).value;
}
