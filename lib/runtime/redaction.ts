// Text leaves cadet in three ways, and is redacted at each: to a model and to events here, and to disk by the
// writers of sessions, logs and records. Other code redacts only before it cuts a text, since half a secret is hard to recognise.

import type { CadetEvent } from "../events.ts";
import type { Message, ModelRequest } from "../providers/model.ts";
import type { Secrets } from "../security/secrets.ts";
import { mapStrings } from "../support/json.ts";
import type { Redact } from "../support/placeholder.ts";
import { scoped } from "../support/scoped.ts";

/** A message with no known secret in it. It is the same object when it had none. */
export function redactMessage<Kind extends Message>(message: Kind, redact: Redact): Kind {
  const text = redact(message.text);
  if (message.role !== "assistant") return text === message.text ? message : { ...message, text };
  const calls = message.calls.map((call) => ({ ...call, arguments: redact(call.arguments) }));
  const isSame = text === message.text && Bun.deepEquals(calls, message.calls);
  return isSame ? message : { ...message, text, calls };
}

export function noteAuthored(message: Message, secrets: Secrets): void {
  if (message.role !== "assistant") return;
  for (const text of [message.text, ...message.calls.map((call) => call.arguments)]) secrets.noteAuthored(text);
}

/** Each text is redacted once, when it is first sent. A secret learned later must not change a cached prefix. */
const sentBefore = scoped((_secrets: Secrets) => ({
  messages: new WeakMap<Message, Message>(),
  systemPrompts: new Map<string, string>(),
}));

export function redactRequest<Request extends Pick<ModelRequest, "system" | "messages">>(
  request: Request,
  secrets: Secrets,
): Request {
  const { messages, systemPrompts } = sentBefore(secrets);
  function firstSending(message: Message): Message {
    // The replies of a resumed session were written before this run began.
    noteAuthored(message, secrets);
    return redactMessage(message, secrets.redact);
  }
  return {
    ...request,
    system: systemPrompts.getOrInsertComputed(request.system, secrets.redact),
    messages: request.messages.map((message) => messages.getOrInsertComputed(message, firstSending)),
  };
}

/** An event with no known secret in it. The output of a person's own command is theirs, and stays as it is. */
export function redactEvent(event: CadetEvent, redact: Redact): CadetEvent {
  switch (event.type) {
    case "task_start":
    case "task_end":
    case "commentary":
    case "steering":
    case "notice":
    case "worker_end":
      return { ...event, text: redact(event.text) };
    case "output":
      return event.id === undefined ? event : { ...event, text: redact(event.text) };
    case "step_start":
      return { ...event, label: redact(event.label), reason: event.reason && redact(event.reason) };
    case "step_end":
      return { ...event, text: redact(event.text), changes: mapStrings(event.changes, redact) };
    case "approval":
      return { ...event, subject: redact(event.subject) };
    case "retry":
      return { ...event, reason: redact(event.reason) };
    case "worker_start":
      return { ...event, task: redact(event.task) };
    default:
      return event;
  }
}
