import { scoped } from "../../support/scoped.ts";
import type { AssistantMessage, Image, Message, ToolCall, ToolMessage, UserMessage } from "../model.ts";

// Every message made here is remembered by the one it comes from, so that its wire bytes are cached too.

const unanswered = scoped(
  ({ id, name }: ToolCall): ToolMessage => ({
    role: "tool",
    callId: id,
    name,
    text: "The call was interrupted, and its outcome is unknown.",
    isError: true,
  }),
);

const orphaned = scoped(
  ({ name, text, images }: ToolMessage): UserMessage => ({
    role: "user",
    text: `An earlier ${name} call gave:\n${text}`,
    images,
  }),
);

const filled = scoped((result: ToolMessage): ToolMessage => ({ ...result, text: "(no output)" }));

const imagesOf = scoped(
  ({ name, images }: ToolMessage): UserMessage => ({ role: "user", text: `From the ${name} call above:`, images }),
);

const unseen = scoped(
  ({ text }: UserMessage): UserMessage => ({
    role: "user",
    text: `${text}\n[An image was left out: this model cannot see images.]`.trimStart(),
  }),
);

const bridge: AssistantMessage = { role: "assistant", text: "I have the results.", calls: [] };

const isBlank = (text: string) => !/\S/.test(text);

/**
 * The conversation in the shape that every provider accepts: each call followed by its result, and nothing empty.
 * A result's images follow in a user message, because Chat takes none in a result and Messages none in an error.
 */
export function mended(messages: readonly Message[], options: { images: boolean; bridged: boolean }): Message[] {
  const out: Message[] = [];
  const say = (message: UserMessage) => {
    if (isBlank(message.text) && !message.images?.length) return;
    if (options.bridged && out.at(-1)?.role === "tool") out.push(bridge);
    out.push(message.images?.length && !options.images ? unseen(message) : message);
  };
  let open: ToolCall[] = [];
  const afterResults: UserMessage[] = [];
  const settle = () => {
    for (const call of open) out.push(unanswered(call));
    for (const message of afterResults) say(message);
    open.length = afterResults.length = 0;
  };
  for (const message of messages) {
    if (message.role === "assistant") {
      settle();
      if (message.calls.length > 0 || !isBlank(message.text)) out.push(message);
      open = [...message.calls];
    } else if (message.role === "user") afterResults.push(message);
    else {
      const index = open.findIndex(({ id }) => id === message.callId);
      if (index === -1) afterResults.push(orphaned(message));
      else {
        open.splice(index, 1);
        out.push(isBlank(message.text) ? filled(message) : message);
        if (message.images?.length) afterResults.push(imagesOf(message));
      }
    }
  }
  settle();
  return out;
}

/** Gives a new id to each call that has none, or one that the conversation has used, as local servers often send. */
export function withDistinctIds(message: AssistantMessage, history: readonly Message[]): AssistantMessage {
  const isUsed = (id: string) => history.some((past) => past.role === "tool" && past.callId === id);
  const calls = message.calls.map((call, index) =>
    call.id && message.calls.findIndex(({ id }) => id === call.id) === index && !isUsed(call.id)
      ? call
      : { ...call, id: `call_${crypto.randomUUID().replaceAll("-", "").slice(0, 24)}` },
  );
  return { ...message, calls };
}

/** The id itself where the host takes it. Otherwise a hash, which gives a call and its result the same new id. */
export function wireId(id: string, accepted = /^[\w-]{1,64}$/): string {
  return accepted.test(id) ? id : Bun.hash(id).toString(36).padStart(9, "0").slice(-9);
}

/** A model can make up a name that no provider takes back. */
export function wireName(name: string): string {
  return name.replace(/[^\w-]/g, "_").slice(0, 64) || "unknown";
}

export function dataUrl({ mediaType, data }: Image): string {
  return `data:${mediaType};base64,${data}`;
}
