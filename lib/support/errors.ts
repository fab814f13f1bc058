/* lib/support holds helpers that know nothing of agents or projects: errors (this file), text, time, files and JSON. */

export const exitCodes = { done: 0, failed: 1, unreachable: 69, blocked: 77, stopped: 130 } as const;

export type Status = keyof typeof exitCodes;

/** Why a run failed, for a script to act on. */
export type FailureReason = "check" | "schema" | "budget" | "stuck" | "gave_up" | "provider" | "error";

/** A failure whose message is ready to show: it names the cause and the next step. */
export class CadetError extends Error {
  constructor(
    message: string,
    readonly status: Status = "failed",
    readonly reason?: FailureReason,
  ) {
    super(message);
  }
}

export const outOfBudget = (what: string): CadetError => new CadetError(`Out of budget: ${what}.`, "failed", "budget");

const systemCauses: Record<string, string> = {
  ENOENT: "does not exist",
  EACCES: "is not accessible: permission denied",
  EPERM: "is not accessible: permission denied",
  EISDIR: "is a folder, not a file",
  ENOTDIR: "has a file where a folder should be",
  ELOOP: "is a loop of symbolic links",
  ENAMETOOLONG: "is too long a name",
  ENOSPC: "could not be written: the disk is full",
  EDQUOT: "could not be written: the disk quota is used up",
  EFBIG: "could not be written: it would be larger than the system allows",
  EEXIST: "exists already",
  EROFS: "is on a read-only file system",
};

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** One sentence for anything thrown, never a stack trace. */
export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const { path } = error as NodeJS.ErrnoException;
  const cause = systemCauses[errorCode(error) ?? ""];
  return cause && path ? `${path} ${cause}.` : error.message;
}

export function statusOf(error: unknown): Status {
  return error instanceof CadetError ? error.status : "failed";
}
