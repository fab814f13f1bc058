import type { FileChange, TextFormat } from "../events.ts";
import type { Image, Pdf } from "../providers/model.ts";
import type { FailureReason, Status } from "../support/errors.ts";
import { CadetError, describeError, statusOf } from "../support/errors.ts";

export interface CommandResult {
  /** The output proper: all that a pipe receives. */
  text: string;
  /** More of the output, when the command itself had to cut `text`. It is kept in a file for a model. */
  uncut?: string;
  /** A summary or hint. The model gets it after the text, and a person on stderr. */
  note?: string;
  /** `done` when absent. To fail with only a reason, throw a `CadetError`. */
  status?: Status;
  /** Why the status is not `done`, when `text` is output all the same. */
  error?: string;
  /** For a failure. It is `error` when absent. */
  reason?: FailureReason;
  format?: TextFormat;
  /** The same result as a value, for `--json`. */
  data?: unknown;
  images?: Image[];
  pdfs?: Pdf[];
  changes?: FileChange[];
  /** Ends the calling model's run, with this result as its outcome. */
  endsRun?: boolean;
  /** The calls after this one in the same reply are not run. */
  skipsRest?: boolean;
  /** It reports on something that moves by itself, so the same call may repeat without being stuck. */
  waited?: boolean;
  /** The harness's gate kept it back for now. */
  held?: boolean;
  /** Set by the dispatch path when the command itself ran, which it does not if it is declined or a hook blocks it. */
  execution?: { checkpoint?: number };
}

export const succeeded = ({ status = "done" }: CommandResult): boolean => status === "done";

/** The result with one more line in its note, when there is one to add. */
export function withNote<Result extends CommandResult>(result: Result, line: string | undefined): Result {
  return { ...result, note: [result.note, line].filter(Boolean).join("\n") || undefined };
}

/** The result for something thrown. An abort is an interrupt, unless its reason is a failure such as a spent budget. */
export function failure(error: unknown, { signal }: { signal: AbortSignal }): CommandResult {
  if (signal.aborted && !(signal.reason instanceof CadetError)) return { text: "Stopped.", status: "stopped" };
  const cause = signal.aborted ? signal.reason : error;
  return {
    text: describeError(cause),
    status: statusOf(cause),
    reason: cause instanceof CadetError ? cause.reason : undefined,
  };
}
