// A provider that costs almost nothing: replies are encoded beforehand, and a request is searched, never parsed.
import { bytesOf, complete, vendors } from "../protocols/vendors.ts";

const data = (value) => `data: ${JSON.stringify(value)}\n\n`;
const named = (value) => `event: ${value.type}\n${data(value)}`;

// The peers insist on ids and totals that the test suite's streams leave out.
const streams = {
  chat({ text, calls }, id) {
    const chunk = (delta, finish_reason = null) => ({ id, model: "m", choices: [{ index: 0, delta, finish_reason }] });
    const tool_calls = calls.map(({ id, name, input }, index) => ({
      index,
      id,
      type: "function",
      function: { name, arguments: JSON.stringify(input) },
    }));
    const deltas = calls.length > 0 ? [{ tool_calls }] : text.match(/[\s\S]{1,20}/g).map((content) => ({ content }));
    const usage = { prompt_tokens: 1000, completion_tokens: 50, total_tokens: 1050 };
    const last = { ...chunk({}, calls.length > 0 ? "tool_calls" : "stop"), usage };
    return [...deltas.map((delta) => data(chunk({ role: "assistant", ...delta }))), data(last), "data: [DONE]\n\n"];
  },
  responses(reply, id) {
    const { output, usage } = vendors.responses.whole(reply);
    const response = { id, status: "completed", output, usage: { ...usage, total_tokens: 1050 } };
    return [
      { type: "response.created", response: { id } },
      ...output.map((item, output_index) => ({ type: "response.output_item.done", output_index, item })),
      { type: "response.completed", response },
    ].map(named);
  },
  messages(reply, id) {
    const { content, stop_reason, usage } = vendors.messages.whole(reply);
    const blocks = content.flatMap((block, index) => {
      const [blank, delta] = block.text
        ? [{ text: "" }, { type: "text_delta", text: block.text }]
        : [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(block.input) }];
      return [
        { type: "content_block_start", index, content_block: { ...block, ...blank } },
        { type: "content_block_delta", index, delta },
        { type: "content_block_stop", index },
      ];
    });
    return [
      { type: "message_start", message: { id, type: "message", role: "assistant", model: "m", content: [], usage } },
      ...blocks,
      { type: "message_delta", delta: { stop_reason }, usage },
      { type: "message_stop" },
    ].map(named);
  },
  gemini: vendors.gemini.stream,
  converse: vendors.converse.stream,
};

export const answer = "All done.";

let nextId = 0;

export function encode(protocol, { text = "", call = undefined }) {
  const id = `id_${++nextId}`;
  return bytesOf(streams[protocol](complete({ text, calls: call ? [{ id: `call_${id}`, ...call }] : [] }), id));
}

/**
 * Plays the steps in order, then answers. A step is `{ call, proof? }`, where `proof` is text that the next request
 * must hold. Requests that offer no tools, as for a title or a summary, are answered outside the script.
 * With `sideBySide`, several conversations each play it.
 */
export function scriptedProvider(
  protocol,
  steps = [],
  { text = answer, latencyMs = 0, sideBySide = 0, onLast = () => {} } = {},
) {
  const replies = [...steps, { text }].map((reply) => encode(protocol, reply));
  const aside = encode(protocol, { text: answer });
  const expected = replies.length * (sideBySide || 1);
  const headers = { "content-type": vendors[protocol].contentType ?? "text/event-stream" };
  const requests = [];
  const problems = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      if (request.method !== "POST") return new Response(null, { status: 404 });
      const body = Buffer.from(await request.arrayBuffer());
      if (body.lastIndexOf('"tools":[{') < 0) return new Response(aside, { headers });
      const count = requests.push({ at: performance.now(), bytes: body.length });
      const step = (sideBySide ? body.toString().split('"role":"tool"').length : count) - 1;
      const proof = steps[step - 1]?.proof;
      if (proof && body.lastIndexOf(proof) < 0)
        problems.push(`the result of step ${step} lacks "${proof}": ${body.subarray(-300)}`);
      if (step === steps.length) onLast();
      if (latencyMs) await Bun.sleep(latencyMs);
      return new Response(replies[Math.min(step, steps.length)], { headers });
    },
  });
  return {
    url: server.url.origin,
    requests,
    /** Throws unless the whole script was played, and every step's result came back. */
    verify() {
      if (problems.length > 0) throw new Error(problems.join("\n"));
      if (requests.length !== expected) throw new Error(`it made ${requests.length} requests, not ${expected}`);
    },
    [Symbol.asyncDispose]: () => server.stop(true),
  };
}
