import { type } from "arktype";
import { carryOutProposal, requireProposal } from "../../lib/agent/chat.ts";
import { asTask } from "../../lib/agent/task.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import { switchMode } from "../../lib/runtime/mode.ts";
import { impliedSession, impliedState } from "../../lib/runtime/sessions.ts";

export default defineCommand({
  input: type({ "instructions?": "string", "force?": "boolean" }),
  args: {
    instructions: { help: "Anything to add to the plan", positional: "rest" },
    force: { help: "Do not ask first", alias: "f" },
  },
  about: "Changes and commands still need their own approval.",
  access({ force }, { runtime }) {
    const { text } = requireProposal(impliedState(runtime));
    return [
      { kind: "consent", question: "Carry out this plan?", detail: text, forced: force || runtime.options.executePlan },
    ];
  },
  run({ instructions }, context) {
    const { runtime, task } = context;
    task.request = `Carry out the plan: ${requireProposal(impliedSession(runtime).state).request}`;
    switchMode(runtime, "agent");
    return asTask(context, (bounded) => carryOutProposal(bounded, instructions));
  },
});
