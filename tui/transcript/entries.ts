import type { FileChange, NoticeLevel, TextFormat, Todo } from "../../lib/events.ts";

export interface Step {
  kind: "step";
  label: string;
  reason?: string;
  output: string;
  /** What the person answered, when they were asked. */
  decision?: string;
  /** Absent while it runs. */
  outcome?: { ok: boolean; held?: boolean; durationMs: number; changes: FileChange[] };
}

/** A quiet line, such as the time spent thinking, with more behind it. */
export interface Aside {
  kind: "aside";
  label: string;
  detail: string;
  /** It shows the end of its detail unopened, while that grows. */
  live?: boolean;
  /** It sums up a task, so it stands apart from the steps. */
  closing?: boolean;
}

export interface Text {
  kind: "text";
  text: string;
  format: TextFormat;
  streaming?: boolean;
  /** A command's result, which Tab visits. */
  result?: boolean;
}

export interface Welcome {
  kind: "welcome";
  /** How far the opening animation has come, from 0 to 1. */
  progress: number;
  /** The terminal can draw block characters. */
  large: boolean;
  restrictions: string[];
}

export type Entry =
  | Welcome
  | { kind: "request"; text: string }
  | { kind: "todos"; todos: Todo[] }
  | { kind: "notice"; level: NoticeLevel; text: string }
  | Text
  | Step
  | Aside;
