import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import type { Mode, Usage } from "../events.ts";
import type { Message } from "../providers/model.ts";
import { CadetError, type Status } from "../support/errors.ts";

export const sessionVersion = 1;

export interface SessionHeader {
  type: "session";
  version: number;
  id: string;
  project: string;
  time: number;
  forkedFrom?: string;
}

export interface Todo {
  id: number;
  text: string;
  priority: "high" | "medium" | "low";
  status: "pending" | "in_progress" | "completed";
}

export interface SavedTimer {
  id: string;
  note: string;
  everyMs: number;
  fired: number;
  limit?: number;
}

/** How to carry on a run: its command and input, and whatever that command saved of its progress. */
export interface ResumePoint {
  command: string;
  verb?: string;
  input: unknown;
  title: string;
  time: number;
  progress: Record<string, unknown>;
  timers?: readonly SavedTimer[];
  /** How its jobs and workers stood. */
  background?: string;
}

/** What a session holds besides its messages. `null` is a value that was cleared. */
export interface SessionState {
  usage?: Usage;
  mode?: Mode;
  todos?: Todo[];
  /** Plan mode's latest answer, waiting for `act`. */
  proposal?: { request: string; text: string } | null;
  resume?: ResumePoint | null;
}

export type SessionRecord =
  | SessionHeader
  | { type: "task"; id: string; title: string; time: number }
  | { type: "task_end"; id: string; status: Status; usage: Usage; changedFiles: string[] }
  | { type: "message"; message: Message }
  | { type: "state"; state: SessionState }
  /** Everything current, so that nothing before it need be read. */
  | { type: "context"; reason: "compaction" | "fork"; messages: Message[]; state: SessionState };

export interface SessionContent {
  header: SessionHeader;
  messages: Message[];
  state: SessionState;
  /** Where the last whole record ends. A crash may have left part of another after it. */
  length: number;
}

function readRange(handle: number, start: number, end: number): Buffer {
  const bytes = Buffer.allocUnsafe(end - start);
  return bytes.subarray(0, readSync(handle, bytes, 0, bytes.length, start));
}

/** Reads a file backwards from `end`, in growing steps, until `enough` finds where in the bytes to begin. */
export function readTail(
  handle: number,
  end: number,
  enough: (bytes: Buffer) => number,
): { bytes: Buffer; start: number } {
  let bytes: Buffer = Buffer.alloc(0);
  for (let start = end; start > 0; ) {
    const next = Math.max(0, start - Math.max(128 * 1024, bytes.length * 7));
    bytes = Buffer.concat([readRange(handle, next, start), bytes]);
    start = next;
    const found = enough(bytes);
    if (found >= 0) return { bytes: bytes.subarray(found), start: start + found };
  }
  return { bytes, start: 0 };
}

export function withFile<T>(file: string, use: (handle: number, size: number) => T): T {
  const handle = openSync(file, "r");
  try {
    return use(handle, fstatSync(handle).size);
  } finally {
    closeSync(handle);
  }
}

function parseRecords(bytes: Buffer, file: string): SessionRecord[] {
  const { values, error, read } = Bun.JSONL.parseChunk(bytes);
  if (error || bytes.subarray(read).toString().trim()) {
    throw new CadetError(`${file} is damaged: one of its lines is not JSON. Remove that line, or start a new session.`);
  }
  return values as SessionRecord[];
}

const wholeLines = (bytes: Buffer): Buffer => bytes.subarray(0, bytes.lastIndexOf("\n") + 1);

function readHeader(handle: number, size: number, file: string): SessionHeader {
  const start = readRange(handle, 0, Math.min(size, 16_384));
  const [header] = parseRecords(start.subarray(0, start.indexOf("\n") + 1), file);
  if (header?.type !== "session") throw new CadetError(`${file} is not a session log. Start a new session.`);
  if (header.version > sessionVersion) {
    throw new CadetError(
      `${file} is in session format ${header.version}, which is newer than this cadet. Upgrade cadet.`,
    );
  }
  return header;
}

/** A session as it stood at a byte offset, or as it stands. It reads no further back than the latest compaction. */
export function readSession(file: string, offset = Number.POSITIVE_INFINITY): SessionContent {
  return withFile(file, (handle, size) => {
    const header = readHeader(handle, size, file);
    const tail = readTail(handle, Math.min(size, offset), (bytes) =>
      wholeLines(bytes).lastIndexOf('\n{"type":"context"'),
    );
    const bytes = wholeLines(tail.bytes);
    let messages: Message[] = [];
    let state: SessionState = {};
    for (const record of parseRecords(bytes, file)) {
      if (record.type === "message") messages.push(record.message);
      else if (record.type === "state") state = { ...state, ...record.state };
      else if (record.type === "context") ({ messages, state } = record);
    }
    return { header, messages, state, length: tail.start + bytes.length };
  });
}
