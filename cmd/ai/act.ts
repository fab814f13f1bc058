import { type } from "arktype";
import { carryOutProposal, requireProposal } from "../../lib/agent/chat.ts";
import { asTask } from "../../lib/agent/task.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import { switchMode } from "../../lib/runtime/mode.ts";
import { resumeSession, sessionStateOf, sessionWithPlan } from "../../lib/runtime/sessions.ts";

export default defineCommand({
  input: type({ "instructions?": "string", "force?": "boolean" }),
  args: {
    instructions: { help: "Anything to add to the plan", positional: "task" },
    force: { help: "Do not ask first", alias: "f", grants: true },
  },
  about: "On the command line it is the project's latest plan. Changes and commands still need their own approval.",
  access({ force }, { runtime }) {
    const { text } = requireProposal(sessionStateOf(runtime, sessionWithPlan(runtime)));
    return [
      { kind: "consent", question: "Carry out this plan?", detail: text, forced: force || runtime.options.executePlan },
    ];
  },
  run({ instructions }, context) {
    const { runtime, task } = context;
    const { state } = resumeSession(runtime, sessionWithPlan(runtime));
    task.plan = requireProposal(state);
    task.request = `Carry out the plan: ${task.plan.request}`;
    switchMode(runtime, "agent");
    return asTask(context, (bounded) => carryOutProposal(bounded, instructions));
  },
});
