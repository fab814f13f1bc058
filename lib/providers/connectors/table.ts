import type { Quirks } from "../endpoint.ts";
import type { Connector } from "./connector.ts";

const cloudflareAccount = { label: "Cloudflare account id", variables: ["CLOUDFLARE_ACCOUNT_ID"] };

/** Wherever they are served, these refuse a history in which a reply lacks `reasoning_content`. */
const keepsReasoning: [RegExp, Quirks] = [/deepseek-(v[4-9]|flash|pro)|kimi-k[3-9]/i, { alwaysReasoningContent: true }];
const deepSeekSwitch: [RegExp, Quirks] = [/deepseek-v[4-9]/i, { effortForm: "thinking" }];
const takesPatches: [RegExp, Quirks] = [/\bgpt-([5-9]|\d\d\b|daybreak)(?!.*-chat)|codex/, { patchTool: true }];

const affinity = ["x-session-affinity"];
const openAiSession = ["session-id", "x-client-request-id"];

const zai = {
  protocol: "chat",
  quirks: { effortForm: "keptThinking", toolStream: true },
  defaultModel: "glm-5.3",
  catalog: "zai",
} satisfies Partial<Connector>;

const openCode = {
  protocol: "chat",
  routes: { messages: /^claude-/, gemini: /^gemini-/, responses: /^(gpt|grok|muse)-/ },
  paths: { chat: "/openai/v1", responses: "/openai/v1", messages: "/anthropic/v1", gemini: "/google/v1beta" },
  nativeKeyHeaders: true,
  sessionHeaders: ["x-opencode-session"],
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
    addressVariables: { ANTHROPIC_BASE_URL: "/v1" },
    keyVariables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
    tokenVariable: "ANTHROPIC_AUTH_TOKEN",
    headersVariable: "ANTHROPIC_CUSTOM_HEADERS",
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
    addressVariables: { OPENAI_BASE_URL: "", OPENAI_API_BASE: "" },
    headersVariable: "OPENAI_CUSTOM_HEADERS",
    sessionHeaders: openAiSession,
    quirks: { maxCompletionTokens: true, cacheKey: true },
    modelQuirks: [takesPatches],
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
    addressVariables: { GOOGLE_GEMINI_BASE_URL: "/v1beta" },
    keyHeader: "x-goog-api-key",
    retention: { promise: "no project logs", body: { store: false } },
    defaultModel: "gemini-pro-latest",
    listing: "/models?pageSize=1000",
  },
  {
    id: "google-vertex",
    name: "Vertex AI",
    // The credential adds the project and the location.
    baseUrl: "https://aiplatform.googleapis.com/v1",
    options: {
      project: {
        label: "Google Cloud project",
        variables: ["GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID", "GCLOUD_PROJECT"],
      },
      location: {
        label: "Google Cloud location",
        variables: ["GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION"],
        fallback: "global",
      },
    },
    addressVariables: { ANTHROPIC_VERTEX_BASE_URL: "", GOOGLE_VERTEX_BASE_URL: "/v1" },
    protocol: "gemini",
    routes: { messages: /^claude-/ },
    paths: { gemini: "/publishers/google", messages: "/publishers/anthropic" },
    auth: "google",
    keyVariables: [],
    sharedVariables: ["GOOGLE_CLOUD_API_KEY"],
    quirks: { vertex: true },
    defaultModel: "gemini-4-argon",
    listing: false,
  },
  chatHost("openrouter", "OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", {
    headers: { "x-title": "cadet" },
    sessionHeaders: ["x-session-id"],
    quirks: { effortForm: "nested" },
    modelQuirks: [keepsReasoning, [/^~?anthropic\//, { cacheControl: true }]],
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
    addressVariables: { AWS_ENDPOINT_URL_BEDROCK_RUNTIME: "", ANTHROPIC_BEDROCK_BASE_URL: "" },
    protocol: "converse",
    modelQuirks: [[/kimi-k[3-9]/, { noReasoningEcho: true }]],
    auth: "aws",
    keyVariables: ["AWS_BEARER_TOKEN_BEDROCK"],
    defaultModel: "global.anthropic.claude-sonnet-5-5",
    listing: false,
  },
  {
    id: "azure",
    name: "Azure",
    baseUrl: "https://{resourceName}.openai.azure.com/openai/v1",
    options: {
      resourceName: {
        label: "Azure resource name",
        variables: ["AZURE_RESOURCE_NAME", "AZURE_OPENAI_RESOURCE_NAME", "ANTHROPIC_FOUNDRY_RESOURCE"],
      },
    },
    addressVariables: {
      AZURE_OPENAI_BASE_URL: "/openai/v1",
      AZURE_OPENAI_ENDPOINT: "/openai/v1",
      ANTHROPIC_FOUNDRY_BASE_URL: "/anthropic/v1",
    },
    protocol: "responses",
    routes: { chat: /^(deepseek|grok|kimi|llama|mistral|phi)/i, messages: /claude/i },
    rewrites: { messages: { ".openai.azure.com": ".services.ai.azure.com", "/openai/v1": "/anthropic/v1" } },
    auth: "azure",
    keyVariables: ["AZURE_OPENAI_API_KEY", "ANTHROPIC_FOUNDRY_API_KEY"],
    sharedVariables: ["AZURE_API_KEY"],
    keyHeader: "api-key",
    nativeKeyHeaders: true,
    quirks: { maxCompletionTokens: true },
    modelQuirks: [takesPatches, keepsReasoning],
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
    quirks: { noPdfs: true, maxCompletionTokens: true },
    modelQuirks: [takesPatches, [/haiku-4/, { noEagerInput: true }]],
    defaultModel: "claude-sonnet-5.5",
  },
  {
    id: "chatgpt",
    name: "ChatGPT",
    baseUrl: "https://api.openai.com/v1",
    protocol: "responses",
    auth: "chatgpt",
    keyVariables: [],
    sessionHeaders: openAiSession,
    quirks: { chatGptPlan: true },
    modelQuirks: [takesPatches],
    retention: { promise: "no storage", body: { store: false } },
    defaultModel: "gpt-6.2-sol",
    catalog: "openai",
  },
  chatHost("xai", "xAI", "https://api.x.ai/v1", "XAI_API_KEY", {
    protocol: "responses",
    sessionHeaders: openAiSession,
    defaultModel: "grok-4.7",
  }),
  chatHost("deepseek", "DeepSeek", "https://api.deepseek.com", "DEEPSEEK_API_KEY", {
    quirks: { alwaysReasoningContent: true, effortForm: "thinking" },
    defaultModel: "deepseek-v4-pro",
  }),
  chatHost("mistral", "Mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY", {
    sessionHeaders: ["x-affinity"],
    quirks: { noStreamOptions: true, mistralHistory: true, cacheKey: true, effortForm: "listedOnly" },
    defaultModel: "mistral-large-4",
  }),
  chatHost("groq", "Groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY", {
    addressVariables: { GROQ_BASE_URL: "/openai/v1" },
    quirks: { maxCompletionTokens: true },
    defaultModel: "openai/gpt-oss-120b",
    resells: true,
  }),
  chatHost("cerebras", "Cerebras", "https://api.cerebras.ai/v1", "CEREBRAS_API_KEY", {
    addressVariables: { CEREBRAS_BASE_URL: "/v1" },
    quirks: { maxCompletionTokens: true },
    defaultModel: "gpt-oss-120b",
  }),
  chatHost("fireworks-ai", "Fireworks AI", "https://api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY", {
    sessionHeaders: affinity,
    modelQuirks: [keepsReasoning],
    defaultModel: "accounts/fireworks/models/kimi-k3",
  }),
  chatHost("togetherai", "Together AI", "https://api.together.ai/v1", "TOGETHER_API_KEY", {
    addressVariables: { TOGETHER_BASE_URL: "" },
    quirks: { effortForm: "enabled" },
    defaultModel: "moonshotai/Kimi-K3",
    resells: true,
  }),
  chatHost("baseten", "Baseten", "https://inference.baseten.co/v1", "BASETEN_API_KEY", {
    sessionHeaders: affinity,
    defaultModel: "moonshotai/Kimi-K3",
    resells: true,
  }),
  chatHost("deepinfra", "DeepInfra", "https://api.deepinfra.com/v1/openai", "DEEPINFRA_API_KEY", {
    defaultModel: "openai/gpt-oss-120b",
    resells: true,
  }),
  { ...zai, id: "zai", name: "Z.ai", baseUrl: "https://api.z.ai/api/paas/v4", keyVariables: ["ZAI_API_KEY"] },
  {
    ...zai,
    id: "zai-coding-plan",
    name: "Z.ai Coding Plan",
    baseUrl: "https://api.z.ai/api/coding/paas/v4",
    keyVariables: [],
    sharedVariables: ["ZAI_API_KEY"],
  },
  chatHost("moonshotai", "Moonshot AI", "https://api.moonshot.ai/v1", "MOONSHOT_API_KEY", {
    modelQuirks: [keepsReasoning, [/^kimi-k2/, { effortForm: "thinking" }]],
    defaultModel: "kimi-k3",
  }),
  {
    id: "minimax",
    name: "MiniMax",
    baseUrl: "https://api.minimax.io/anthropic/v1",
    protocol: "messages",
    keyVariables: ["MINIMAX_API_KEY"],
    keyHeader: "x-api-key",
    modelQuirks: [[/-M(3\.\d|[4-9])|^DeepSeek/, { adaptiveThinking: true }]],
    defaultModel: "MiniMax-M3",
  },
  chatHost("qwen", "Qwen", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY", {
    quirks: { effortForm: "enableThinking", maxCompletionTokens: true },
    defaultModel: "qwen3.8-max",
    catalog: "alibaba",
  }),
  {
    id: "vercel-ai-gateway",
    name: "Vercel AI Gateway",
    baseUrl: "https://ai-gateway.vercel.sh/v1",
    protocol: "messages",
    keyVariables: ["AI_GATEWAY_API_KEY"],
    keyHeader: "x-api-key",
    defaultModel: "anthropic/claude-sonnet-5.5",
    resells: true,
    catalog: "vercel",
  },
  {
    id: "huggingface",
    name: "Hugging Face",
    baseUrl: "https://router.huggingface.co/v1",
    protocol: "chat",
    keyVariables: [],
    sharedVariables: ["HF_TOKEN"],
    defaultModel: "moonshotai/Kimi-K2.7-Code",
    resells: true,
  },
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
    modelQuirks: [takesPatches, keepsReasoning],
    defaultModel: "claude-sonnet-5-6",
  },
  {
    ...openCode,
    id: "opencode-go",
    name: "OpenCode Go",
    baseUrl: "https://opencode.ai/inference/go",
    keyVariables: [],
    sharedVariables: ["OPENCODE_API_KEY"],
    quirks: { reasoningAsContent: true },
    modelQuirks: [keepsReasoning, deepSeekSwitch],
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
    sessionHeaders: affinity,
    quirks: { effortForm: "listedOnly" },
    modelQuirks: [takesPatches, keepsReasoning, deepSeekSwitch, [/^workers-ai\//, { noNullContent: true }]],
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
    sessionHeaders: affinity,
    quirks: { noNullContent: true, maxCompletionTokens: true },
    modelQuirks: [keepsReasoning, deepSeekSwitch],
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

export function quirksOf({ quirks, modelQuirks = [] }: Connector, model: string): Quirks {
  return Object.assign({}, quirks, ...modelQuirks.map(([pattern, more]) => pattern.test(model) && more));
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
