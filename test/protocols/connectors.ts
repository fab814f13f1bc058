const connectors = {
  chat: ["groq", "openai/gpt-oss-120b", "/v1"],
  responses: ["openai", "gpt-5.5", "/v1"],
  messages: ["anthropic", "claude-sonnet-5", "/v1"],
  gemini: ["google", "gemini-3.5-flash", "/v1beta"],
  converse: ["amazon-bedrock", "anthropic.claude-sonnet-4-5-20250929-v1:0", ""],
};

/** The global options for a catalogued model that speaks the protocol, served at the origin of `url`. */
export function flagsFor(protocol, url) {
  const [provider, model, path] = connectors[protocol];
  const endpoint = new URL(url).origin + path;
  return ["--provider", provider, "--model", model, "--ai-endpoint", endpoint, "--provider-key", "test-key-0123"];
}
