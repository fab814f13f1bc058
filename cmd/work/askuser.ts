import { type } from "arktype";
import { defineCommand } from "../../lib/commands/command.ts";
import { askerOf } from "../../lib/runtime/context.ts";
import { CadetError } from "../../lib/support/errors.ts";

export default defineCommand({
  input: type({ question: "string > 0", "choices?": "string[] <= 9" }),
  args: {
    question: { help: "The question, in quotes", positional: true },
    choices: { help: "Up to nine answers, each in quotes", positional: "rest" },
  },
  about: "A model is offered this in the shell, in an editor, and by a host that answers questions.",
  access: () => [],
  async run({ question, choices = [] }, context) {
    const asker = askerOf(context);
    if (!asker?.question) throw new CadetError("Nobody can answer a question here.");
    const { redact } = context.runtime.secrets;
    const answer = await asker.question(redact(question), choices.map(redact), context.signal);
    context.signal.throwIfAborted();
    if (answer) return { text: `The user answered: ${answer}`, data: { answer } };
    return { text: "The user gave no answer. Go on with your best judgement, and say what you assumed." };
  },
});
