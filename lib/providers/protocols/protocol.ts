// This folder owns the wire formats. A `Protocol` writes a `RequestPlan` as a request body, and reads the reply into a
// `Draft`. It knows nothing of credentials or retries, and learns of a host's differences only through `Quirks`.
import type { Settings } from "../../settings/schema.ts";
import type { Endpoint, Quirks } from "../endpoint.ts";
import type { Message, ToolSpec } from "../model.ts";
import type { Draft } from "./draft.ts";

export type Effort = NonNullable<Settings["ai.effort"]>;

/** What a request can do without, should the server refuse it. */
export type Feature =
  | "breakpoints"
  | "tools"
  | "answerSchema"
  | "images"
  | "pdfs"
  | "temperature"
  | "effort"
  | "hints"
  | "patchTool"
  | "richSchemas"
  | "streamOptions"
  | "maxTokensField"
  | "reasoningEcho"
  | "llamaCompletion";

/** The answer's schema in the form that this provider takes. `strict` is OpenAI's flag for enforcing it. */
export interface AnswerFormat {
  schema: Record<string, unknown>;
  strict?: boolean;
}

/** One request with every choice made, ready for a protocol to write. */
export interface RequestPlan {
  endpoint: Endpoint;
  quirks: Quirks;
  system: string;
  messages: readonly Message[];
  /** Readies messages for the wire: none is empty, every call has its result, and only a user's hold images. */
  shape(messages: readonly Message[]): Message[];
  tools: readonly ToolSpec[];
  /** The tools are described in the prompt, and called in the reply's text. */
  textForm: boolean;
  answerFormat?: AnswerFormat;
  conversation: string;
  stream: boolean;
  maxTokens?: number;
  temperature?: number;
  effort?: Effort;
  breakpoints: boolean;
  /** Fields that improve caching or streaming may be sent. The reply is the same without them. */
  hints: boolean;
  echoesReasoning: boolean;
  /** Only reasoning that was signed for this owner is sent back. */
  owner: string;
  refused: ReadonlySet<Feature>;
}

/** A message on the wire. Neighbours with the same `role` and `group` share one turn. */
export interface Turn {
  role?: string;
  group?: string;
  items: unknown[];
}

export interface HistoryFormat {
  /** The body's field for the conversation. */
  field: string;
  /** A turn's field for its items. Without one, the items are the conversation's entries. */
  blocks?: string;
  /** The system prompt, where it is an entry of the conversation. */
  opening?(plan: RequestPlan): unknown;
  /** `marked` asks for a cache breakpoint at the message's end. */
  turn(message: Message, plan: RequestPlan, marked: boolean): Turn;
}

/** Cuts a response into the JSON text of its events. */
export interface Framing {
  feed(bytes: Uint8Array): void;
  end(): void;
}

export type Framer = (onEvent: (json: string) => void) => Framing;

export interface Protocol<Event = unknown, WholeReply = unknown> {
  title: string;
  headers?(plan: RequestPlan): Record<string, string>;
  /** Calls in the history are refused unless the request declares tools. */
  needsTools?: boolean;
  path(plan: RequestPlan): string;
  /** The body, less the conversation. */
  fields(plan: RequestPlan): Record<string, unknown>;
  history?: HistoryFormat;
  /** For a stream that is not server-sent events. It is loaded while the request is under way. */
  loadFramer?(): Promise<Framer>;
  reader(draft: Draft): { event(event: Event): void; whole(body: WholeReply): void };
}
