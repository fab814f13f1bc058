// The programs of one launch, as the listener's thread sees them: it decides their calls, and records their writes.

import type { Stats } from "node:fs";
import { constants as system } from "node:os";
import { networkCalls, remoteAddressOf } from "../../process/intercept/addresses.ts";
import { type FileOperation, fileOperationOf, opensOnlyToRead } from "../../process/intercept/operations.ts";
import { mayBeInCall, type PausedCall, programOf, UnreadableCaller } from "../../process/intercept/paused-call.ts";
import { noteMkdir } from "../../process/intercept/real-folders.ts";
import { heldBy, mayBeOpenForWriting } from "../../process/intercept/writers.ts";
import { type Blocked, blockFor, type KernelGuard } from "../../security/kernel-guard.ts";
import { errorCode } from "../../support/errors.ts";
import { once } from "../../support/scoped.ts";
import { beforeOperation } from "../program-writes.ts";
import { describeStoreError } from "../store/journal.ts";
import { type LogTarget, WriteLog } from "../write-log.ts";
import type { WatchReport } from "./messages.ts";

const { EACCES, EIO, ENETUNREACH, ENOSPC } = system.errno;
const maxBlocked = 20;
const pathErrors = ["ENOENT", "ENOTDIR", "EACCES", "EPERM", "ELOOP", "ENAMETOOLONG", "EFAULT", "EINVAL", "ESRCH"];
/** They hide their memory, and write only in folders of their own. */
const keyAgents = ["ssh-agent", "gpg-agent"];

const emptyReport = (): WatchReport => ({ changes: [], blocked: [] });

export class Watched {
  private log?: WriteLog;
  private report = emptyReport();
  /** Each thread's latest call that changes a recorded path. It has been allowed, but may not have happened yet. */
  private readonly latestCalls = new Map<number, { number: number; paths: string[] }>();

  constructor(readonly tag: number) {}

  get hasUnsettled(): boolean {
    return this.log?.hasUnsettled ?? false;
  }

  get hasBlocked(): boolean {
    return this.report.blocked.length > 0;
  }

  recordIn(target: LogTarget): void {
    const earlier = this.log;
    this.log = new WriteLog(target, "program");
    try {
      // A server may keep a file open from one call to the next.
      for (const path of earlier?.unsettledPaths() ?? []) this.log.beforeChange(path, "overwrite");
      earlier?.settle();
    } catch (error) {
      this.noteFailure(error);
    }
  }

  /** The error to fail a call with, or 0 to let it go on. A call that cannot be recorded fails, and only that one. */
  decide(call: PausedCall, guard: KernelGuard): number {
    try {
      return this.examine(call, guard);
    } catch (error) {
      this.noteFailure(error);
      return errorCode(error) === "ENOSPC" ? ENOSPC : EIO;
    }
  }

  private examine(call: PausedCall, guard: KernelGuard): number {
    const isNetworkCall = networkCalls.has(call.name);
    let operation: FileOperation | undefined;
    try {
      const address = isNetworkCall ? remoteAddressOf(call) : undefined;
      if (address) return this.refuse({ rule: "network", subject: address }, ENETUNREACH);
      operation = fileOperationOf(call);
    } catch (error) {
      if (error instanceof UnreadableCaller) return this.decideUnseen(call, guard, isNetworkCall);
      // The path leads nowhere, and the kernel will say so.
      if (!pathErrors.includes(errorCode(error) ?? "")) throw error;
    }
    if (!operation) return 0;
    const blocked = blockFor(guard, operation, () => programOf(call.thread) === "git");
    if (blocked) return this.refuse(blocked, blocked.rule === "outside" && operation.kind !== "chmod" ? 0 : EACCES);
    const paths = this.log ? beforeOperation(this.log, operation) : [];
    if (paths.length > 0) this.latestCalls.set(call.thread, { number: call.number, paths });
    if (operation.kind === "mkdir") noteMkdir(operation.path);
    return 0;
  }

  /** What has happened since the last report. Files that are still being written are noted only if `evenBusy`. */
  takeReport(evenBusy: boolean, processes: () => number[]): WatchReport {
    const inFlight = new Set<string>();
    for (const [thread, { number, paths }] of this.latestCalls) {
      if (mayBeInCall(thread, number)) for (const path of paths) inFlight.add(path);
      else this.latestCalls.delete(thread);
    }
    // Whoever has a file open may be someone else, such as the user's app with its database.
    const holders = once(() => heldBy(processes()));
    const isBusy = (path: string, stats?: Stats) =>
      inFlight.has(path) || (stats?.isFile() === true && mayBeOpenForWriting(path) && holders()(stats.ino));
    const report = this.report;
    this.report = emptyReport();
    try {
      report.changes = this.log?.settle(isBusy, evenBusy) ?? [];
    } catch (error) {
      // The old versions are in the journal, which is all that undo needs.
      report.changedMore = true;
      report.storeFailure ??= evenBusy ? describeStoreError(error) : undefined;
    }
    report.changedMore ||= this.log?.takeMentioned();
    return report;
  }

  /** With `errno` 0 the call goes on, to be refused by Landlock. */
  private refuse(blocked: Blocked, errno: number): number {
    const all = this.report.blocked;
    if (all.length < maxBlocked && !all.some(({ subject }) => subject === blocked.subject)) all.push(blocked);
    return errno;
  }

  private decideUnseen(call: PausedCall, { confinement }: KernelGuard, isNetworkCall: boolean): number {
    if (isNetworkCall || confinement?.isReader) return EACCES;
    if (opensOnlyToRead(call)) return confinement?.closed.length ? EACCES : 0;
    const program = programOf(call.thread);
    const reason = `${program} hides its memory, so the files that it wrote are not known`;
    if (!keyAgents.includes(program)) this.log?.mention({ type: "gap", reason });
    return 0;
  }

  private noteFailure(error: unknown): void {
    this.report.storeFailure ??= describeStoreError(error);
  }
}
