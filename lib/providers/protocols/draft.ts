import type { Emit } from "../../events.ts";
import { parseObject } from "../../support/json.ts";
import { headline } from "../../support/text.ts";
import { BrokenReply } from "../failures.ts";
import type { AssistantMessage, Reply, ToolCall } from "../model.ts";
import { type Filter, thinkFilter } from "./markup.ts";

/** What the protocol wants back with a part: a signature, an id, or a whole reasoning block. */
type Extra = Record<string, unknown>;

export type TextPart = { type: "text"; text: string; extra?: Extra };
export type CallPart = { type: "call"; extra?: Extra } & ToolCall;
export type Part = TextPart | CallPart | { type: "reasoning"; extra: Extra };

/** A part as the echo stores it. Text and calls stay in the message, so that nothing is kept twice. */
type StoredPart = { type: Part["type"]; length?: number; extra?: Extra };

/** `calls` is a normal end at which the provider says that the model called a tool. */
type Stop = Reply["stop"] | "calls";

/** What each of a protocol's stop reasons means, by its name in lower case. */
export type StopReasons = Record<string, Stop>;

/** A reason that is not listed may mean that the reply was aborted, so it fails the attempt. */
export function stopFor(reason: string, known: StopReasons): Stop {
  const name = reason.toLowerCase();
  const stop = Object.hasOwn(known, name) && known[name];
  if (stop) return stop;
  throw new BrokenReply(`ended its reply with ${JSON.stringify(headline(reason))}`);
}

export interface TokenCounts {
  /** All input, cached or not. */
  input: number;
  cached: number;
  written: number;
  output: number;
}

/** A reply while it arrives. */
export class Draft {
  readonly parts: Part[] = [];
  /** Set when the provider says why the reply stopped. Without it the reply is only half received. */
  stop?: Stop;
  /** The last event has come. */
  closed = false;
  counts?: TokenCounts;
  #reasoning = false;
  #pieces = 0;
  #shownLength = 0;
  readonly #think: Filter;

  /** `shown` keeps part of the text out of the deltas, though not out of the message. */
  constructor(
    private readonly emit: Emit,
    private readonly shown?: Filter,
    opensThinking = false,
  ) {
    // A server that has sent reasoning apart has taken the block out of the text.
    this.#think = thinkFilter(
      (text) => this.reason(text),
      () => opensThinking && !this.#reasoning,
    );
  }

  add<Added extends Part>(part: Added): Added {
    this.parts.push(part);
    return part;
  }

  write(text: string | null | undefined): void {
    if (!text) return;
    this.#pieces++;
    this.#append(this.#think.feed(text));
  }

  /** `text` is what the provider offers for display. */
  reason(text?: string): void {
    this.#pieces++;
    if (!this.#reasoning) this.emit({ type: "reasoning" });
    this.#reasoning = true;
    if (text) this.emit({ type: "reasoning_delta", chars: text.length, text });
  }

  /** Grows with everything that the model writes, and not with keep-alive events. */
  get progress(): number {
    return this.calls.reduce((sum, call) => sum + call.arguments.length, this.#pieces + this.parts.length);
  }

  get calls(): CallPart[] {
    return this.parts.filter((part) => part.type === "call");
  }

  /** The length of the commentary that comes before some other text. */
  get answerStart(): number {
    const texts = this.parts.filter((part) => part.type === "text");
    const answer = texts.findIndex(({ extra }) => extra?.phase !== "commentary");
    return texts.slice(0, Math.max(answer, 0)).reduce((sum, { text }) => sum + text.length, 0);
  }

  message(owner: string): AssistantMessage {
    this.#append(this.#think.flush());
    this.#show(this.shown?.flush());
    const text = this.parts.map((part) => (part.type === "text" ? part.text : "")).join("");
    // A filter can stop a reply in the middle of a call.
    const calls = (this.stop === "refusal" ? [] : this.calls).map(({ id, name, arguments: input }) => ({
      id,
      name,
      // A tool without parameters gets no argument text, but so does a call that was cut short.
      arguments: input.trim() === "" && this.stop !== "length" ? "{}" : input,
    }));
    const message: AssistantMessage = { role: "assistant", text, calls };
    if (!this.parts.some((part) => part.extra)) return message;
    const slots = this.parts.map(
      (part): StoredPart => ({
        type: part.type,
        length: part.type === "text" ? part.text.length : undefined,
        extra: part.extra,
      }),
    );
    return { ...message, echo: { owner, data: slots } };
  }

  /** Emits what `shown` held back as a call, once that has proved to be part of the answer. */
  showRest(answer: string): void {
    if (this.shown) this.#show(answer.slice(this.#shownLength));
  }

  #append(text: string): void {
    if (!text) return;
    const last = this.parts.at(-1);
    if (last?.type === "text") last.text += text;
    else this.add({ type: "text", text });
    this.#reasoning = false;
    this.#show(this.shown ? this.shown.feed(text) : text);
  }

  #show(text: string | undefined): void {
    if (!text) return;
    this.#shownLength += text.length;
    this.emit({ type: "text_delta", text });
  }
}

/** A past reply's parts in the order written. Reasoning and signatures are included only if they were signed for `owner`. */
export function partsOf({ text, calls, echo }: AssistantMessage, owner: string): Part[] {
  const slots = echo?.owner === owner ? (echo.data as StoredPart[]) : [];
  const waiting = [...calls];
  const parts: Part[] = [];
  let at = 0;
  for (const { type, length = 0, extra } of slots) {
    const call = type === "call" && waiting.shift();
    if (call) parts.push({ type: "call", ...call, extra });
    if (type === "reasoning" && extra) parts.push({ type, extra });
    if (type === "text") parts.push({ type, text: text.slice(at, at + length), extra });
    at += length;
  }
  parts.push({ type: "text", text: text.slice(at) }, ...waiting.map((call): Part => ({ type: "call", ...call })));
  return parts.filter((part) => part.type !== "text" || part.extra || part.text.trim() !== "");
}

/** A call's input as an object. Providers refuse a history in which it is anything else. */
export function inputOf(call: ToolCall): Record<string, unknown> | undefined {
  return parseObject(call.arguments);
}

export function argumentsOf(call: ToolCall): string {
  return inputOf(call) ? call.arguments : "{}";
}
