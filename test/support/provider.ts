import { Hono } from "hono";
import { withoutOutline } from "../../lib/session/conversation.ts";

let nextCallId = 0;

export const say = (text, extra = {}) => ({ text, calls: [], ...extra });

/** `input` may be a string, to send malformed arguments. */
export const call = (name, input) => ({ name, arguments: typeof input === "string" ? input : JSON.stringify(input) });

export const callTools = (...calls) => ({ text: "", calls });

export const callTool = (name, input) => callTools(call(name, input));

export const callCadet = (command) => callTool("cadet", { command });

export const httpError = (status, message = "scripted failure", headers = {}) =>
  Response.json({ error: { message } }, { status, headers });

/** A reply as the Chat Completions protocol streams it. */
export function chatStream({ text = "", calls = [], finish = undefined, usage = undefined }) {
  const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
  const chunks = [
    ...(text.match(/[\s\S]{1,200}/gu) ?? []).map((content) => chunk({ content })),
    ...calls.map(({ name, arguments: input }, index) =>
      chunk({
        tool_calls: [{ index, id: `call_${++nextCallId}`, type: "function", function: { name, arguments: input } }],
      }),
    ),
    chunk({}, finish ?? (calls.length > 0 ? "tool_calls" : "stop")),
    ...(usage ? [{ choices: [], usage }] : []),
  ];
  const body = `${chunks.map((value) => `data: ${JSON.stringify(value)}\n\n`).join("")}data: [DONE]\n\n`;
  return new Response(body, { headers: { "content-type": "text/event-stream" } });
}

function pairingProblem(messages) {
  let open = [];
  for (const message of [...messages, { role: "end" }]) {
    if (message.role === "tool") {
      if (!open.includes(message.tool_call_id)) return `result ${message.tool_call_id} has no call`;
      open = open.filter((id) => id !== message.tool_call_id);
    } else if (open.length > 0) return `call ${open[0]} has no result`;
    else open = message.tool_calls?.map(({ id }) => id) ?? [];
  }
}

/**
 * A Chat Completions server on loopback. The script is a list of replies, or one function for every request.
 * A reply is made by the helpers above, or is a Response, or a function of the request's body that gives either.
 * A request past the script's end, or with unpaired calls, is rejected, and fails the test on disposal.
 * Asked about an edit that failed, the model repeats its answer off the script, unless `insists` is false.
 * The project's outline is taken out of each request unless `outline` is set, so tests need not list their files twice.
 */
export function scriptedProvider(script, { outline = false, keepRequests = true, insists = true } = {}) {
  const requests = [];
  const problems = [];
  let count = 0;
  let lastReply = say("");
  const app = new Hono().post("/v1/chat/completions", async (context) => {
    const body = await context.req.json();
    for (const message of outline ? [] : body.messages) {
      if (message.role === "user" && typeof message.content === "string")
        message.content = withoutOutline(message.content);
    }
    if (insists && /^Your `.*` did not succeed/.test(body.messages.at(-1).content)) return chatStream(lastReply);
    const index = count++;
    if (keepRequests) requests.push(body);
    const entry = typeof script === "function" ? script : script[index];
    const problem = entry ? pairingProblem(body.messages) : `request ${index + 1} is not in the script`;
    if (problem) {
      problems.push(`${problem}; it ends with ${JSON.stringify(body.messages.at(-1)).slice(0, 600)}`);
      return httpError(400, problem);
    }
    const reply = typeof entry === "function" ? await entry(body, index) : entry;
    lastReply = reply;
    return reply instanceof Response ? reply : chatStream(reply);
  });
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, idleTimeout: 0, fetch: app.fetch });
  const url = `http://127.0.0.1:${server.port}/v1`;
  const toolResults = () =>
    requests
      .at(-1)
      .messages.filter(({ role }) => role === "tool")
      .map(({ content }) => content);
  return {
    url,
    requests,
    /** The global options that point cadet here. */
    flags: ["--provider", "local", "--ai-endpoint", url, "--model", "m", "--context-tokens", "100000"],
    toolResults,
    lastToolResult: () => toolResults().at(-1),
    lastMessage: () => requests.at(-1).messages.at(-1).content,
    async [Symbol.asyncDispose]() {
      await server.stop(true);
      if (problems.length > 0) throw new Error(`The scripted provider rejected: ${problems.join("\n")}`);
    },
  };
}
