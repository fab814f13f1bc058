import { optional, setting } from "../setting.ts";

/** How a request is made and retried. */
export const requestSettings = {
  "ai.temperature": optional("0 <= number <= 2", "Sampling temperature. Sent only when set."),
  "ai.maxTokens": setting("number.integer >= 0", 0, "Most tokens in one reply. 0 uses the model's own limit."),
  "ai.effort": optional(
    "'none' | 'minimal' | 'low' | 'medium' | 'high' | 'xhigh' | 'max'",
    "Reasoning effort. By default medium, for a model that is known to reason.",
  ),
  "ai.stream": setting("boolean", true, "Stream replies as they are written."),
  "ai.chatTemplate": optional(
    "'plain' | 'chatml' | 'chatml-advanced' | 'alpaca' | 'alpaca-system' | 'llama2' | 'llama3' | 'openchat' | 'deepseek' | 'tekken' | 'intel-neural'",
    "Chat template. Setting one selects raw completion on the local connector.",
  ),
  "ai.zeroDataRetention": setting("boolean", true, "Ask providers not to retain requests."),
  "ai.completionTimeoutSeconds": setting("number > 0", 300, "Longest wait for a reply to start or to continue."),
  "ai.responseDeadlineSeconds": setting("number > 0", 3600, "Longest time for one whole reply.", {
    property: "cadet.llm.responseDeadlineSeconds",
  }),
  "ai.maxAttempts": setting("1 <= number.integer <= 100", 10, "Attempts at one request, the first included.", {
    property: "cadet.llm.maxAttempts",
  }),
  "ai.retryBaseDelayMs": setting("number.integer >= 0", 500, "Wait before the first retry. It doubles each time.", {
    property: "cadet.llm.retry.baseDelayMs",
  }),
  "ai.retryMaxDelayMs": setting(
    "0 <= number.integer <= 86400000",
    20_000,
    "Longest wait between two attempts, unless the provider asks for more.",
    {
      property: "cadet.llm.retry.maxDelayMs",
    },
  ),
  "ai.cacheBreakpoints": setting("boolean", true, "Mark the prompt for providers that cache only what is marked.", {
    property: "cadet.cache.breakpoints",
  }),
  "ai.toolCalling": setting(
    "'auto' | 'native' | 'text'",
    "auto",
    "How the model calls tools. auto uses text for a model that has no tool calling.",
  ),
  "ai.manualRetry": setting("boolean", true, "Offer one more try at a terminal when retries are spent.", {
    property: "cadet.manualRetry",
  }),
};
