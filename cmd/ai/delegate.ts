import { type } from "arktype";
import { readRequest } from "../../lib/agent/input.ts";
import { runAssignment, withDeadline } from "../../lib/agent/task.ts";
import { asSubAgent, refuseSchema } from "../../lib/agent/workers.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import { findSubAgent, subAgentAccess } from "../../lib/extensions/sub-agents.ts";
import { scratchConversation } from "../../lib/session/conversation.ts";
import { CadetError } from "../../lib/support/errors.ts";

export default defineCommand({
  input: type({ question: "string > 0", "agent?": "string > 0", "max_steps?": "1 <= number.integer <= 100" }),
  args: {
    question: { help: "What to find out. The sub-agent sees nothing else of the conversation", positional: "task" },
    agent: { help: "A sub-agent from your setup, with its own instructions, tools and model", alias: "a" },
    max_steps: { help: "Requests that it may make: 20 by default, or 100 with --agent", alias: "m" },
  },
  access: ({ question, agent }, context) => [subAgentAccess(context, question, agent)],
  async run({ question, agent: name, max_steps }, caller) {
    const agent = name ? findSubAgent(caller.runtime, name) : undefined;
    const maxSteps = Math.min(max_steps ?? (agent ? 100 : 20), agent?.maxSteps ?? Number.POSITIVE_INFINITY);
    refuseSchema(caller);
    if (agent && caller.caller === "person" && caller.runtime.options.check)
      throw new CadetError(
        `--check does not apply to a sub-agent alone. Give a plain task that asks for ${agent.name}.`,
      );
    const request = await readRequest(question, caller);
    const { text, status } = await withDeadline(caller, caller.settings["agent.maxSeconds"], (context) =>
      asSubAgent(context, { worker: 0, readOnly: !agent }, { task: question, of: 1 }, async (own) =>
        runAssignment((await agent?.adopt(own)) ?? own, {
          request,
          template: "chat",
          conversation: scratchConversation(),
          maxSteps,
        }),
      ),
    );
    return { text, status, format: "markdown" };
  },
});
