import type { FileChange } from "../events.ts";
import type { Message } from "../providers/model.ts";
import { uniqueId } from "../support/files.ts";

export interface Conversation {
  id: string;
  readonly messages: readonly Message[];
  append(message: Message): void;
  /** Keeps what a call changed, before its result is appended. Only a saved conversation has use for that. */
  saveChanges?(changes: FileChange[]): void;
  /** Replaces all messages, as compaction does. */
  replace(messages: Message[]): void;
}

/** A conversation that is not saved, for a worker or a one-off request. */
export function scratchConversation(): Conversation {
  const messages: Message[] = [];
  return {
    id: uniqueId(),
    messages,
    append: (message) => void messages.push(message),
    replace: (shorter) => void messages.splice(0, messages.length, ...shorter),
  };
}

export function latestRequest(messages: readonly Message[]): Message | undefined {
  return messages.findLast((message) => message.role === "user" && message.kind === "task");
}

/** Results for the last reply's calls that have none, which every provider insists on. */
export function resultsForUnanswered(messages: readonly Message[]): Message[] {
  const last = messages.findLastIndex(({ role }) => role !== "tool");
  const reply = messages[last];
  if (reply?.role !== "assistant") return [];
  const answered = messages.slice(last + 1).map((message) => message.role === "tool" && message.callId);
  return reply.calls
    .filter(({ id }) => !answered.includes(id))
    .map(({ id, name }) => ({
      role: "tool",
      callId: id,
      name,
      isError: true,
      text: "This call was interrupted. It may have run in part or not at all, so check before repeating it.",
    }));
}

/** A request as it is shown again to the person, who never saw the outline that cadet added to it. */
export function withoutOutline(request: string): string {
  return request.replace(/\n\n<outline>\n(.*\n)+?<\/outline>/, "");
}
