import type { AgentContext, PermissionOption, ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { Asker } from "../../lib/events.ts";
import { uniqueId } from "../../lib/support/files.ts";
import { fenced } from "../../lib/support/markdown.ts";
import { showControlCharacters } from "../../lib/support/text.ts";
import { untilAborted } from "../../lib/support/time.ts";
import { diffContent, textContent } from "./updates.ts";

const allow: PermissionOption = { optionId: "once", name: "Allow", kind: "allow_once" };
const reject: PermissionOption = { optionId: "no", name: "Reject", kind: "reject_once" };

/** Puts questions to the editor's user as permission requests. Anything but a listed option is a no. */
export function editorAsker(client: AgentContext, sessionId: () => string): Asker {
  async function ask(toolCall: ToolCallUpdate, options: PermissionOption[], signal: AbortSignal) {
    const request = client.request("session/request_permission", { sessionId: sessionId(), toolCall, options });
    const outcome = (await untilAborted(request, signal).catch(() => undefined))?.outcome;
    return options.find(({ optionId }) => outcome?.outcome === "selected" && outcome.optionId === optionId)?.optionId;
  }
  /** A question that belongs to no step is shown as a call of its own, which must then be ended. */
  async function askAlone(title: string, detail: string, options: PermissionOption[], signal: AbortSignal) {
    const toolCall = {
      toolCallId: `question-${uniqueId()}`,
      title,
      content: detail ? [textContent(fenced(showControlCharacters(detail)))] : [],
    };
    await client.notify("session/update", {
      sessionId: sessionId(),
      update: { sessionUpdate: "tool_call", ...toolCall },
    });
    const answer = await ask(toolCall, options, signal);
    const status = answer && answer !== reject.optionId ? "completed" : "failed";
    const update = { sessionUpdate: "tool_call_update", toolCallId: toolCall.toolCallId, status } as const;
    await client.notify("session/update", { sessionId: sessionId(), update });
    return answer;
  }

  const choose: Asker["choose"] = async (question, choices, signal) => {
    const options = choices.map(
      ({ label }, index): PermissionOption => ({ optionId: String(index), name: label, kind: "allow_once" }),
    );
    return choices[Number(await askAlone(question, "", [...options, reject], signal))]?.value;
  };

  return {
    async approve({ title, detail, reason, scope, step, files }, signal) {
      const always = (scope ? ["session", "project"] : []).map(
        (optionId): PermissionOption => ({
          optionId,
          name: `Allow ${scope} in this ${optionId}`,
          kind: "allow_always",
        }),
      );
      const options = [allow, ...always, reject];
      const shown = files?.length ? diffContent(files) : [textContent(fenced(showControlCharacters(detail)))];
      const content = reason ? [...shown, textContent(reason)] : shown;
      const choice = await (step
        ? ask({ toolCallId: step, content }, options, signal)
        : askAlone(title, detail, options, signal));
      return { choice: choice === "once" || choice === "session" || choice === "project" ? choice : "no" };
    },
    confirm: async (question, { detail = "" }, signal) =>
      (await askAlone(question, detail, [allow, reject], signal)) === allow.optionId,
    choose,
    question: (question, choices, signal) =>
      choose(
        question,
        choices.map((label) => ({ value: label, label })),
        signal,
      ),
    // A permission request cannot carry typed text.
    text: async () => undefined,
  };
}
