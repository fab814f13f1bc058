import { appendFileSync } from "node:fs";
import { join } from "node:path";
import type { Message } from "../../providers/model.ts";
import { makePrivateDir } from "../../support/files.ts";
import { keepEnds } from "../../support/text.ts";
import type { Agent } from "../agent.ts";

/** Messages as plain text, each cut to a length. */
export function transcriptOf(messages: readonly Message[], maxChars = Number.POSITIVE_INFINITY): string {
  const blocks = messages.map((message) => {
    const calls =
      message.role === "assistant" ? message.calls.map((call) => `\ncall ${call.name} ${call.arguments}`).join("") : "";
    const speaker = message.role === "tool" ? `result of ${message.name}` : message.role;
    return `## ${speaker}\n${keepEnds(message.text + calls, maxChars, () => "…")}\n`;
  });
  return blocks.join("\n");
}

export function archivePath({ context, conversation }: Agent): string {
  return join(context.workspace.artifactsDir, `${conversation.id}.md`);
}

/** Keeps what compaction is about to take away, where the model can search and read it. */
export function archive(agent: Agent, messages: readonly Message[]): void {
  makePrivateDir(agent.context.workspace.artifactsDir);
  appendFileSync(archivePath(agent), `${transcriptOf(messages)}\n`, { mode: 0o600 });
}
