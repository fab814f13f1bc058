import type { Model, ModelRequest } from "./model.ts";

export type ProtocolName = "chat" | "responses" | "messages" | "gemini" | "converse";

/** US dollars per million tokens. A missing cache rate is the input rate. */
export interface Rates {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

export interface Price extends Rates {
  /** Rates for a whole request whose input is more than `above` tokens. */
  tiers?: (Rates & { above: number })[];
}

/** Where a host departs from its protocol. What follows from the model's id alone needs no flag. */
export interface Quirks {
  /** Chat: `max_completion_tokens` in place of `max_tokens`. */
  maxCompletionTokens?: boolean;
  /** Chat: the host refuses `stream_options`, and reports usage unasked. */
  noStreamOptions?: boolean;
  /** Chat: call ids are nine letters or digits, and a user may not speak straight after a tool. */
  mistralHistory?: boolean;
  /** Chat: every assistant message carries `reasoning_content`, even an empty one. */
  alwaysReasoningContent?: boolean;
  /** Chat: reasoning that came as `reasoning` goes back as `reasoning_content`. */
  reasoningAsContent?: boolean;
  /** Chat: a reply that has only calls goes back with "" as its content, and not null. */
  noNullContent?: boolean;
  /** Chat: how an effort is asked for, when not by `reasoning_effort` alone. `effortFields` has each form. */
  effortForm?:
    | "nested"
    | "thinking"
    | "keptThinking"
    | "enableThinking"
    | "enabled"
    | "listedOnly"
    | "templateArguments";
  /** Chat: calls are streamed only under `tool_stream`. */
  toolStream?: boolean;
  /** Reasoning is never sent back. */
  noReasoningEcho?: boolean;
  /** Messages: a model other than Claude takes a level of effort in place of a budget. */
  adaptiveThinking?: boolean;
  /** Messages: the host refuses `eager_input_streaming`. */
  noEagerInput?: boolean;
  /** Messages: Vertex AI's form, with the model in the path and the version in the body. */
  vertex?: boolean;
  /** Responses: the model takes `apply_patch` as a custom tool. */
  patchTool?: boolean;
  /** Chat: the model caches only what `cache_control` marks. */
  cacheControl?: boolean;
  /** Chat: the host takes `prompt_cache_key`. */
  cacheKey?: boolean;
  /** The host passes no PDF on, even to a model that reads them. */
  noPdfs?: boolean;
  /** Responses: a ChatGPT plan, which only streams, takes no limit or temperature, and wants tools in a namespace. */
  chatGptPlan?: boolean;
}

/** What asks a provider not to retain a request. `body` is merged into the top level. */
export interface RetentionControl {
  headers?: Record<string, string>;
  body?: Record<string, unknown>;
}

/** One attempt, about to be sent as a POST. */
export interface Outgoing {
  /** To move the base, set this to `addressOf(base, path)`. */
  url: URL;
  headers: Headers;
  readonly path: string;
  /** The exact bytes, for signing. Valid only until the hook returns. */
  readonly body: Uint8Array<ArrayBuffer>;
  readonly request: ModelRequest;
  /** The last attempt was answered 401, so a cached token should be renewed. */
  readonly renew: boolean;
}

/** All that is needed to talk to one model. */
export interface Endpoint {
  /** Sent with every request. */
  headers?: Record<string, string>;
  /** The connector's id, and its name for messages. */
  provider: string;
  name: string;
  model: string;
  protocol: ProtocolName;
  /** With its version, such as `https://api.anthropic.com/v1`. A query is kept. */
  baseUrl: string;
  /** Adds the credential, and any header that depends on the request. Runs last, before every attempt. */
  authorize?(outgoing: Outgoing): void | Promise<void>;
  /** The credential is a token that `authorize` can renew, so a 401 is worth one more attempt. */
  renewable?: boolean;
  /** The sentence that follows a refused credential. The default points to `cadet login`. */
  credentialHint?: string;
  quirks?: Quirks;
  window: number;
  /** Tokens of input and reply together, where that is more than the window. */
  context?: number;
  /** Told of a smaller window that an overflow revealed. */
  onWindow?(tokens: number): void;
  /** Most tokens that the model can write in one reply. */
  maxOutput?: number;
  price?: Price;
  /** What the model can do. Where that is unknown, leave it out: it is tried, and given up if the server refuses. */
  toolCalling?: boolean;
  images?: boolean;
  /** Unlike the others, this is tried only when true, since some servers drop a PDF in silence. */
  pdfs?: boolean;
  reasoning?: boolean;
  temperature?: boolean;
  /** The effort levels that the model takes. The nearest to the chosen one is sent. */
  efforts?: readonly string[];
  /** Sent while `ai.zeroDataRetention` is on. */
  retention?: RetentionControl;
  isLocal: boolean;
  billing: Model["billing"];
}

export function addressOf(baseUrl: string, path: string): URL {
  const url = new URL(baseUrl);
  const [route, query] = path.split("?");
  url.pathname = url.pathname.replace(/\/*$/, "") + route;
  if (query) url.search += `${url.search && "&"}${query}`;
  return url;
}
