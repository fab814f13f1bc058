import type { Message } from "../model.ts";
import { isNonEmptyReply } from "./history.ts";
import type { HistoryFormat, Protocol, RequestPlan } from "./protocol.ts";

/** Providers refuse half a surrogate pair, which cutting a long output can leave. */
function serialise(value: unknown): string {
  const json = JSON.stringify(value);
  if (!json.includes("\\ud")) return json;
  return JSON.stringify(value, (_, item) => (typeof item === "string" ? item.toWellFormed() : item));
}

/** A place in the body. `turn` names the turn that is open there. */
interface Position {
  length: number;
  hasEntries: boolean;
  turn?: string;
}

/**
 * The request body of one conversation. The conversation is its last field, so the next request is written over the
 * end of this one. Only the newest messages are serialised, and a step leaves no garbage of the history's size.
 */
export class Body {
  #buffer = Buffer.alloc(0);
  #at: Position = { length: 0, hasEntries: false };
  /** Everything but the messages that the bytes depend on. */
  #basis = "";
  /** The messages before the model's last reply, which nothing that follows can change, and where they end. */
  #settled: Message[] = [];
  #settledAt = this.#at;

  /** The bytes are valid until the next call. */
  write(protocol: Protocol, plan: RequestPlan, extra: Record<string, unknown>): Uint8Array<ArrayBuffer> {
    const { history } = protocol;
    const { messages } = plan;
    const fields = serialise({ ...protocol.fields(plan), ...extra });
    if (!history) return Buffer.from(fields);

    const opening = history.opening?.(plan);
    const start = `${fields.slice(0, -1)},"${history.field}":[${opening ? serialise(opening) : ""}`;
    const basis = `${plan.owner} ${plan.refused.size} ${start}`;
    const lastReply = Math.max(0, messages.findLastIndex(isNonEmptyReply));
    const isExtension =
      basis === this.#basis &&
      (this.#settled.length === 0 || isNonEmptyReply(messages[this.#settled.length])) &&
      this.#settled.every((message, index) => message === messages[index]);
    this.#at = isExtension ? { ...this.#settledAt } : { length: 0, hasEntries: Boolean(opening) };
    if (!isExtension) {
      [this.#basis, this.#settled] = [basis, []];
      this.#put(start);
    }

    const settling = messages.slice(this.#settled.length, lastReply);
    this.#append(history, plan, settling, false);
    for (const message of settling) this.#settled.push(message);
    this.#settledAt = { ...this.#at };
    this.#append(history, plan, messages.slice(lastReply), plan.breakpoints);
    this.#put(this.#at.turn ? "]}]}" : "]}");
    return this.#buffer.subarray(0, this.#at.length);
  }

  #append(history: HistoryFormat, plan: RequestPlan, messages: Message[], marksLast: boolean): void {
    const at = this.#at;
    const shaped = plan.shape(messages);
    for (const [index, message] of shaped.entries()) {
      const { role, group = "", items } = history.turn(message, plan, marksLast && index === shaped.length - 1);
      const turn = history.blocks && role + group;
      if (at.turn && turn !== at.turn) this.#put("]}");
      if (at.hasEntries) this.#put(",");
      if (turn && turn !== at.turn) this.#put(`{"role":"${role}","${history.blocks}":[`);
      this.#put(serialise(items).slice(1, -1));
      [at.turn, at.hasEntries] = [turn, true];
    }
  }

  #put(text: string): void {
    const needed = this.#at.length + Buffer.byteLength(text);
    if (needed > this.#buffer.length) {
      const larger = Buffer.alloc(needed * 2);
      this.#buffer.copy(larger, 0, 0, this.#at.length);
      this.#buffer = larger;
    }
    this.#at.length += this.#buffer.write(text, this.#at.length);
  }
}
