import type { Image, Message, Model, Pdf, ToolCall, ToolSpec, UserMessage } from "../providers/model.ts";
import type { CommandEntry, Context, Gate } from "../runtime/context.ts";
import { redactMessage } from "../runtime/redaction.ts";
import type { CommandResult } from "../runtime/result.ts";
import type { Conversation } from "../session/conversation.ts";
import type { FailureReason } from "../support/errors.ts";
import type { Awaitable } from "../support/types.ts";

/** How a run ended. Its text is the answer, or the reason when it is not `done` and has no `error`. */
export interface Outcome extends CommandResult {
  /** The provider stopped answering, so the run can be carried on later. */
  lostProvider?: boolean;
}

/** A supervisor lets the run go on (`undefined`), has something to tell the model, or ends the run. */
export type Verdict = undefined | { tell: string } | { end: Outcome };

/** Watches over a run. Checks, uber mode, notices and the harness are all supervisors of the one loop. */
export interface Supervisor {
  beforeRequest?(): Awaitable<Verdict>;
  /** May put a reply's calls in another order. */
  beforeCalls?(calls: ToolCall[]): ToolCall[];
  /** Stands in front of the dispatch path, for each call that passed screening. */
  gate?: Gate;
  afterCalls?(calls: ToolCall[], results: CommandResult[]): Awaitable<Verdict>;
  /** An answer that the model gave through a call, such as `finish`. It is judged like any other. */
  claim?(): string | undefined;
  /** The model claims to be done. The first supervisor that has a verdict decides. */
  onAnswer?(answer: string): Awaitable<Verdict>;
}

export interface Agent {
  /** Its caller is the model. */
  context: Context;
  conversation: Conversation;
  /** A supervisor may hand the run to another model. */
  model: Model;
  system: string;
  tools: ToolSpec[];
  /** The JSON Schema of its final answer, for providers that can enforce one. */
  answerSchema?: Record<string, unknown>;
  /** The commands that this agent may call. */
  commands: CommandEntry[];
  supervisors: Supervisor[];
  /** The most requests that it may make, or 0. */
  maxSteps: number;
}

/** Adds to the conversation, which is saved, so it is redacted here. */
export function append({ conversation, context }: Pick<Agent, "conversation" | "context">, message: Message): void {
  conversation.append(redactMessage(message, context.runtime.secrets.redact));
}

export function tell(agent: Agent, text: string): void {
  append(agent, { role: "user", text });
}

export function taskMessage(text: string, images: Image[], pdfs?: Pdf[]): UserMessage {
  return { role: "user", kind: "task", text, images: images.length > 0 ? images : undefined, pdfs };
}

export function failed(text: string, reason: FailureReason): { end: Outcome } {
  return { end: { text, status: "failed", reason } };
}
