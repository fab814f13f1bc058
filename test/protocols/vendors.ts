import { EventStreamCodec } from "@smithy/eventstream-codec";

// How each vendor writes a reply: `{ thought?, text, calls: [{ id, name, input }], stop }`.
// Every reply counts 1,000 tokens of input, of which 600 were cached, and 50 of output.

export const signature = "c2lnbmVk";

export const pieces = (text = "") => text.match(/[\s\S]{1,7}/gu) ?? [];

const data = (value) => `data: ${JSON.stringify(value)}\n\n`;
const named = (value) => `event: ${value.type}\r\ndata: ${JSON.stringify(value)}\r\n\r\n`;

const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);

export function frame(type, payload, kind = "event") {
  const header = (value) => ({ type: "string", value });
  const headers = { ":message-type": header(kind), [`:${kind}-type`]: header(type) };
  return codec.encode({ headers, body: Buffer.from(JSON.stringify(payload)) });
}

const chat = {
  model: "m",
  history: "messages",
  stops: { end: "stop", length: "length", refusal: "content_filter" },
  usage: { prompt_tokens: 1000, completion_tokens: 50, prompt_tokens_details: { cached_tokens: 600 } },
  chunk: (delta, finish_reason = null) => data({ choices: [{ index: 0, delta, finish_reason }] }),
  stream: ({ thought, text, calls, stop }) => [
    ": keep-alive\n\n",
    ...pieces(thought).map((reasoning_content) => chat.chunk({ reasoning_content })),
    ...pieces(text).map((content) => chat.chunk({ content })),
    ...calls.flatMap(({ id, name, input }, index) => [
      chat.chunk({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] }),
      ...pieces(JSON.stringify(input)).map((piece) =>
        chat.chunk({ tool_calls: [{ index, function: { arguments: piece } }] }),
      ),
    ]),
    chat.chunk({}, chat.stops[stop]),
    data({ choices: [], usage: chat.usage }),
    "data: [DONE]\n\n",
  ],
  whole({ thought, text, calls, stop }) {
    const tool_calls = calls.map(({ id, name, input }) => ({
      id,
      function: { name, arguments: JSON.stringify(input) },
    }));
    const message = { role: "assistant", content: text, reasoning_content: thought, tool_calls };
    return { choices: [{ message, finish_reason: chat.stops[stop] }], usage: chat.usage };
  },
  failure: data({ error: { message: "upstream fell over", code: 502 } }),
  echo: (thought) => ({ reasoning_content: thought }),
};

const responses = {
  model: "gpt-5",
  history: "input",
  stream(reply) {
    const response = responses.whole(reply);
    const events = response.output.flatMap((item, output_index) => [
      {
        type: "response.output_item.added",
        output_index,
        item: { type: item.type, id: item.id, call_id: item.call_id, name: item.name },
      },
      ...pieces(item.content?.[0].text).map((delta) => ({ type: "response.output_text.delta", output_index, delta })),
      ...pieces(item.summary?.[0].text).map((delta) => ({ type: "response.reasoning_summary_text.delta", delta })),
      ...pieces(item.arguments).map((delta) => ({
        type: "response.function_call_arguments.delta",
        output_index,
        delta,
      })),
      { type: "response.output_item.done", output_index, item },
    ]);
    // A ChatGPT plan leaves the last event's output empty.
    const last = { type: `response.${response.status}`, response: { ...response, output: [] } };
    return [{ type: "response.created", response: { status: "in_progress" } }, ...events, last].map(named);
  },
  whole({ thought, text, calls, stop }) {
    const content = [{ type: "output_text", text, annotations: [] }];
    const output = [
      thought && responses.echo(thought),
      text && { type: "message", id: "msg_1", role: "assistant", status: "completed", phase: "commentary", content },
      ...calls.map(({ id, name, input }) => ({
        type: "function_call",
        id: `fc_${id}`,
        call_id: id,
        name,
        arguments: JSON.stringify(input),
      })),
    ];
    return {
      status: stop === "end" ? "completed" : "incomplete",
      error: null,
      incomplete_details: { reason: { length: "max_output_tokens", refusal: "content_filter" }[stop] },
      output: output.filter(Boolean),
      usage: { input_tokens: 1000, output_tokens: 50, input_tokens_details: { cached_tokens: 600 } },
    };
  },
  failure: named({
    type: "response.failed",
    response: { error: { code: "server_error", message: "upstream fell over" } },
  }),
  echo: (text) => ({
    type: "reasoning",
    id: "rs_1",
    summary: [{ type: "summary_text", text }],
    encrypted_content: signature,
  }),
};

const messages = {
  model: "claude-sonnet-4-6",
  history: "messages",
  stream(reply) {
    const { content, stop_reason, usage } = messages.whole(reply);
    const blank = { text: { text: "" }, thinking: { thinking: "", signature: "" }, tool_use: { input: {} } };
    const events = content.flatMap((block, index) => [
      { type: "content_block_start", index, content_block: { ...block, ...blank[block.type] } },
      ...[
        ...pieces(block.text).map((text) => ({ type: "text_delta", text })),
        ...pieces(block.thinking).map((thinking) => ({ type: "thinking_delta", thinking })),
        ...pieces(block.signature).map((piece) => ({ type: "signature_delta", signature: piece })),
        ...pieces(JSON.stringify(block.input)).map((partial_json) => ({ type: "input_json_delta", partial_json })),
      ].map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ]);
    return [
      { type: "message_start", message: { content: [], usage: { ...usage, output_tokens: 1 } } },
      { type: "ping" },
      ...events,
      { type: "message_delta", delta: { stop_reason }, usage: { input_tokens: null, output_tokens: 50 } },
      { type: "message_stop" },
    ].map(named);
  },
  whole: ({ thought, text, calls, stop }) => ({
    content: [
      thought && messages.echo(thought),
      text && { type: "text", text },
      ...calls.map((call) => ({ type: "tool_use", ...call })),
    ].filter(Boolean),
    stop_reason: { end: calls.length > 0 ? "tool_use" : "end_turn", length: "max_tokens", refusal: "refusal" }[stop],
    usage: { input_tokens: 300, cache_read_input_tokens: 600, cache_creation_input_tokens: 100, output_tokens: 50 },
  }),
  failure: named({ type: "error", error: { type: "overloaded_error", message: "upstream fell over" } }),
  echo: (thinking) => ({ type: "thinking", thinking, signature }),
};

const gemini = {
  model: "gemini-3-flash",
  history: "contents",
  stream(reply) {
    const { candidates, usageMetadata } = gemini.whole(reply);
    const parts = candidates[0].content.parts.flatMap((part) =>
      part.text ? pieces(part.text).map((text) => ({ ...part, text })) : part,
    );
    const last = { candidates: [{ finishReason: candidates[0].finishReason }], usageMetadata };
    return [...parts.map((part) => ({ candidates: [{ content: { role: "model", parts: [part] } }] })), last].map(data);
  },
  whole({ thought, text, calls, stop }) {
    const called = calls.map(({ id, name, input }, index) => ({
      functionCall: { id, name, args: input },
      ...(thought && index === 0 && gemini.echo()),
    }));
    const parts = [thought && { text: thought, thought: true }, text && { text }, ...called].filter(Boolean);
    return {
      candidates: [
        {
          content: { role: "model", parts },
          finishReason: { end: "STOP", length: "MAX_TOKENS", refusal: "SAFETY" }[stop],
        },
      ],
      usageMetadata: {
        promptTokenCount: 1000,
        cachedContentTokenCount: 600,
        candidatesTokenCount: 30,
        thoughtsTokenCount: 20,
      },
    };
  },
  failure: data({ error: { code: 503, status: "UNAVAILABLE", message: "upstream fell over" } }),
  echo: () => ({ thoughtSignature: signature }),
};

const converse = {
  model: "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
  history: "messages",
  contentType: "application/vnd.amazon.eventstream",
  stream(reply) {
    const { output, stopReason, usage } = converse.whole(reply);
    const frames = output.message.content.flatMap(({ text, toolUse, reasoningContent }, contentBlockIndex) => [
      ...(toolUse
        ? [frame("contentBlockStart", { contentBlockIndex, start: { toolUse: { ...toolUse, input: undefined } } })]
        : []),
      ...[
        ...pieces(text).map((piece) => ({ text: piece })),
        ...pieces(JSON.stringify(toolUse?.input)).map((input) => ({ toolUse: { input } })),
        ...pieces(reasoningContent?.reasoningText.text).map((piece) => ({ reasoningContent: { text: piece } })),
        ...(reasoningContent ? [{ reasoningContent: { signature } }] : []),
      ].map((delta) => frame("contentBlockDelta", { contentBlockIndex, delta })),
      frame("contentBlockStop", { contentBlockIndex }),
    ]);
    return [
      frame("messageStart", { role: "assistant" }),
      ...frames,
      frame("messageStop", { stopReason }),
      frame("metadata", { usage }),
    ];
  },
  whole({ thought, text, calls, stop }) {
    const called = calls.map(({ id, name, input }) => ({ toolUse: { toolUseId: id, name, input } }));
    return {
      output: {
        message: {
          role: "assistant",
          content: [thought && converse.echo(thought), text && { text }, ...called].filter(Boolean),
        },
      },
      stopReason: { end: "end_turn", length: "max_tokens", refusal: "guardrail_intervened" }[stop],
      usage: { inputTokens: 300, cacheReadInputTokens: 600, cacheWriteInputTokens: 100, outputTokens: 50 },
    };
  },
  failure: frame("throttlingException", { message: "Too many tokens: upstream fell over" }, "exception"),
  echo: (text) => ({ reasoningContent: { reasoningText: { text, signature } } }),
};

export const vendors = { chat, responses, messages, gemini, converse };

export const protocolNames = Object.keys(vendors);

export const complete = (reply) => ({ text: "", calls: [], stop: "end", ...reply });

export const bytesOf = (events) => Buffer.concat(events.map((event) => Buffer.from(event)));

export const streamOf = (protocol, events) =>
  new Response(bytesOf(events), { headers: { "content-type": vendors[protocol].contentType ?? "text/event-stream" } });

export const sse = (...values) => streamOf("chat", values.map(data));
