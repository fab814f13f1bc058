// What cadet's main thread and the listener's say to each other.

import type { CallSource } from "../../process/launcher.ts";
import type { Blocked, KernelGuard } from "../../security/kernel-guard.ts";
import type { Change } from "../version.ts";
import type { LogTarget } from "../write-log.ts";

export type ListenerRequest =
  | { type: "listen"; source: CallSource; guard: KernelGuard }
  /** From now on the writes of the programs with this tag are recorded there. */
  | { type: "record"; tag: number; target: LogTarget }
  /** Asks for a report, of one tag or of all, that includes the files which are still being written. */
  | { type: "settle"; id: number; tag?: number }
  | { type: "stop" };

/** What the programs with one tag have done since the last report. */
export interface WatchReport {
  changes: Change[];
  blocked: Blocked[];
  /** Why a change was refused because it could not be saved first. */
  storeFailure?: string;
  /** They changed something that is not among the changes: a build cache, or a file that could not be told. */
  changedMore?: boolean;
}

export type ListenerReply =
  | { type: "report"; tag: number; report: WatchReport }
  | { type: "settled"; id: number }
  /** All the programs with this tag have ended. */
  | { type: "ended"; tag: number }
  | { type: "failed"; reason: string }
  /** No program is left that could send a call to this descriptor. */
  | { type: "unused"; descriptor: number };
