import { jsonTokens, totalTokens } from "../../lib/agent/compaction/measure.ts";
import { messageBudget } from "../../lib/agent/compaction/requester.ts";
import { createAgent } from "../../lib/agent/task.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import { loadGuidance } from "../../lib/extensions/lifecycle.ts";
import type { Message } from "../../lib/providers/model.ts";
import { impliedSession, impliedSessionId } from "../../lib/runtime/sessions.ts";
import { scratchConversation } from "../../lib/session/conversation.ts";
import { columns, formatCount } from "../../lib/support/text.ts";

const barCells = 20;

export default defineCommand({
  about: "Show what fills the model's window",
  access: () => [],
  async run(_input, context) {
    const { runtime, settings } = context;
    const conversation = impliedSessionId(runtime) ? impliedSession(runtime) : scratchConversation();
    const agent = await createAgent(context, { template: "chat", conversation });
    const { window } = agent.model;
    const guidance = await loadGuidance(context);
    const guidanceTokens = guidance ? jsonTokens(guidance) : 0;
    const messagesOf = (role: Message["role"]) => totalTokens(conversation.messages.filter((it) => it.role === role));
    const parts = {
      "System prompt": jsonTokens(agent.system) - guidanceTokens,
      "Instructions, skills, memory": guidanceTokens,
      "Tool definitions": jsonTokens(agent.tools),
      "Your messages": messagesOf("user"),
      "The model's replies": messagesOf("assistant"),
      "Tool results": messagesOf("tool"),
    };
    const used = Object.values(parts).reduce((sum, tokens) => sum + tokens, 0);
    const line = (name: string, tokens: number) => [
      name,
      formatCount(tokens).padStart(formatCount(window).length),
      `${((100 * tokens) / window).toFixed(1)}%`.padStart(6),
    ];
    const rows = [
      ...Object.entries(parts).map(([name, tokens]) => [...line(name, tokens), "━".repeat((barCells * tokens) / used)]),
      line("Free", Math.max(0, window - used)),
    ];
    const heading = `About ${formatCount(used)} of ${formatCount(window)} tokens are in use, estimated from the text's length.`;
    const trigger = formatCount(messageBudget(agent) * settings["compaction.trigger"]);
    const compaction = settings["compaction.enabled"]
      ? `Messages are compacted once they pass ${trigger} tokens. `
      : "";
    return {
      text: `${heading}\n\n${columns(rows)}`,
      note: `${compaction}\`context show\` lists the instruction files.`,
      data: { window, used, parts },
    };
  },
});
