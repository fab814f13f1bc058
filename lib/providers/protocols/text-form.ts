import type { AssistantMessage, Message, ToolCall, ToolSpec } from "../model.ts";
import { argumentsOf } from "./draft.ts";
import type { Filter } from "./markup.ts";
import { findCallMarkup, parseWrittenCalls } from "./written-calls.ts";

// These are the tags that most open models were trained to call tools with.
const opening = "<tool_call>";
const closing = "</tool_call>";
const resultOpening = "<tool_response";

export function describeTools(tools: readonly ToolSpec[]): string {
  const listed = tools.map(
    ({ name, description, parameters }) => `## ${name}\n${description}\nArguments: ${JSON.stringify(parameters)}`,
  );
  return `# Tools

To use a tool, end your reply with one block like this for each call, outside any code fence:

${opening}
{"name": "the tool", "arguments": {"an argument": "its value"}}
${closing}

Then stop. Each result comes back in a ${resultOpening}> block, which you never write yourself. A reply with no call is your final answer.

${listed.join("\n\n")}`;
}

function asText(message: Message): Message {
  if (message.role === "user") return message;
  if (message.role === "tool") {
    // What a tool read must not be able to end its block and speak as the user.
    const text = message.text.replaceAll("</tool_response", "<\\/tool_response");
    const attributes = `name=${JSON.stringify(message.name)}${message.isError ? ' status="error"' : ""}`;
    return { role: "user", text: `${resultOpening} ${attributes}>\n${text}\n</tool_response>` };
  }
  const blocks = message.calls.map(
    (call) => `${opening}\n{"name": ${JSON.stringify(call.name)}, "arguments": ${argumentsOf(call)}}\n${closing}`,
  );
  return { role: "assistant", text: [message.text, ...blocks].filter(Boolean).join("\n"), calls: [] };
}

/** The conversation with calls and results written as text. Turns alternate, as these models' templates demand. */
export function inTextForm(messages: readonly Message[]): Message[] {
  const out: Message[] = [];
  for (const message of messages.map(asText)) {
    const last = out.at(-1);
    if (last?.role === "user" && message.role === "user") {
      const images = [...(last.images ?? []), ...(message.images ?? [])];
      const pdfs = [...(last.pdfs ?? []), ...(message.pdfs ?? [])];
      out[out.length - 1] = { role: "user", text: `${last.text}\n\n${message.text}`, images, pdfs };
    } else out.push(message);
  }
  return out;
}

/** Passes the prose before the first call or result. A tag in a code fence or a code span is quoted, so it is prose. */
export function callFilter(): Filter {
  let held = "";
  let line = "";
  let fenced = false;
  let spanned = false;
  let found = false;
  return {
    feed(text) {
      let shown = "";
      for (const character of text) {
        if (found) break;
        held += character;
        found = held === opening || held === resultOpening;
        if (!fenced && !spanned && (opening.startsWith(held) || resultOpening.startsWith(held))) continue;
        const passed = character === "<" && held.length > 1 ? held.slice(0, -1) : held;
        held = held.slice(passed.length);
        shown += passed;
        if (character === "`") spanned = !spanned;
        if (character === "\n") [line, spanned] = ["", false];
        else if (line.length <= 3) {
          line = (line + passed).trimStart();
          if (line === "```" || line === "~~~") fenced = !fenced;
        }
      }
      return shown;
    },
    flush: () => (found ? "" : held),
  };
}

/** Takes the calls out of a reply's text. A result that the model made up is dropped, with all that follows. */
export function withTextCalls(message: AssistantMessage): AssistantMessage {
  const { text } = message;
  const filter = callFilter();
  const prose = filter.feed(text) + filter.flush();
  if (prose === text || findCallMarkup(text) === undefined) return message;
  const calls = [...message.calls];
  for (let at = prose.length; text.startsWith(opening, at); ) {
    const start = at + opening.length;
    const end = endOfCall(text, start);
    calls.push(...callsIn(text.slice(start, end).trim()));
    at = text.indexOf(opening, end);
    if (at === -1 || text.slice(end, at).includes(resultOpening)) break;
  }
  return { role: "assistant", text: prose.trimEnd(), calls };
}

/** The next tag outside a JSON string, since a file being written may hold the tags itself. */
function endOfCall(text: string, start: number): number {
  let quoted = false;
  for (let at = start; at < text.length; at++) {
    if (text[at] === "\\") at++;
    else if (text[at] === '"') quoted = !quoted;
    else if (!quoted && [closing, opening, resultOpening].some((tag) => text.startsWith(tag, at))) return at;
  }
  return text.length;
}

/** Malformed text is passed on as the arguments, so that the model is told what is wrong with it. */
function callsIn(block: string): ToolCall[] {
  const name = /"name"\s*:\s*"([\w.-]+)"/.exec(block)?.[1] ?? "unknown";
  return parseWrittenCalls(opening + block) ?? [{ id: "", name, arguments: block.replace(/^```\w*|```$/g, "") }];
}
