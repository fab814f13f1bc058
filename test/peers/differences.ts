/**
 * Why cadet's requests differ from pi's. A line starts with the agent that alone sends it, as facts.ts writes it.
 * A row explains the lines that match `lines`, in the cases that match `where`.
 */
// biome-ignore format: a table
export const differences = [
  // Who is asking
  { lines: /header (user-agent|editor-(plugin-)?version|http-referer|x-title|x-openrouter-(title|categories)|x-opencode-client) /, why: "Each agent gives its own name." },
  { lines: /header (accept|x-stainless-[\w-]+|amz-sdk-[\w-]+|x-amz-user-agent|x-goog-api-client|anthropic-dangerous-direct-browser-access) /, why: "The vendors' SDKs add these. The body asks for a stream." },
  { lines: /^pi query = (beta=true|api-version=v1)$/, why: "The SDKs add these too. Betas are chosen by a header, and Azure's v1 path needs no version." },

  // Addresses and keys
  { where: /^openrouter anthropic\/claude-sonnet/, lines: /./, why: "pi reaches most Claude models through OpenRouter's Messages route. cadet keeps to Chat, where zero retention can be asked for. The :batch model compares Claude on Chat." },
  { where: /^fireworks-ai .*ultramarine/, lines: /./, why: "pi reaches some of Fireworks' models through its Messages route. cadet uses Chat, Fireworks' main API, for all of them." },
  { where: /^github-copilot/, lines: /address = api\.(individual\.)?githubcopilot\.com/, why: "Both take the host from a real token. These are their defaults." },
  { where: /^(zai|qwen) /, lines: /address = /, why: "pi has only the subscription plan's address. This connector is the one that is paid by use." },
  { where: /^azure deepseek/, lines: /header (api-key|authorization) /, why: "Azure's v1 path takes the key in either header. pi uses api-key for its other models." },
  { where: /^opencode/, lines: /^cadet header authorization /, why: "OpenCode documents a Bearer key, so cadet sends that beside the protocol's own header." },
  { where: /openai-codex$/, lines: /address = |^pi header (chatgpt-account-id|originator|openai-beta|content-encoding) /, why: "pi's openai-codex signs in as Codex, and uses Codex's backend with its headers. cadet uses OpenAI's sign-in for other apps, whose tokens are for the public API. pi's openai provider does the same, and is compared too." },
  { where: /openai-codex$/, lines: /^pi (text\.verbosity|max_output_tokens|tool_choice = "auto"|parallel_tool_calls = true)/, why: "pi sends these to Codex's backend alone. The sign-in that cadet uses refuses a limit, and the last two are the defaults." },

  // Retention
  { lines: /^cadet (provider\.zdr|store|header cf-aig-collect-log-payload) /, why: "ai.zeroDataRetention is on by default." },
  { lines: /^pi store = false/, why: "Chat Completions stores nothing unless asked, and some hosts refuse the field." },

  // Caching
  { where: /^(baseten|cloudflare|fireworks)/, lines: /header (session[_-]id|x-client-request-id|x-session-affinity) /, why: "These hosts route by x-session-affinity. pi sends OpenAI's headers beside it, or in its place." },
  { where: /^(github-copilot|opencode) gpt/, lines: /^pi header (session-id|x-client-request-id) /, why: "Both send prompt_cache_key, which is what these gateways pass on." },
  { lines: /^pi tools\[\w*\]\.cache_control/, why: "The breakpoint on the system prompt covers the tools, which come before it." },
  { lines: /messages\[user\]\.content\[(text|tool_result)\]\.cache_control/, why: "Both mark the last block, and cadet's last block follows the image." },

  // Output limit
  { lines: /(max_(completion_|output_)?tokens|maxTokens) = /, where: /^(amazon-bedrock openai\.gpt-oss|cloudflare|fireworks|huggingface|mistral mistral-small|moonshot|opencode|openrouter|together|vercel|xai)/, why: "Where the model's limit does not fit beside the input, cadet lowers it by halves. It names the field max_tokens, which every Chat host but OpenAI documents." },
  { where: /^local/, lines: /^pi max_tokens = /, why: "With no limit, llama.cpp writes until the window is full. pi asks for about that." },

  // Thinking
  { where: /^local qwen3.8$/, lines: /^pi chat_template_kwargs\./, why: "Without --effort, cadet leaves a local model's thinking as its server was started." },
  { lines: /^pi .*thinking\.display = /, why: "Summaries are the default before Claude 4.7, and other families have no such field." },
  { lines: /header anthropic-beta = .*(message-threads|mid-conversation|fine-grained)|^pi (thread\.type|.*block_binding|.*thinking-binding)/, why: "pi opts into betas that change effort and tools in mid-conversation. cadet drops old reasoning when the prompt's start changes." },
  { where: /haiku-4.5$/, lines: /^cadet header anthropic-beta = "interleaved-thinking/, why: "pi sends this beta too, in a longer list." },
  { where: /minimax-m3|zai\/glm|MiniMax/i, lines: /^pi (header anthropic-beta = "interleaved|tools\[\]\.eager_input_streaming)/, why: "These switch on features of Claude." },
  { lines: /^pi (messages\[system\]\.(content = \[\]|output_config)|input\[configuration_update\]|turn .*configuration_update)/, why: "pi sets the effort through entries of the conversation, so that it can change. cadet sends the same effort as a field." },
  { where: /claude-sonnet-5.[56]$/, lines: /^(cadet output_config\.effort = "medium"|pi output_config\.effort = "low"|pi turn .*system|cadet turn assistant follows user)/, why: "The same, on Messages." },
  { where: /gpt-6\.[12]-sol/, lines: /^cadet turn reasoning follows user/, why: "The same, on Responses." },
  { lines: /^pi contents\[model\]\.parts\[\]\.(text|thought) /, why: "Gemini needs only the signature back. Its thoughts are a summary for display." },

  // Tools
  { lines: /(\.strict = |functionCallingConfig\.mode)/, why: "pi has its four tools' schemas enforced. That makes optional fields required, and hosts limit how many tools may be strict. cadet repairs and validates calls itself." },
  { where: /^chatgpt/, lines: /^(cadet (tools\[namespace\]|input\[function_call\]\.namespace)|pi (input\[developer\]\.(tools|type)|turn developer follows developer))/, why: "OpenAI documents two forms for a plan's tools. cadet uses a namespace, and pi an additional_tools item." },
  { lines: /^cadet tools\[custom\]/, why: "cadet offers apply_patch. pi has no patch tool." },
  { where: /gpt-6\.[12]-sol|claude-sonnet-5.[56]$/, lines: /^(pi (input\[developer\]\.(tools|type)|tools\[\]\.defer_loading|turn developer follows developer)|cadet tools\[function\])/, why: "pi declares tools inside the conversation, so that they can change. cadet's stay the same for a task." },

  // The shape of the history
  { where: /gpt-4/, lines: /^(cadet (instructions |turn user follows nothing)|pi (input\[system\]\.content |turn system follows nothing|turn user follows system))/, why: "Responses takes the system prompt in either place. Only from GPT-6.2 does the place affect caching." },
  { lines: /image|inlineData|\[(tool_result|tool|function_call_output)\]\.(content|output)|^cadet turn (user follows (user|function_call_output|assistant)|assistant follows tool)/, why: "cadet puts a result's image in a user message after the results, on every protocol. pi does that only where a result cannot hold one." },
  { where: /^mistral/, lines: /^cadet messages\[assistant\]\.content = <text>/, why: "Mistral needs a reply between the results and that user message." },
  { lines: /messages\[user\]\.content(\[text\]\.text)? = <text>/, why: "Plain text is a string or one text part. The two mean the same." },
  { lines: /^pi .*(is_error = false|status = "success"|prefix = false|systemInstruction\.role|tool_calls\[function\]\.index|messages\[tool\]\.name)/, why: "Optional fields, at their defaults or implied by the call's id." },
];
