// The programs of one launch, as the listener's thread sees them: it decides their calls, and records their writes.

import { closeSync, constants, openSync, type Stats } from "node:fs";
import { constants as system } from "node:os";
import { remoteAddressOf } from "../../process/intercept/addresses.ts";
import { type FileOperation, fileOperationOf, opensOnlyToRead } from "../../process/intercept/operations.ts";
import { mayBeInCall, type PausedCall, programOf, UnreadableCaller } from "../../process/intercept/paused-call.ts";
import { libc } from "../../process/libc.ts";
import { type Blocked, blockFor, type KernelGuard } from "../../security/kernel-guard.ts";
import { describeError, errorCode } from "../../support/errors.ts";
import { pathToBytes } from "../../support/path-bytes.ts";
import { type LogTarget, WriteLog } from "../write-log.ts";
import type { WatchReport } from "./messages.ts";

const { EACCES, EIO, ENETUNREACH, ENOSPC } = system.errno;
const maxBlocked = 20;
const [setLeaseSignal, setLease, readLease] = [10, 1024, 0];

/** Writes through a descriptor are not paused. The kernel refuses a read lease while any process has one. */
function isOpenForWriting(path: string): boolean {
  let descriptor: number;
  try {
    descriptor = openSync(pathToBytes(path), constants.O_RDONLY | constants.O_NONBLOCK);
  } catch {
    return false;
  }
  // A writer that comes during the lease causes a signal, and the default one would end cadet.
  libc().fcntl(descriptor, setLeaseSignal, system.signals.SIGURG);
  const isRefused = libc().fcntl(descriptor, setLease, readLease) !== 0;
  closeSync(descriptor);
  return isRefused;
}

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

  recordIn(target: LogTarget): void {
    const next = new WriteLog(target, "program");
    // A server may keep a file open from one call to the next.
    for (const path of this.log?.unsettledPaths() ?? []) next.beforeChange(path, "overwrite");
    this.log?.settle();
    this.log = next;
  }

  /** The error to fail a call with, or 0 to let it go on. */
  decide(call: PausedCall, guard: KernelGuard): number {
    const isNetworkCall = /^(connect|send)/.test(call.name ?? "");
    let operation: FileOperation | undefined;
    try {
      const address = isNetworkCall ? remoteAddressOf(call) : undefined;
      if (address) return this.refuse({ rule: "network", subject: address }, ENETUNREACH);
      operation = fileOperationOf(call);
    } catch (error) {
      if (error instanceof UnreadableCaller) return this.decideUnseen(call, guard, isNetworkCall);
      // The path leads nowhere, and the kernel will say so.
      if (!errorCode(error)) throw error;
    }
    if (!operation) return 0;
    const blocked = blockFor(guard, operation, () => programOf(call.thread) === "git");
    if (blocked) return this.refuse(blocked, blocked.rule === "outside" && operation.kind !== "chmod" ? 0 : EACCES);
    return this.save(call, operation);
  }

  /** What has happened since the last report. Files that are still being written are noted only if `evenBusy`. */
  takeReport(evenBusy: boolean): WatchReport {
    const inFlight = new Set<string>();
    for (const [thread, { number, paths }] of this.latestCalls) {
      if (mayBeInCall(thread, number)) for (const path of paths) inFlight.add(path);
      else this.latestCalls.delete(thread);
    }
    const isBusy = (path: string, stats?: Stats) =>
      inFlight.has(path) || (stats?.isFile() === true && isOpenForWriting(path));
    const report = this.report;
    this.report = emptyReport();
    try {
      report.changes = this.log?.settle(isBusy, evenBusy) ?? [];
    } catch (error) {
      // The old versions are in the journal, which is all that undo needs.
      report.changedMore = true;
      report.storeFailure ??= evenBusy ? describeError(error) : undefined;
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
    const reason = `${programOf(call.thread)} hides its memory, so the files that it wrote are not known`;
    if (opensOnlyToRead(call)) return confinement?.closed.length ? EACCES : 0;
    this.log?.mention({ type: "gap", reason });
    return 0;
  }

  private save({ thread, number }: PausedCall, operation: FileOperation): number {
    try {
      const paths = this.log?.beforeOperation(operation) ?? [];
      if (paths.length > 0) this.latestCalls.set(thread, { number, paths });
      return 0;
    } catch (error) {
      this.report.storeFailure ??= describeError(error);
      return errorCode(error) === "ENOSPC" ? ENOSPC : EIO;
    }
  }
}
