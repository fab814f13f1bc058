import type { Connector } from "./connector.ts";

const cloudflareAccount = { label: "Cloudflare account id", variables: ["CLOUDFLARE_ACCOUNT_ID"] };

const openCode = {
  protocol: "chat",
  routes: { messages: /^claude-/, gemini: /^gemini-/, responses: /^(gpt|grok|muse)-/ },
  paths: { chat: "/openai/v1", responses: "/openai/v1", messages: "/anthropic/v1", gemini: "/google/v1beta" },
  sessionHeader: "x-opencode-session",
  listing: "/v1/models",
} satisfies Partial<Connector>;

function chatHost(id: string, name: string, baseUrl: string, keyVariable: string, rest: Partial<Connector>): Connector {
  return { id, name, baseUrl, protocol: "chat", keyVariables: [keyVariable], ...rest };
}

export const connectors: Connector[] = [
  {
    id: "anthropic",
    name: "Anthropic",
    baseUrl: "https://api.anthropic.com/v1",
    protocol: "messages",
    keyVariables: ["ANTHROPIC_API_KEY"],
    keyHeader: "x-api-key",
    defaultModel: "claude-sonnet-5-6",
    listing: "/models?limit=1000",
  },
  {
    id: "openai",
    name: "OpenAI",
    baseUrl: "https://api.openai.com/v1",
    protocol: "responses",
    keyVariables: ["OPENAI_API_KEY"],
    quirks: { maxCompletionTokens: true, cacheKey: true },
    retention: { promise: "no storage", body: { store: false } },
    defaultModel: "gpt-6.2-sol",
  },
  {
    id: "google",
    name: "Google",
    baseUrl: "https://generativelanguage.googleapis.com/v1beta",
    protocol: "gemini",
    keyVariables: ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"],
    sharedVariables: ["GOOGLE_API_KEY"],
    keyHeader: "x-goog-api-key",
    retention: { promise: "no project logs", body: { store: false } },
    defaultModel: "gemini-pro-latest",
    listing: "/models?pageSize=1000",
  },
  chatHost("openrouter", "OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", {
    headers: { "x-title": "cadet" },
    quirks: { nestedEffort: true },
    retention: { promise: "zero retention", body: { provider: { zdr: true } } },
    defaultModel: "anthropic/claude-sonnet-5.6",
    resells: true,
  }),
  {
    id: "amazon-bedrock",
    name: "Amazon Bedrock",
    baseUrl: "https://bedrock-runtime.{region}.amazonaws.com",
    options: {
      region: { label: "AWS region", variables: ["AWS_REGION", "AWS_DEFAULT_REGION"], fallback: "us-east-1" },
    },
    protocol: "converse",
    auth: "aws",
    keyVariables: ["AWS_BEARER_TOKEN_BEDROCK"],
    defaultModel: "global.anthropic.claude-sonnet-5-5",
    listing: false,
  },
  {
    id: "azure",
    name: "Azure OpenAI",
    baseUrl: "https://{resourceName}.openai.azure.com/openai/v1",
    options: { resourceName: { label: "Azure resource name", variables: ["AZURE_RESOURCE_NAME"] } },
    protocol: "responses",
    routes: { chat: /^(deepseek|grok|kimi|llama|mistral|phi)/i },
    keyVariables: ["AZURE_OPENAI_API_KEY"],
    sharedVariables: ["AZURE_API_KEY"],
    keyHeader: "api-key",
    quirks: { maxCompletionTokens: true },
    listing: false,
  },
  {
    id: "github-copilot",
    name: "GitHub Copilot",
    baseUrl: "https://api.githubcopilot.com",
    protocol: "chat",
    routes: { messages: /^claude-/, responses: /^(gpt-[5-9]|grok-)/ },
    paths: { messages: "/v1" },
    auth: "copilot",
    keyVariables: [],
    headers: {
      "editor-version": "cadet/1",
      "copilot-integration-id": "vscode-chat",
      "openai-intent": "conversation-edits",
    },
    quirks: { noPdfs: true },
    defaultModel: "claude-sonnet-5.5",
  },
  {
    id: "chatgpt",
    name: "ChatGPT",
    baseUrl: "https://api.openai.com/v1",
    protocol: "responses",
    auth: "chatgpt",
    keyVariables: [],
    quirks: { chatGptPlan: true, cacheKey: true },
    retention: { promise: "no storage", body: { store: false } },
    defaultModel: "gpt-6.2-sol",
    catalog: "openai",
  },
  chatHost("xai", "xAI", "https://api.x.ai/v1", "XAI_API_KEY", { defaultModel: "grok-4.7" }),
  chatHost("deepseek", "DeepSeek", "https://api.deepseek.com", "DEEPSEEK_API_KEY", {
    quirks: { alwaysReasoningContent: true },
    defaultModel: "deepseek-v4-pro",
  }),
  chatHost("mistral", "Mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY", {
    quirks: { noStreamOptions: true, mistralHistory: true },
    defaultModel: "mistral-large-4",
  }),
  chatHost("groq", "Groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY", {
    defaultModel: "openai/gpt-oss-120b",
    resells: true,
  }),
  chatHost("cerebras", "Cerebras", "https://api.cerebras.ai/v1", "CEREBRAS_API_KEY", { defaultModel: "gpt-oss-120b" }),
  chatHost("fireworks-ai", "Fireworks AI", "https://api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY", {
    defaultModel: "accounts/fireworks/models/kimi-k3",
  }),
  chatHost("togetherai", "Together AI", "https://api.together.ai/v1", "TOGETHER_API_KEY", {
    defaultModel: "moonshotai/Kimi-K3",
    resells: true,
  }),
  chatHost("baseten", "Baseten", "https://inference.baseten.co/v1", "BASETEN_API_KEY", {
    defaultModel: "moonshotai/Kimi-K3",
    resells: true,
  }),
  chatHost("deepinfra", "DeepInfra", "https://api.deepinfra.com/v1/openai", "DEEPINFRA_API_KEY", {
    defaultModel: "openai/gpt-oss-120b",
    resells: true,
  }),
  {
    id: "perplexity",
    name: "Perplexity",
    baseUrl: "https://api.perplexity.ai/v1",
    protocol: "responses",
    keyVariables: ["PERPLEXITY_API_KEY"],
    defaultModel: "perplexity/sonar",
    resells: true,
    catalog: "perplexity-agent",
  },
  chatHost("commandcode", "Command Code", "https://api.commandcode.ai/provider/v1", "COMMAND_CODE_API_KEY", {
    routes: { messages: /^claude-/ },
    sharedVariables: ["CMD_API_KEY"],
    retention: { promise: "zero retention", headers: { "x-cmd-zdr": "1" } },
    resells: true,
    catalog: false,
  }),
  {
    ...openCode,
    id: "opencode",
    name: "OpenCode Zen",
    baseUrl: "https://opencode.ai/inference",
    keyVariables: ["OPENCODE_API_KEY"],
    defaultModel: "claude-sonnet-5-6",
  },
  {
    ...openCode,
    id: "opencode-go",
    name: "OpenCode Go",
    baseUrl: "https://opencode.ai/inference/go",
    keyVariables: [],
    sharedVariables: ["OPENCODE_API_KEY"],
    defaultModel: "kimi-k3",
  },
  {
    id: "cloudflare-ai-gateway",
    name: "Cloudflare AI Gateway",
    baseUrl: "https://gateway.ai.cloudflare.com/v1/{accountId}/{gatewayId}",
    options: { accountId: cloudflareAccount, gatewayId: { label: "Gateway id", variables: ["CLOUDFLARE_GATEWAY_ID"] } },
    protocol: "chat",
    routes: { messages: /^(anthropic\/|claude-)/, responses: /^(openai\/|gpt-)/ },
    paths: { chat: "/compat", responses: "/openai", messages: "/anthropic/v1" },
    keyVariables: ["CF_AIG_TOKEN"],
    sharedVariables: ["CLOUDFLARE_API_TOKEN"],
    keyHeader: "cf-aig-authorization",
    retention: { promise: "no bodies in logs", headers: { "cf-aig-collect-log-payload": "false" } },
    defaultModel: "anthropic/claude-sonnet-5-5",
    resells: true,
    listing: false,
  },
  {
    id: "cloudflare-workers-ai",
    name: "Cloudflare Workers AI",
    baseUrl: "https://api.cloudflare.com/client/v4/accounts/{accountId}/ai/v1",
    options: { accountId: cloudflareAccount },
    protocol: "chat",
    keyVariables: ["CLOUDFLARE_WORKERS_AI_TOKEN"],
    sharedVariables: ["CLOUDFLARE_API_KEY"],
    defaultModel: "@cf/zai-org/glm-5.3",
    listing: false,
  },
  {
    id: "local",
    name: "Local server",
    baseUrl: "http://localhost:8012/v1",
    protocol: "chat",
    auth: "none",
    keyVariables: [],
    resells: true,
    catalog: false,
  },
];

export function findConnector(id: string): Connector | undefined {
  const wanted = id.toLowerCase();
  return connectors.find((connector) => connector.id === wanted);
}

export function variablesOf({ keyVariables, sharedVariables = [] }: Connector): string[] {
  return [...keyVariables, ...sharedVariables];
}

/** Every environment variable that may hold a provider's credential. */
export const providerKeyVariables: string[] = [
  ...new Set(connectors.flatMap(variablesOf)),
  "AWS_ACCESS_KEY_ID",
  "AWS_SECRET_ACCESS_KEY",
  "AWS_SESSION_TOKEN",
];
