import type { SessionUpdate, ToolCallContent, ToolKind } from "@agentclientprotocol/sdk";
import type { ApprovalRequest, Emit } from "../../lib/events.ts";
import { hasOutput } from "../../lib/events.ts";
import type { Interceptor } from "../../lib/runtime/context.ts";
import { lastChars } from "../../lib/support/cut.ts";
import { decodeText } from "../../lib/support/files.ts";
import { fenced } from "../../lib/support/markdown.ts";
import { stripControlCharacters } from "../../lib/support/text.ts";

const kinds: [RegExp, ToolKind][] = [
  [/^(read|multiread|notebookread|ls|stat|diff)$/, "read"],
  [/^(edit|write|patch|multiedit|notebookedit)$/, "edit"],
  [/^(grep|glob|search)$/, "search"],
  [/^(bash|job)$/, "execute"],
  [/^web/, "fetch"],
];

const liveOutputChars = 8000;
const liveOutputEveryMs = 200;

export const textContent = (text: string): ToolCallContent => ({ type: "content", content: { type: "text", text } });

export function diffContent(files: ApprovalRequest["files"] = []): ToolCallContent[] {
  return files.map(({ path, before, after }) => ({
    type: "diff",
    path,
    oldText: before ? decodeText(before) : null,
    newText: after ? decodeText(after) : "",
  }));
}

export interface Translator {
  emit: Emit;
  /** Learns which files a step touches, which its events do not tell. */
  watch: Interceptor;
}

/** Turns cadet's events into the protocol's updates. */
export function createTranslator(send: (update: SessionUpdate) => void): Translator {
  const steps = new Map<string, { diffs: ToolCallContent[]; output: string; shownAt: number }>();
  /** The latest reply has been sent as it came. */
  let streamed = false;
  let gap = "";

  function say(text: string): void {
    send({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: gap + text } });
    gap = "";
  }
  function sayApart(text: string | undefined): void {
    if (text) say(`${text}\n\n`);
  }

  const watch: Interceptor = (action, { step: id = "", planned }, next) => {
    const step = steps.get(id);
    if (!step) return next();
    step.diffs = diffContent(planned);
    const locations = action.access.flatMap((each) => ("path" in each ? { path: each.path } : []));
    send({ sessionUpdate: "tool_call_update", toolCallId: id, status: "in_progress", locations });
    return next();
  };

  const emit: Emit = (event) => {
    if (event.worker !== undefined) return;
    switch (event.type) {
      case "request_start":
        streamed = false;
        return;
      case "text_delta":
        streamed = true;
        return say(event.text);
      case "request_end": {
        const { usage, total, window: size } = event;
        const cost = total.cost === undefined ? undefined : { amount: total.cost, currency: "USD" };
        gap = streamed ? "\n\n" : gap;
        return send({ sessionUpdate: "usage_update", used: usage.inputTokens + usage.outputTokens, size, cost });
      }
      case "retry":
        gap = streamed ? "\n\n" : gap;
        streamed = false;
        return sayApart(`> ${event.reason} Trying again.`);
      case "commentary":
        if (!streamed) sayApart(event.text);
        streamed = false;
        return;
      case "notice":
        return event.level === "debug" ? undefined : sayApart(event.text.replace(/^/gm, "> "));
      case "step_start": {
        steps.set(event.id, { diffs: [], output: "", shownAt: 0 });
        const kind = kinds.find(([names]) => names.test(event.command))?.[1] ?? "other";
        return send({ sessionUpdate: "tool_call", toolCallId: event.id, title: event.label, kind, status: "pending" });
      }
      case "output": {
        const step = steps.get(event.id ?? "");
        if (!step || !event.id) return;
        // Each update replaces the last, so a talkative program is shown by its end, now and then.
        step.output = lastChars(step.output + event.text, liveOutputChars);
        if (Date.now() - step.shownAt < liveOutputEveryMs) return;
        step.shownAt = Date.now();
        const content = [textContent(fenced(stripControlCharacters(step.output)))];
        return send({ sessionUpdate: "tool_call_update", toolCallId: event.id, content });
      }
      case "step_end": {
        const diffs = (event.ok && steps.get(event.id)?.diffs) || [];
        steps.delete(event.id);
        const content = diffs.length > 0 ? diffs : [textContent(fenced(stripControlCharacters(event.text)))];
        return send({
          sessionUpdate: "tool_call_update",
          toolCallId: event.id,
          status: event.ok ? "completed" : "failed",
          content,
        });
      }
      case "result": {
        const { status, text, error, note, format } = event;
        if (hasOutput(event) && text && !(streamed && format === "markdown")) {
          sayApart(
            format === "markdown" ? text : fenced(stripControlCharacters(text), format === "diff" ? "diff" : ""),
          );
        }
        if (status !== "stopped") sayApart(error);
        sayApart(note);
        [streamed, gap] = [false, ""];
        return;
      }
    }
  };
  return { emit, watch };
}
