import type { Message, UserMessage } from "../../providers/model.ts";
import { askOnce } from "../../runtime/model.ts";
import { latestRequest } from "../../session/conversation.ts";
import { charsPerToken, keepEnds, plural } from "../../support/text.ts";
import { displayPath } from "../../workspace/workspace.ts";
import type { Agent } from "../agent.ts";
import { filesForModel } from "../context-files.ts";
import { formatTodos } from "../todos.ts";
import { archivePath, transcriptOf } from "./archive.ts";
import { headEnd, tailStart, totalTokens } from "./measure.ts";

const trimmedChars = 500;
const filesRestored = 5;

/** Tier one: tool output before `end` is cut to its start and its end, and images go. */
export function trimmed(messages: readonly Message[], end: number, maxChars = trimmedChars): Message[] {
  return messages.map((message, index) => {
    if (index >= end || message.role === "assistant") return message;
    const isLong = message.role === "tool" && message.text.length > maxChars + 100;
    if (!isLong && !message.images && !message.pdfs) return message;
    const text = isLong
      ? keepEnds(message.text, maxChars, (dropped) => `${plural(dropped, "character")} trimmed`)
      : message.text;
    const notes = [
      message.images && "\n[image trimmed]",
      message.pdfs && "\n[PDF trimmed to save room. `pdftotext -f FIRST -l LAST FILE -` gives the text of some pages.]",
    ];
    return { ...message, images: undefined, pdfs: undefined, text: text + notes.filter(Boolean).join("") };
  });
}

/** What a summary cannot carry: the todo list, and the files last worked in, as they are now. */
function workingState({ context }: Agent, maxTokens: number): string {
  const { runtime, actor, workspace } = context;
  const todos = actor === runtime.mainActor ? (runtime.session?.state.todos ?? []) : [];
  const parts = todos.length > 0 ? [`Your todo list:\n${formatTodos(todos)}`] : [];
  // These copies must not count as seen: the summary may be rejected, or an older copy may follow them in the history.
  const throwaway = { ...context, actor: { seen: new Map() } };
  let room = maxTokens * charsPerToken;
  for (const path of [...actor.seen.keys()].slice(-filesRestored).reverse()) {
    const block = Bun.file(path).size <= room ? filesForModel(throwaway, [path], room) : "";
    room -= Buffer.byteLength(block);
    parts.push(block || `You were also working in ${displayPath(workspace, path)}.`);
  }
  return runtime.secrets.redact(parts.join("\n\n"));
}

/** The messages that stand for those removed: a note, then the current request and its steering, if among them. */
function standInsFor(agent: Agent, note: UserMessage, removed: readonly Message[], target: number): Message[] {
  const request = latestRequest(agent.conversation.messages);
  const state = workingState(agent, target / 4);
  const pointer = `The removed turns are in ${archivePath(agent)}. Only the latest request is current; earlier ones are finished.`;
  const { messages } = agent.conversation;
  const steering = messages
    .slice(request ? messages.lastIndexOf(request) : 0)
    .filter((message) => message.role === "user" && message.kind === "steering");
  const rest = [...(request ? [request] : []), ...steering].filter((message) => removed.includes(message));
  return [note, { role: "user", text: [pointer, state].filter(Boolean).join("\n\n") }, ...rest];
}

export function tailOf({ conversation, context }: Agent, target: number): number {
  return tailStart(conversation.messages, context.settings["compaction.keepTailEntries"], target / 2);
}

const summaryInstructions = `You keep the working notes of a coding agent whose older turns are about to be removed.
Write the notes that let it carry on: the user's requests, marking which are finished; their constraints and preferences, in their words; what was found, with exact paths, names and errors; what was changed; what was tried and failed; what remains.
If earlier notes are given, update them: keep what still holds and add the new. Be dense. Reply with the notes alone.`;

/** Tier two, first half: the model's summary of some turns, folded into the earlier summary if one is among them. */
export async function summarise(
  agent: Agent,
  turns: readonly Message[],
  budget: number,
  target: number,
): Promise<string> {
  const earlier = turns.findLast((message) => message.role === "user" && message.kind === "summary");
  const fresh = turns.filter((message) => message !== earlier);
  const room = Math.floor(budget * charsPerToken * 0.7) - (earlier?.text.length ?? 0);
  const transcript = keepEnds(
    transcriptOf(fresh, Math.max(1000, Math.floor((2 * room) / fresh.length))),
    Math.max(1000, room),
    () => "…",
  );
  const length = `Use at most ${Math.min(1200, Math.floor(target / 6))} words.`;
  const question = [
    earlier && `<earlier-notes>\n${earlier.text}\n</earlier-notes>`,
    `<turns>\n${transcript}\n</turns>`,
    length,
  ];
  return (await askOnce(agent.context, summaryInstructions, question.filter(Boolean).join("\n\n"), agent.model)).trim();
}

/** Tier two, second half: the history with its first `count` messages summarised, unless that is no shorter. */
export function withSummary(agent: Agent, summary: string, count: number, target: number): Message[] | undefined {
  const { messages } = agent.conversation;
  const note: UserMessage = {
    role: "user",
    kind: "summary",
    text: `Notes on the conversation so far:\n${agent.context.runtime.secrets.redact(summary)}`,
  };
  const removed = messages.slice(0, count);
  const standIns = standInsFor(agent, note, removed, target);
  return totalTokens(standIns) < totalTokens(removed) ? [...standIns, ...messages.slice(count)] : undefined;
}

/** Tier three: the head, which keeps the provider's cache useful, and the tail, with the middle dropped. */
export function withoutMiddle(agent: Agent, target: number, tail = tailOf(agent, target)): Message[] | undefined {
  const { messages } = agent.conversation;
  const head = Math.min(tail, headEnd(messages, agent.context.settings["compaction.keepHeadEntries"], target / 4));
  const removed = messages.slice(head, tail);
  const note: UserMessage = {
    role: "user",
    text: `[${plural(removed.length, "message")} omitted here to fit the context window.]`,
  };
  const standIns = standInsFor(agent, note, removed, target);
  return totalTokens(standIns) < totalTokens(removed)
    ? [...messages.slice(0, head), ...standIns, ...messages.slice(tail)]
    : undefined;
}
