// Messages that the user sends while a task runs. The front adds them to the task's inbox, and may take one back
// until the loop delivers it. What is still there when the task ends is the front's to deal with.

import { attachmentsFor } from "../extensions/lifecycle.ts";
import { notify, type WaitingMessage } from "../runtime/context.ts";
import { describeError } from "../support/errors.ts";
import { charsPerToken } from "../support/text.ts";
import { type Agent, append, taskMessage } from "./agent.ts";
import { messageBudget } from "./compaction/requester.ts";
import { inlineOrFile } from "./input.ts";

/** Only the main agent is steered: a worker has its assignment. */
export function hasWaitingMessages({ context }: Pick<Agent, "context">): boolean {
  return context.actor.worker === undefined && context.task.inbox.length > 0;
}

/** Treats a message as a request is treated: its mentions are attached, and a prompt hook may block it. */
async function deliver(agent: Agent, { text, images = [] }: WaitingMessage): Promise<void> {
  const { context, model } = agent;
  const attached = await attachmentsFor(text, context);
  const room = Math.max(500, Math.floor((messageBudget(agent) * charsPerToken) / 4));
  const parts = [text, attached.text].filter(Boolean).map((part) => inlineOrFile(part, room, context));
  const pictures = [...images, ...attached.images];
  if (pictures.length > 0 && !model.seesImages) notify(context, "warning", `${model.id} cannot see images.`);
  append(agent, {
    ...taskMessage(parts.join("\n\n"), model.seesImages ? pictures : [], attached.pdfs),
    kind: "steering",
  });
}

/** Adds the waiting messages to the conversation, oldest first. */
export async function deliverWaitingMessages(agent: Agent): Promise<void> {
  const { context } = agent;
  while (hasWaitingMessages(agent) && !context.signal.aborted) {
    const message = context.task.inbox.shift() as WaitingMessage;
    context.emit({ type: "steering", text: message.label ?? message.text });
    await deliver(agent, message).catch((error) => {
      context.signal.throwIfAborted();
      notify(context, "warning", `That message was not sent. ${describeError(error)}`);
    });
  }
}
