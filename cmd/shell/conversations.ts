// The saved conversation as the shell shows it, and going back in it.

import { describeCall } from "../../lib/agent/steps.ts";
import type { Image, ToolCall, UserMessage } from "../../lib/providers/model.ts";
import type { Runtime } from "../../lib/runtime/context.ts";
import { branchFrom } from "../../lib/runtime/sessions.ts";
import { withoutOutline } from "../../lib/session/conversation.ts";
import { replay } from "../../lib/session/replay.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { isImagePath } from "../../lib/workspace/image.ts";
import type { PastConversation, PastTurn } from "../../tui/dispatcher.ts";

const itemsOf = ({ session, workspace }: Runtime) => (session ? replay(workspace, { session: session.id }) : []);

/** The images of a request's mentions come last. They are left out, since sending it again attaches them again. */
function droppedImages({ text, images = [] }: UserMessage): Image[] {
  const mentioned = [...text.matchAll(/^<mention path="(.*)">$/gm)].filter(([, path = ""]) => isImagePath(path));
  return images.slice(0, Math.max(0, images.length - mentioned.length));
}

export function pastConversation(runtime: Runtime): PastConversation {
  const turns: PastTurn[] = [];
  const calls = new Map<string, ToolCall>();
  for (const item of itemsOf(runtime)) {
    if (item.role === "request") {
      const { text, task: id, time, changedFiles, message } = item;
      const images = message ? droppedImages(message) : [];
      turns.push({ kind: "request", text, task: { id, time, changedFiles, images } });
    } else if (item.role === "assistant") {
      if (item.text.trim()) turns.push({ kind: "reply", text: item.text });
      for (const call of item.calls) calls.set(call.id, call);
    } else if (item.role === "tool") {
      const call = calls.get(item.callId);
      turns.push({
        kind: "step",
        label: call ? describeCall(call).label : item.name,
        output: item.text,
        ok: !item.isError,
        changes: item.changes,
      });
    } else if (item.kind === "command") {
      const [, command = "", ...output] = item.text.split("\n");
      turns.push({ kind: "step", label: command.replace(/^\$/, "!"), output: output.join("\n"), ok: true });
    } else if (item.kind === "task" || item.kind === "steering")
      turns.push({ kind: "request", text: withoutOutline(item.text) });
  }
  const { todos = [], contextFill } = runtime.session?.state ?? {};
  return { turns, todos, contextFill };
}

export function rewindConversation(runtime: Runtime, task: string): void {
  const request = itemsOf(runtime).find((item) => item.role === "request" && item.task === task);
  if (request?.role !== "request") throw new CadetError("That request is no longer in this conversation.");
  branchFrom(runtime, request.mark);
}
