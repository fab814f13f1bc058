// The file at a hook's `transcript_path`: a conversation in the form in which Claude Code saves one.

import { appendFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Message, ToolCall } from "../../providers/model.ts";
import type { Context } from "../../runtime/context.ts";
import { parseClaudeRule } from "../../security/claude-rules.ts";
import type { Conversation } from "../../session/conversation.ts";
import { type Fields, parseObject } from "../../support/json.ts";
import { scoped } from "../../support/scoped.ts";

const writtenOf = scoped((_: Conversation) => ({ messages: new WeakSet<Message>(), lastId: null as string | null }));

function toolUse({ id, name, arguments: text }: ToolCall, cwd: string): Fields {
  const input = parseObject(text) ?? {};
  const tool = parseClaudeRule(name)?.tool ?? name;
  const isAboutFile = ["Read", "Edit", "Write"].includes(tool) && typeof input.path === "string";
  return {
    type: "tool_use",
    id,
    name: tool,
    input: isAboutFile ? { ...input, file_path: resolve(cwd, String(input.path)) } : input,
  };
}

function claudeMessage(message: Message, cwd: string): { role: string; content: unknown } {
  if (message.role === "user") return { role: "user", content: message.text };
  if (message.role === "tool") {
    const result = {
      type: "tool_result",
      tool_use_id: message.callId,
      content: message.text,
      is_error: message.isError,
    };
    return { role: "user", content: [result] };
  }
  const text = message.text ? [{ type: "text", text: message.text }] : [];
  return { role: "assistant", content: [...text, ...message.calls.map((call) => toolUse(call, cwd))] };
}

/** Adds the messages that the file lacks, and gives its path. What a compaction drops stays in the file. */
export function syncTranscript(conversation: Conversation, folder: string, { runtime, workspace }: Context): string {
  const written = writtenOf(conversation);
  const { cwd } = workspace;
  let lines = "";
  for (const given of conversation.messages) {
    if (written.messages.has(given)) continue;
    written.messages.add(given);
    const [message, uuid] = [claudeMessage(given, cwd), crypto.randomUUID()];
    const place = {
      parentUuid: written.lastId,
      isSidechain: conversation !== runtime.session,
      sessionId: runtime.session?.id,
      cwd,
    };
    lines += `${JSON.stringify({ ...place, type: message.role, message, uuid, timestamp: new Date().toISOString() })}\n`;
    written.lastId = uuid;
  }
  const path = join(folder, `${conversation.id}.jsonl`);
  appendFileSync(path, lines, { mode: 0o600 });
  return path;
}
