import type { Emit, Usage } from "../events.ts";
import { CadetError } from "../support/errors.ts";

export interface Image {
  mediaType: string;
  /** Base64. */
  data: string;
}

/** The provider reads both the text of a PDF and the look of its pages. */
export interface Pdf {
  /** The file's name, which the model is shown. */
  name: string;
  /** Base64. */
  data: string;
  /** For estimating its tokens. Without it, the estimate goes by its size. */
  pages?: number;
}

export interface ToolCall {
  id: string;
  name: string;
  /** JSON text exactly as the model wrote it, which may be malformed. */
  arguments: string;
}

export interface UserMessage {
  role: "user";
  text: string;
  images?: Image[];
  pdfs?: Pdf[];
  /**
   * `task` is what a person asked, `steering` what they added while it ran, and `command` a shell line that they ran
   * themselves, with its output. `summary` stands for compacted turns. Without a kind, cadet wrote it.
   */
  kind?: "task" | "steering" | "command" | "summary";
}

export interface AssistantMessage {
  role: "assistant";
  text: string;
  calls: ToolCall[];
  /** Reasoning that the protocol needs sent back, valid only for the `owner` that it was signed for. */
  echo?: { owner: string; data: unknown };
}

export interface ToolMessage {
  role: "tool";
  callId: string;
  name: string;
  text: string;
  isError: boolean;
  images?: Image[];
  pdfs?: Pdf[];
}

/** A message is never changed once made, so its wire form can be cached by identity. */
export type Message = UserMessage | AssistantMessage | ToolMessage;

export interface ToolSpec {
  name: string;
  description: string;
  /** JSON Schema of an object. */
  parameters: Record<string, unknown>;
}

export interface ModelRequest {
  system: string;
  messages: readonly Message[];
  tools: readonly ToolSpec[];
  /**
   * A JSON Schema for the final answer. It is sent as the provider's structured output where that is possible, so the
   * caller must still describe it in the prompt and validate the answer.
   */
  answerSchema?: Record<string, unknown>;
  /** The request's size, which decides how much of the window is left for the reply. */
  estimatedTokens?: number;
  /** The same for every request of one conversation, for providers that route or cache by it. */
  conversation: string;
  signal: AbortSignal;
  /** When the time budget ends, on the clock of `performance.now`. No retry is waited for that would come later. */
  deadline?: number;
  /** Gives the conversation as it is just before each attempt, since the user may add to it during a wait. */
  latest?(): Promise<Pick<ModelRequest, "messages" | "estimatedTokens">>;
  /** Receives `text_delta`, `reasoning`, `reasoning_delta`, `retry` and `notice`. */
  emit: Emit;
}

export interface Reply {
  message: AssistantMessage;
  /** `length` means that a token limit cut the reply short. */
  stop: "end" | "length" | "refusal";
  /** Where the answer begins in the text, if the provider marks what comes before it as commentary. */
  answerStart?: number;
  usage: Usage;
}

export interface Model {
  provider: string;
  id: string;
  /** Input tokens that one request may hold. It shrinks when an overflow shows that it was too large. */
  window: number;
  seesImages: boolean;
  /** For a model that does not, a message's PDFs are replaced by a note on how to get their text. */
  readsPdfs: boolean;
  /** Served on this machine, one request at a time. */
  isLocal: boolean;
  /** `metered` models report a cost, a `plan` is paid for by an account. */
  billing: "metered" | "plan" | "unknown";
  /** Retries by itself. Resolves with a whole reply, or rejects with a `ProviderError` or the signal's reason. */
  complete(request: ModelRequest): Promise<Reply>;
}

/**
 * - `transient`: retries are spent, and a later try may work.
 * - `quota`: the account's quota or credit is spent.
 * - `refused`: the credential is the problem.
 * - `overflow`: the request exceeds the window.
 * - `rejected`: the request is wrong in another way, such as an unknown model.
 */
export type FailureKind = "transient" | "quota" | "refused" | "overflow" | "rejected";

export const modelName = ({ provider, id }: Model): string => `${provider}/${id}`;

export class ProviderError extends CadetError {
  /** `summary` says what went wrong, and `advice` what to do about it. */
  constructor(
    readonly summary: string,
    readonly kind: FailureKind,
    advice?: string,
  ) {
    super(
      advice ? `${summary} ${advice}` : summary,
      kind === "overflow" || kind === "rejected" ? "failed" : "unreachable",
      "provider",
    );
  }
}
