// The format of a session's log, and how it is read.

import { readFileSync } from "node:fs";
import type { ContextFill, FileChange, Mode, Todo, Usage } from "../events.ts";
import type { Message } from "../providers/model.ts";
import { CadetError, type Status } from "../support/errors.ts";
import { isRecord } from "../support/json.ts";
import { damagedFile, parseJsonLines, readTail } from "../support/json-lines.ts";

export const sessionVersion = 1;

export interface SessionHeader {
  type: "session";
  version: number;
  id: string;
  project: string;
  time: number;
  forkedFrom?: string;
  /** The offset in that session's log. */
  forkedAt?: number;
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
  /** The run's task and that of each resume, oldest first, with the progress that it started from. */
  starts?: { task: string; progress: Record<string, unknown> }[];
  /** In a script, the tasks of the lines before this one. */
  earlierLines?: string[];
  /** The tasks that `--atomic` or `--attempts` took back. Journals do not show work that went with its worktree. */
  takenBack?: string[];
  timers?: readonly SavedTimer[];
  /** The command that must pass for it to be done. */
  check?: string;
  /** How its jobs and workers stood. */
  background?: string;
  /** Another request has been made since. */
  superseded?: boolean;
}

/** What a session holds besides its messages. `null` is a value that was cleared. */
export interface SessionState {
  usage?: Usage;
  /** How full the model's window was at the latest request. */
  contextFill?: ContextFill;
  mode?: Mode;
  todos?: Todo[];
  /** Plan mode's latest answer, waiting for `act`. */
  proposal?: { request: string; text: string } | null;
  resume?: ResumePoint | null;
}

export type SessionRecord =
  | SessionHeader
  /** `request` is the text as typed, unless that is very long. */
  | { type: "task"; id: string; title: string; time: number; request?: string }
  | { type: "task_end"; id: string; status: Status; usage: Usage; changedFiles: string[] }
  | { type: "message"; message: Message }
  /** What the call whose result comes next changed, for showing it again. The model is not sent this. */
  | { type: "changes"; changes: FileChange[] }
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

const maxHeaderBytes = 16_384;

const wholeLines = (bytes: Buffer): Buffer => bytes.subarray(0, bytes.lastIndexOf("\n") + 1);

const isMessage = (message: Message): boolean =>
  typeof message?.text === "string" && (message.role !== "assistant" || Array.isArray(message.calls));

function isWhole(record: SessionRecord): boolean {
  if (record.type === "message") return isMessage(record.message);
  if (record.type === "state") return isRecord(record.state);
  if (record.type === "task") return typeof record.time === "number";
  if (record.type === "task_end") return isRecord(record.usage);
  if (record.type !== "context") return true;
  return Array.isArray(record.messages) && record.messages.every(isMessage) && isRecord(record.state);
}

function parseRecords(bytes: Buffer, file: string): SessionRecord[] {
  const records = parseJsonLines<SessionRecord>(bytes.toString(), file, { strict: true });
  if (!records.every(isWhole)) throw damagedFile(file);
  return records;
}

export function readHeader(file: string): SessionHeader {
  const { bytes } = readTail(file, () => -1, maxHeaderBytes);
  const [header] = parseRecords(bytes.subarray(0, bytes.indexOf("\n") + 1), file);
  if (header?.type !== "session") throw new CadetError(`${file} is not a session log. Start a new session.`);
  if (header.version > sessionVersion) {
    throw new CadetError(
      `${file} is in session format ${header.version}, which is newer than this cadet. Upgrade cadet.`,
    );
  }
  return header;
}

/** Every record of a session, also those before a compaction. */
export function readWholeSession(file: string): { header: SessionHeader; records: SessionRecord[] } {
  return { header: readHeader(file), records: parseRecords(wholeLines(readFileSync(file)), file) };
}

/** A session as it stood at a byte offset, or as it stands. It reads no further back than the latest compaction. */
export function readSession(file: string, offset?: number): SessionContent {
  const header = readHeader(file);
  const tail = readTail(file, (bytes) => wholeLines(bytes).lastIndexOf('\n{"type":"context"'), offset);
  const bytes = wholeLines(tail.bytes);
  let messages: Message[] = [];
  let state: SessionState = {};
  for (const record of parseRecords(bytes, file)) {
    if (record.type === "message") messages.push(record.message);
    else if (record.type === "state") state = { ...state, ...record.state };
    else if (record.type === "context") ({ messages, state } = record);
  }
  return { header, messages, state, length: tail.start + bytes.length };
}
