// A conversation from its very start, to show it again and to go back to an earlier request. Unlike what the model
// is sent, it includes the turns that were compacted away and those of the sessions that it was branched from.

import { existsSync, readFileSync } from "node:fs";
import type { FileChange } from "../events.ts";
import type { Message, UserMessage } from "../providers/model.ts";
import { parseObject } from "../support/json.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { withoutOutline } from "./conversation.ts";
import type { SessionRecord } from "./log.ts";
import { type Mark, sessionFile } from "./session.ts";

export interface PastRequest {
  role: "request";
  task: string;
  /** As it was typed, without what cadet attached. */
  text: string;
  time: number;
  /** Absent when it was killed, and so never said. */
  changedFiles?: string[];
  /** The conversation just before it. */
  mark: Mark;
  /** The message that carried it, with what cadet attached. */
  message?: UserMessage;
}

type PastItem = PastRequest | (Message & { changes?: FileChange[] });

function* recordsOf(file: string, end?: number): Generator<{ record: SessionRecord; offset: number }> {
  const bytes = readFileSync(file).subarray(0, end);
  for (let offset = 0, next = bytes.indexOf(10); next !== -1; offset = next + 1, next = bytes.indexOf(10, offset)) {
    const record = parseObject(bytes.toString("utf8", offset, next));
    if (record) yield { record: record as SessionRecord, offset };
  }
}

/** Oldest first. A request stands in place of the message that carried it. */
export function replay(workspace: Workspace, { session, offset: end }: Mark): PastItem[] {
  let items: PastItem[] = [];
  let changes: FileChange[] | undefined;
  let hasSource = false;
  /** The request whose message has not come yet, and whether its record held its text. */
  let opening: { request: PastRequest; isTyped: boolean } | undefined;
  for (const { record, offset } of recordsOf(sessionFile(workspace, session), end)) {
    if (record.type === "session" && record.forkedFrom && record.forkedAt) {
      hasSource = existsSync(sessionFile(workspace, record.forkedFrom));
      if (hasSource) items = replay(workspace, { session: record.forkedFrom, offset: record.forkedAt });
    } else if (record.type === "context" && record.reason === "fork" && !hasSource) items = [...record.messages];
    else if (record.type === "task") {
      const { id: task, time, title, request: typed } = record;
      const request: PastRequest = { role: "request", task, text: typed ?? title, time, mark: { session, offset } };
      opening = { request, isTyped: typed !== undefined };
      items.push(request);
    } else if (record.type === "task_end") {
      const request = items.findLast((item) => item.role === "request");
      if (request) request.changedFiles = record.changedFiles;
    } else if (record.type === "changes") changes = record.changes;
    else if (record.type === "message") {
      const { message } = record;
      const carriesRequest = opening && message.role === "user" && message.kind === "task";
      if (!carriesRequest) items.push({ ...message, changes });
      else if (opening) {
        opening.request.message = message;
        if (!opening.isTyped) opening.request.text = withoutOutline(message.text);
      }
      [opening, changes] = [undefined, undefined];
    }
  }
  return items;
}
