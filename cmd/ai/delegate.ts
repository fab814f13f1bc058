import { type } from "arktype";
import { readRequest } from "../../lib/agent/input.ts";
import { runAssignment, withDeadline } from "../../lib/agent/task.ts";
import { asSubAgent, refuseSchema } from "../../lib/agent/workers.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import { scratchConversation } from "../../lib/session/conversation.ts";

export default defineCommand({
  input: type({ question: "string > 0", "max_steps?": "1 <= number.integer <= 100" }),
  args: {
    question: { help: "What to find out. The sub-agent sees nothing else of the conversation", positional: "task" },
    max_steps: { help: "Requests that it may make: 20 by default", alias: "m" },
  },
  access: ({ question }) => [{ kind: "subagent", detail: question }],
  async run({ question, max_steps: maxSteps = 20 }, caller) {
    refuseSchema(caller);
    const request = await readRequest(question, caller);
    const { text, status } = await withDeadline(caller, caller.settings["agent.maxSeconds"], (context) =>
      asSubAgent(context, { worker: 0, readOnly: true }, { task: question, of: 1 }, (own) =>
        runAssignment(own, { request, template: "chat", conversation: scratchConversation(), maxSteps }),
      ),
    );
    return { text, status, format: "markdown" };
  },
});
