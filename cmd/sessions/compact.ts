import { type } from "arktype";
import { chooseSetting } from "../../lib/actions/settings.ts";
import { compact } from "../../lib/agent/compaction/compactor.ts";
import { jsonTokens, totalTokens } from "../../lib/agent/compaction/measure.ts";
import { messageBudget } from "../../lib/agent/compaction/requester.ts";
import { createAgent } from "../../lib/agent/task.ts";
import { defineCommand, defineVerbs } from "../../lib/commands/command.ts";
import type { Model } from "../../lib/providers/model.ts";
import type { Command } from "../../lib/runtime/context.ts";
import { impliedSession, impliedSessionId } from "../../lib/runtime/sessions.ts";
import { scratchConversation } from "../../lib/session/conversation.ts";
import { type SettingName, schema } from "../../lib/settings/schema.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { columns, formatCount } from "../../lib/support/text.ts";
import { switchCommand } from "../configuration/switch.ts";

const status = defineCommand({
  about: "The thresholds, and the budget that they are shares of",
  access: () => [],
  async run(_input, context) {
    const { settings } = context;
    const quiet = { ...context, settings: { ...settings, "ui.interactivePrompts": false } };
    const budget = await createAgent(quiet, { template: "chat", conversation: scratchConversation() }).then(
      messageBudget,
      () => undefined,
    );
    const share = (part: number) =>
      `${Math.round(part * 100)}%${budget ? ` (${formatCount(part * budget)} tokens)` : ""}`;
    const data = {
      enabled: settings["compaction.enabled"],
      budget,
      trigger: settings["compaction.trigger"],
      target: settings["compaction.target"],
      keepHead: settings["compaction.keepHeadEntries"],
      keepTail: settings["compaction.keepTailEntries"],
    };
    const rows = [
      ["Compaction", data.enabled ? "on" : "off"],
      [
        "Budget",
        budget
          ? `${formatCount(budget)} tokens: the window, less the fixed prompt and room to reply`
          : "unknown until a model is set up",
      ],
      ["Trigger", share(data.trigger)],
      ["Target", share(data.target)],
      ["Kept", `the first ${data.keepHead} and the last ${data.keepTail} messages`],
    ];
    return { text: columns(rows), data };
  },
});

/** The model, told with each request what its summary should keep. */
function withFocus(model: Model, focus: string): Model {
  const instruction = `\nThe user asks this of the notes: ${focus}`;
  return { ...model, complete: (request) => model.complete({ ...request, system: request.system + instruction }) };
}

const now = defineCommand({
  input: type({ "focus?": "string" }),
  args: { focus: { help: "What the summary should keep", positional: "task" } },
  about: "Summarise the older turns of the conversation",
  access: () => [{ kind: "setup" }],
  async run({ focus }, context) {
    if (!impliedSessionId(context.runtime)) throw new CadetError("There is no conversation to compact.");
    const session = impliedSession(context.runtime);
    const before = session.offset;
    const agent = await createAgent(context, { template: "chat" });
    if (focus) agent.model = withFocus(agent.model, context.runtime.secrets.redact(focus));
    await compact(agent, messageBudget(agent), true);
    if (session.offset === before) return { text: "", note: "The conversation is already as short as it can be made." };
    const tokens = jsonTokens([agent.system, agent.tools]) + totalTokens(session.messages);
    session.update({ contextFill: { tokens, window: agent.model.window } });
    return { text: "" };
  },
});

function threshold(name: SettingName): Command {
  return defineCommand({
    input: type({ value: "number" }),
    args: { value: { help: schema[name].help, positional: true } },
    access: () => [{ kind: "setup" }],
    async run({ value }, context) {
      const after = { ...context.settings, [name]: value };
      if (after["compaction.target"] >= after["compaction.trigger"]) {
        throw new CadetError(
          `The target (${after["compaction.target"]}) must be below the trigger (${after["compaction.trigger"]}), both between 0 and 1.`,
        );
      }
      return { text: "", note: await chooseSetting(context, name, value) };
    },
  });
}

export default defineVerbs(
  {
    status,
    now,
    on: switchCommand("compaction.enabled", "Compaction", true),
    off: switchCommand("compaction.enabled", "Compaction", false),
    trigger: threshold("compaction.trigger"),
    target: threshold("compaction.target"),
    "keep-head": threshold("compaction.keepHeadEntries"),
    "keep-tail": threshold("compaction.keepTailEntries"),
  },
  "status",
);
