// The events that the library emits and every front consumes, and the questions that a front answers.

import type { FailureReason, Status } from "./support/errors.ts";

export interface Usage {
  requests: number;
  /** All input, cached or not. */
  inputTokens: number;
  cachedTokens: number;
  outputTokens: number;
  /** US dollars. Absent when the price is unknown or an account's plan pays. */
  cost?: number;
  /** The provider did not report the counts, so they come from the length of the text. */
  estimated: boolean;
}

export interface ContextFill {
  tokens: number;
  window: number;
}

export interface FileChange {
  /** As shown to the user: relative to the starting folder. */
  path: string;
  added: number;
  removed: number;
  /** Unified hunks, bounded in length. */
  diff: string;
}

/** How a command's text is drawn. Program output is `plain`, and shown as printed. In `colors`, each `#rrggbb` tints what follows it. */
export type TextFormat = "plain" | "markdown" | "diff" | "colors";

export type NoticeLevel = "info" | "success" | "warning" | "error" | "debug";

export type Mode = "agent" | "plan";

export interface Todo {
  id: number;
  text: string;
  priority: "high" | "medium" | "low";
  status: "pending" | "in_progress" | "completed";
}

type EventBody =
  | { type: "task_start"; task: string; session: string; text: string; mode: Mode }
  | { type: "task_end"; task: string; status: Status; text: string }
  | { type: "request_start"; iteration: number; provider: string; model: string; estimatedTokens: number }
  /** The model has started to reason. */
  | { type: "reasoning" }
  /** A piece of the reasoning that the provider offers for display. It has `text` only under `ui.showReasoning`. */
  | { type: "reasoning_delta"; chars: number; text?: string }
  | { type: "text_delta"; text: string }
  /**
   * The request failed, and is sent again at `until`, in milliseconds since 1970. Text streamed since `request_start` is
   * void. `attempt` is 0 for a request that is not sent yet, because the provider told an earlier one to wait.
   */
  | { type: "retry"; attempt: number; delayMs: number; until: number; reason: string }
  /** `usage` is this request's and `total` the session's. `plan` says that an account's plan pays. */
  | { type: "request_end"; usage: Usage; total: Usage; durationMs: number; window: number; plan: boolean }
  /** The whole text of a reply that is not the final answer. It repeats the deltas, when there were any. */
  | { type: "commentary"; text: string }
  /** A message that the user sent during the task goes to the model now. */
  | { type: "steering"; text: string }
  /** The todo list, whole, after a change. */
  | { type: "todos"; todos: Todo[] }
  | { type: "step_start"; id: string; index: number; command: string; label: string; reason?: string }
  /** Live output of a step, or of a person's own command when `id` is absent. */
  | { type: "output"; id?: string; text: string }
  | {
      type: "step_end";
      id: string;
      index: number;
      ok: boolean;
      /** It has not run: the harness's gate keeps it for later. */
      held?: boolean;
      text: string;
      changes: FileChange[];
      durationMs: number;
    }
  | { type: "approval"; title: string; subject: string; choice: Approval["choice"] }
  | { type: "notice"; level: NoticeLevel; text: string }
  | { type: "progress"; label: string; done: number; total: number }
  | { type: "compaction"; tier: "trim" | "summary" | "drop"; tokensBefore: number; tokensAfter: number }
  | { type: "worker_start"; task: string; of: number }
  | { type: "worker_end"; status: Status; text: string }
  /** The conversation was replaced by a saved one or an empty one. `turns` are its latest, oldest first. */
  | { type: "session"; session?: string; turns: { role: "user" | "assistant"; text: string }[] }
  /** What is running in the background changed. */
  | { type: "background"; kind: "jobs" | "timers"; count: number }
  /** A command asks the shell to do something that only it can. */
  | { type: "shell_request"; action: "clear" | "quit" | "preferences"; section?: string }
  | ResultEvent;

/** Where the work of a run under `--worktree` is. All are `null` when it changed nothing, and so left nothing behind. */
export interface WorktreeResult {
  name: string | null;
  path: string | null;
  branch: string | null;
}

/** A move to a fallback model. The names are `provider/model`. */
export interface ModelSwitch {
  from: string;
  to: string;
  reason: string;
}

/** An action of a model's that did not run. A `blocked` one needed approval, and nobody could be asked. */
export interface Denial {
  action: string;
  status: "blocked" | "refused";
  reason: string;
  /** Neither undo nor confinement would have covered it, as with a push. */
  irreversible?: boolean;
  /** The number of the worker that asked. */
  worker?: number;
}

export interface CheckResult {
  command: string;
  /** Whether it passed after the task's last change. */
  passed: boolean;
  /** The existing tests, and the files that define the test command, which the task changed or deleted. */
  changedFiles: string[];
}

export interface AttemptResult extends Pick<ResultEvent, "task" | "status" | "reason" | "model" | "changedFiles"> {
  takenBack: boolean;
}

export interface ResultEvent {
  type: "result";
  status: Status;
  exitCode: number;
  /** The answer, a command's output, or the reason for a failure. */
  text: string;
  session: string | null;
  /** The id that `undo` and `task` take. */
  task: string | null;
  changedFiles: string[];
  durationMs: number;
  denied: Denial[];
  check?: CheckResult;
  /** Present when the status is `failed` or `unreachable`. */
  reason?: FailureReason;
  /** Under `--attempts`, each one in order. */
  attempts?: AttemptResult[];
  /** Under `--atomic` or `--attempts`, a run that failed has had its changes taken back. */
  takenBack?: boolean;
  usage: Usage;
  worktree?: WorktreeResult;
  /** The model that answered last, as `provider/model`. */
  model?: string;
  /** Present when a fallback model took over. */
  fallbacks?: ModelSwitch[];
  /** Present when the run did not succeed and `text` is still an answer or output, not the reason. */
  error?: string;
  /** A summary or hint for the reader that is no part of the output. */
  note?: string;
  format?: TextFormat;
  /** The same result as a value, for programs. */
  data?: unknown;
}

/** An event of a worker carries its number, from 1. A delegated sub-agent is worker 0. */
export type CadetEvent = EventBody & { worker?: number };

export type Emit = (event: CadetEvent) => void;

export interface ApprovalRequest {
  /** A question, such as "Run this command?". */
  title: string;
  /** All that will run: the command, the diff or the address. */
  detail: string;
  format: TextFormat;
  /** Why this needs a person, when that is not plain. */
  reason?: string;
  /** The tool that asks. Absent when only a person who sees the action may approve it. */
  tool?: string;
  /** What `session` and `project` would allow from now on, in words. Without it they approve only this once. */
  scope?: string;
  /** The step that waits for the answer. */
  step?: string;
  /** The files that would change, whole, for an editor to draw its own diff. Absent content means no file. */
  files?: { path: string; before?: Uint8Array; after?: Uint8Array }[];
}

export type Approval = { choice: "once" | "session" | "project" } | { choice: "no"; instruction?: string };

export interface Choice {
  value: string;
  label: string;
  hint?: string;
  /** A way to give a value of one's own, which is still offered when a search finds nothing. */
  fallback?: boolean;
}

/** Puts questions to a person. A cancelled question answers no, or `undefined`. */
export interface Asker {
  approve(request: ApprovalRequest, signal: AbortSignal): Promise<Approval>;
  confirm(question: string, options: { detail?: string; byDefault?: boolean }, signal: AbortSignal): Promise<boolean>;
  choose(question: string, choices: Choice[], signal: AbortSignal): Promise<string | undefined>;
  /** A model's own question. The answer is a choice, or other words. A front without this offers the model no `askuser`. */
  question?(question: string, choices: string[], signal: AbortSignal): Promise<string | undefined>;
  text(
    question: string,
    /** `link` is an address that a notice has just given. A dialog that covers the notice must offer it too. */
    options: { masked?: boolean; initial?: string; link?: string },
    signal: AbortSignal,
  ): Promise<string | undefined>;
}

/** Whether a result's `text` is an answer or a command's output, and not the reason for a failure. */
export function hasOutput({ status = "done", error }: { status?: Status; error?: string }): boolean {
  return status === "done" || error !== undefined;
}

export function noUsage(): Usage {
  return { requests: 0, inputTokens: 0, cachedTokens: 0, outputTokens: 0, estimated: false };
}

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    requests: a.requests + b.requests,
    inputTokens: a.inputTokens + b.inputTokens,
    cachedTokens: a.cachedTokens + b.cachedTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    cost: a.cost === undefined && b.cost === undefined ? undefined : (a.cost ?? 0) + (b.cost ?? 0),
    estimated: a.estimated || b.estimated,
  };
}
