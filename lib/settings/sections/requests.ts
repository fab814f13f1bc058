import { optional, setting } from "../setting.ts";

/** How a request is made and retried. */
export const requestSettings = {
  "ai.temperature": optional("0 <= number <= 2", "Sampling temperature. Sent only when set."),
  "ai.maxTokens": setting("number.integer >= 0", 0, "Most tokens in one reply. 0 asks for no ceiling."),
  "ai.effort": optional("'none' | 'minimal' | 'low' | 'medium' | 'high' | 'xhigh' | 'max'", "Reasoning effort."),
  "ai.stream": setting("boolean", true, "Stream replies as they are written."),
  "ai.chatTemplate": optional("string", "Chat template. Setting one selects raw completion."),
  "ai.zeroDataRetention": setting("boolean", true, "Ask providers not to retain requests."),
  "ai.completionTimeoutSeconds": setting("number > 0", 300, "Longest wait for a reply to start or to continue."),
  "ai.manualRetry": setting("boolean", true, "Offer one more try at a terminal when retries are spent.", {
    property: "cadet.manualRetry",
  }),
};
