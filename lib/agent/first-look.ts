/*
 * What a model is told unasked along with a request. It goes in the request's own message, which is stored and never
 * changes, so the system prompt stays the same bytes for a provider's cache whatever happens to the files.
 */

import { mayShow } from "../actions/files.ts";
import { formatDuration } from "../support/time.ts";
import { outlineOf } from "../workspace/outline/outline.ts";
import type { Agent } from "./agent.ts";

/** The project's outline, for a conversation's first request, and the time budget, for each one that has it. */
export function firstLook({ context, conversation }: Agent, maxBytes: number): string {
  const isFirst = conversation.messages.length === 0;
  const outline = isFirst && outlineOf(context.workspace, (path) => mayShow(context, path), maxBytes);
  const seconds = context.settings["agent.maxSeconds"];
  const lines = [outline, seconds > 0 && `Time limit for the whole task: ${formatDuration(seconds * 1000)}`].filter(
    Boolean,
  );
  return lines.length > 0 ? `<outline>\n${lines.join("\n")}\n</outline>` : "";
}
