// Whether a draft is a message or a command, and how a message stays one when its text starts like a command.

/** A no-break space, which nobody types by accident. A draft that starts with it is a message, whatever follows. */
const messageMark = "\u00a0";

interface ParsedDraft {
  kind: "message" | "command" | "shell";
  /** A message without its escape, a command with its `/`, or a shell line with its `!`. */
  text: string;
}

export function trimDraft(draft: string): string {
  return draft.startsWith(messageMark) ? draft.trimEnd() : draft.trim();
}

export function parseDraft(draft: string): ParsedDraft {
  if (draft.startsWith(messageMark)) return { kind: "message", text: draft.slice(1) };
  const start = draft.trimStart();
  if (start.startsWith("//")) return { kind: "message", text: start.slice(1) };
  if (start.startsWith("!")) return { kind: "shell", text: start };
  if (/^(\/|:[a-z])/i.test(start)) return { kind: "command", text: `/${start.slice(1)}` };
  return { kind: "message", text: draft };
}

/** The draft that sends exactly this text as a message. */
export function draftOfMessage(text: string): string {
  const parsed = parseDraft(text);
  return parsed.kind === "message" && parsed.text === text ? text : messageMark + text;
}

/** A draft's text, as it reads in an editor or below another draft. */
export function withoutEscape(draft: string): string {
  const { kind, text } = parseDraft(draft);
  return kind === "message" ? text : draft;
}

/** Gives a draft new text, of which `withoutEscape` gave the old. Only a command can become a command. */
export function redraft(draft: string, text: string): string {
  return parseDraft(draft).kind === "message" ? draftOfMessage(text) : text;
}
