import type { Message } from "../model.ts";
import type { History, Plan, Protocol } from "./protocol.ts";

interface Piece {
  /** Everything but the message that its bytes depend on. */
  version: string;
  /** Begins the turn that holds the bytes, where the protocol has turns. */
  opening?: Uint8Array;
  bytes: Uint8Array;
}

const [comma, endOfTurn, endOfBody] = [Buffer.from(","), Buffer.from("]}"), Buffer.from("]}")];

/** Providers refuse half a surrogate pair, which cutting a long output can leave. */
function serialise(value: unknown): string {
  const json = JSON.stringify(value);
  if (!json.includes("\\ud")) return json;
  return JSON.stringify(value, (_, item) => (typeof item === "string" ? item.toWellFormed() : item));
}

/**
 * Writes request bodies. Each message is serialised once and then copied into a buffer that is used again,
 * so a step costs the same little however long the conversation has grown.
 */
export class BodyWriter {
  readonly #pieces = new WeakMap<Message, Piece>();
  readonly #openings = new Map<string, Uint8Array>();
  #spare?: Uint8Array<ArrayBuffer>;

  /** The bytes are the caller's until it hands them to `recycle`. */
  write(protocol: Protocol, plan: Plan, extra: Record<string, unknown>): Uint8Array<ArrayBuffer> {
    const fields = serialise(merged(protocol.fields(plan), extra));
    if (!protocol.history) return this.#join([Buffer.from(fields)]);
    // The conversation comes last, so that the next request repeats this one up to its closing brackets.
    const start = `${fields.slice(0, -1)}${fields === "{}" ? "" : ","}"${protocol.history.field}":[`;
    const system = protocol.history.opening?.(plan);
    const chunks: Uint8Array[] = [Buffer.from(system ? start + serialise(system) : start)];
    const version = `${plan.owner} ${plan.refused.size}`;
    let turn: Uint8Array | undefined;
    for (const message of plan.messages) {
      const marked = plan.breakpoints && message === plan.messages.at(-1);
      let piece = this.#pieces.get(message);
      if (marked || piece?.version !== version) {
        piece = this.#encode(protocol.history, message, plan, marked, version);
        if (!marked) this.#pieces.set(message, piece);
      }
      if (turn && piece.opening !== turn) chunks.push(endOfTurn);
      if (system || chunks.length > 1) chunks.push(comma);
      if (piece.opening && piece.opening !== turn) chunks.push(piece.opening);
      chunks.push(piece.bytes);
      turn = piece.opening;
    }
    if (turn) chunks.push(endOfTurn);
    chunks.push(endOfBody);
    return this.#join(chunks);
  }

  recycle(body: Uint8Array<ArrayBuffer>): void {
    this.#spare = new Uint8Array(body.buffer);
  }

  #encode(history: History, message: Message, plan: Plan, marked: boolean, version: string): Piece {
    const { role, group = "", items } = history.turn(message, plan, marked);
    const bytes = Buffer.from(serialise(items)).subarray(1, -1);
    if (!history.blocks) return { version, bytes };
    const opening = this.#openings.get(role + group) ?? Buffer.from(`{"role":"${role}","${history.blocks}":[`);
    this.#openings.set(role + group, opening);
    return { version, opening, bytes };
  }

  #join(chunks: Uint8Array[]): Uint8Array<ArrayBuffer> {
    const size = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
    const buffer = this.#spare && this.#spare.length >= size ? this.#spare : new Uint8Array(size * 2);
    this.#spare = undefined;
    let at = 0;
    for (const chunk of chunks) {
      buffer.set(chunk, at);
      at += chunk.length;
    }
    return buffer.subarray(0, size);
  }
}

const isRecord = (value: unknown): value is Record<string, unknown> => value?.constructor === Object;

/** Merges objects at every depth, so that a host's `provider: {order}` survives `provider: {zdr}`. */
export function merged(base: Record<string, unknown>, over: Record<string, unknown>): Record<string, unknown> {
  const result = { ...base };
  for (const [key, value] of Object.entries(over)) {
    const under = result[key];
    result[key] = isRecord(under) && isRecord(value) ? merged(under, value) : value;
  }
  return result;
}
