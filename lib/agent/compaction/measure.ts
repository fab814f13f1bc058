import type { Message, Pdf } from "../../providers/model.ts";
import { scoped } from "../../support/scoped.ts";
import { charsPerToken } from "../../support/text.ts";

const framingTokens = 16;
const imageTokens = 1600;
/** A page is read twice: as text, and as an image. */
const pdfPageTokens = 2300;
const usualPageBytes = 50_000;

export const pdfTokens = ({ data, pages = Math.ceil((data.length * 0.75) / usualPageBytes) }: Pdf) =>
  pages * pdfPageTokens;

/** Counted in bytes as JSON, because text in other scripts, and escapes, take more tokens than their length says. */
export const jsonTokens = (value: unknown): number =>
  Math.ceil(Buffer.byteLength(JSON.stringify(value)) / charsPerToken);

const messageTokens = scoped((message: Message): number => {
  const own = framingTokens + jsonTokens(message.text);
  if (message.role !== "assistant") {
    const { images = [], pdfs = [] } = message;
    return pdfs.reduce((sum, pdf) => sum + pdfTokens(pdf), own + images.length * imageTokens);
  }
  const echo = message.echo ? jsonTokens(message.echo.data) : 0;
  return message.calls.reduce((sum, call) => sum + framingTokens + jsonTokens(call.arguments), own + echo);
});

export function totalTokens(messages: readonly Message[]): number {
  let total = 0;
  for (const message of messages) total += messageTokens(message);
  return total;
}

/** Where the latest messages that fit begin. It is never between a call and its result, and never past the last reply or request. */
export function tailStart(messages: readonly Message[], maxMessages: number, maxTokens: number): number {
  let start = Math.max(
    0,
    messages.findLastIndex(
      (message) => message.role === "assistant" || (message.role === "user" && message.kind === "task"),
    ),
  );
  let tokens = totalTokens(messages.slice(start));
  for (let index = start - 1; index >= Math.max(0, messages.length - maxMessages); index--) {
    tokens += messageTokens(messages[index] as Message);
    if (tokens > maxTokens) break;
    if (messages[index]?.role !== "tool") start = index;
  }
  return start;
}

/** Where the earliest messages that fit end, likewise. */
export function headEnd(messages: readonly Message[], maxMessages: number, maxTokens: number): number {
  let end = 0;
  let tokens = 0;
  for (const [index, message] of messages.slice(0, maxMessages).entries()) {
    tokens += messageTokens(message);
    if (tokens > maxTokens) break;
    if (messages[index + 1]?.role !== "tool") end = index + 1;
  }
  return end;
}
