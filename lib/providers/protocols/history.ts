import type { AssistantMessage, Image, Message, Pdf, ToolCall, ToolMessage, UserMessage } from "../model.ts";

const isBlank = (text: string) => !/\S/.test(text);

/** History can be split before such a reply: the messages on each side are normalised independently. */
export function isNonEmptyReply(message: Message | undefined): boolean {
  return message?.role === "assistant" && (message.calls.length > 0 || !isBlank(message.text));
}

export const pdfLeftOut =
  "\n[The PDF was left out: this model cannot take it. Get its text with a command such as `pdftotext -layout FILE -`.]";

/** What a model and its host take. */
interface Accepted {
  images: boolean;
  pdfs: boolean;
  /** A user may not speak straight after a tool. */
  bridged: boolean;
}

const hasAttachments = ({ images, pdfs }: UserMessage | ToolMessage) => Boolean(images?.length || pdfs?.length);

/** The message with a note in place of each attachment that the model cannot take. */
function withAccepted<Kind extends UserMessage | ToolMessage>(message: Kind, accepted: Accepted): Kind {
  let { text, images, pdfs } = message;
  if (images?.length && !accepted.images) {
    text += "\n[An image was left out: this model cannot see images.]";
    images = undefined;
  }
  if (pdfs?.length && !accepted.pdfs) {
    text += pdfLeftOut;
    pdfs = undefined;
  }
  return text === message.text ? message : { ...message, text, images, pdfs };
}

/**
 * The conversation in the shape that every provider accepts: each call followed by its result, and nothing empty.
 * A result's attachments follow in a user message, because Chat takes none in a result and Messages none in an error.
 */
export function normalizeHistory(messages: readonly Message[], accepted: Accepted): Message[] {
  const out: Message[] = [];
  const open: ToolCall[] = [];
  const afterResults: UserMessage[] = [];

  function settle(): void {
    for (const { id, name } of open.splice(0)) {
      const text = "The call was interrupted, and its outcome is unknown.";
      out.push({ role: "tool", callId: id, name, text, isError: true });
    }
    for (const message of afterResults.splice(0)) {
      if (isBlank(message.text) && !hasAttachments(message)) continue;
      if (accepted.bridged && out.at(-1)?.role === "tool") {
        out.push({ role: "assistant", text: "I have the results.", calls: [] });
      }
      out.push(message);
    }
  }

  function addResult(result: ToolMessage): void {
    const { name, callId, text, images, pdfs } = result;
    const index = open.findIndex(({ id }) => id === callId);
    if (index === -1) {
      afterResults.push({ role: "user", text: `An earlier ${name} call gave:\n${text}`, images, pdfs });
      return;
    }
    open.splice(index, 1);
    out.push(isBlank(text) ? { ...result, text: "(no output)" } : result);
    if (hasAttachments(result))
      afterResults.push({ role: "user", text: `From the ${name} call ${callId}:`, images, pdfs });
  }

  for (const message of messages) {
    if (message.role === "user") afterResults.push(withAccepted(message, accepted));
    else if (message.role === "tool") addResult(withAccepted(message, accepted));
    else if (isNonEmptyReply(message)) {
      settle();
      out.push(message);
      open.push(...message.calls);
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

export const pdfUrl = ({ data }: Pdf): string => dataUrl({ mediaType: "application/pdf", data });
