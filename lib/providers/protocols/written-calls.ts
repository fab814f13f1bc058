// Tool calls in a reply's text. Each model family has its own markup, which a server is meant to turn into real calls.
// When it does not, the markup arrives as if it were the answer.
import { isRecord, jsonEnd, parseLenientJson } from "../../support/json.ts";
import type { ToolCall } from "../model.ts";

const anyOf = (patterns: RegExp[], flags: string) => RegExp(patterns.map(({ source }) => source).join("|"), flags);

/** What opens a call, or a result that the model made up. */
const openers = anyOf(
  [
    /<(?:[\w｜]+[:｜_])?(?:tool_?calls?|tool_use|tool_code|function_calls?)(?:>| name=)/, // Qwen, GLM, MiniMax, Claude, DeepSeek, Grok
    /<(?:tool_response|tool_result|function_results?)[ >]/,
    /<(?:[\w｜]+[:｜])?invoke name=/, // Claude
    /<function[= ](?:name=)?"?[\w.-]+"?>/, // Qwen Coder, Llama
    /\[TOOL_(?:CALLS|REQUEST)\]/, // Mistral, LM Studio
    /<[|｜] ?(?:tool[_▁](?:calls?|list)[\w▁]*|python_tag|START_ACTION) ?[|｜]?>/, // DeepSeek, Kimi, Granite, Llama, Command
    /<start_function_call>|^(?:<ctrl\d+>)?call:[\w:]+\{/, // Gemma, Gemini
    /(?:<\|start\|>assistant ?)?(?:<\|channel\|>|\bassistant)?(?:commentary|analysis)? ?to=(?:functions|container)\./, // gpt-oss
    /^\{\s*"tool_uses": ?\[/, // GPT
    /^<execute_bash>/, // models trained in OpenHands
    /^functools\[/, // Phi
    /^Action: [\w.-]+\nAction Input:/,
    /^(?:apply_patch <<.*\n)?\*\*\* Begin Patch$/, // GPT
  ],
  "gim",
);

/** Forms that could be any JSON, XML or code, so they count only with the name of a tool. */
const namedOpeners = anyOf(
  [
    /(?:^ {0,3}|(?<=\w[.:!] ?))(?:<\w+>|\[\s*)?\{\s*(?:"(?:type|id)": ?"[^"\n]*",\s*){0,2}(?:"(?:function|tool_calls?)": ?\[?\s*\{\s*){0,2}"(?:name|tool|tool_name|function)": ?"([\w.-]+)",\s*"(?:arguments|parameters|args|input|params|tool_input)":/,
    /^\{\s*"action": ?"([\w.-]+)",\s*"action_input":/,
    /^\{\s*"tool": ?"([\w.-]+)",\s*"(?:path|command|pattern)":/,
    /^([\w.-]+)(?:\[ARGS\])?\{\s*"/, // Mistral without its marker
    /^<(?:tool name="([\w.-]+)"|([\w.-]+) path=")/,
    /^\{\s*"(?:arguments|parameters)": ?\{.*\}, ?"name": ?"([\w.-]+)"\s*\}/,
    /^<([\w.-]+)>\s*<\w+>/,
    /^<(?<tag>[\w.-]+)>(?=[\s\S]{0,2000}?<\/\k<tag>>)/, // the tool's name as a tag around its input
    /(?<![\s\S])([\w.-]+)\(\w+=(?=.*\)\s*(?![\s\S]))/, // a bare Python call, as the whole reply
    /^(?:\[|print\(default_api\.)([\w.-]+)\(\w+=/,
  ],
  "gm",
);

const codeSpan = /(`+)(?!`)[^\n]{1,2000}?(?<!`)\1(?!`)/g;
const introducesExample = /\b(for (example|instance)|an example|examples?:|e\.g\.|looks? like|such as)[^.\n]*\s*$/i;

const announcesAction =
  /\b(I['’]ll|I will|I['’]m going to|let me) (now |first )?(create|write|edit|update|read|open|search|check|run|call|use the \S+ tool)\b/i;
/** The model was told to give up with `fail`, and wrote that in place of the call. */
const writtenFailure = /^(?:cadet fail |fail ").*\s*$/;

/** The text with everything that Markdown marks as quoted turned into spaces, so that positions stay the same. */
function withoutQuotes(text: string): string {
  let fence: string | undefined;
  const blank = (quoted: string) => " ".repeat(quoted.length);
  const lines = text.split("\n").map((line) => {
    const [, marks, info] = /^\s*(`{3,}|~{3,})([^`]*)$/.exec(line) ?? [];
    // Gemini fences the calls that it means.
    if (!fence && info?.trim() === "tool_code") return "<tool_code>".padEnd(line.length);
    const isQuoted = fence !== undefined || marks !== undefined || /^\s*> /.test(line);
    if (fence) fence = marks?.startsWith(fence) && !info?.trim() ? undefined : fence;
    else fence = marks;
    return isQuoted ? blank(line) : line.replace(codeSpan, blank);
  });
  return lines.join("\n");
}

/** Whether the markup at `start` is what a sentence is about, or an example that the line before announces. */
function isMentioned(text: string, start: number, opener: string): boolean {
  if (introducesExample.test(text.slice(Math.max(0, start - 200), start))) return true;
  const lineEnd = text.indexOf("\n", start);
  const rest = text.slice(start + opener.length, lineEnd === -1 ? undefined : lineEnd).trimEnd();
  const startsLine = !/\S[ \t]*$/.test(text.slice(Math.max(0, start - 40), start));
  if (startsLine) return /^ \p{L}+ \p{L}/u.test(rest);
  const goesOnBelow = lineEnd !== -1 && /^[\w-]*$/.test(rest);
  return !goesOnBelow && !/[>}\]{]$/.test(rest);
}

function openersIn(text: string, isTool: (name: string) => boolean): RegExpExecArray[] {
  const named = [...text.matchAll(namedOpeners)].filter((match) => isTool(match.slice(1).join("")));
  return [...text.matchAll(openers), ...named].sort((a, b) => a.index - b.index);
}

/**
 * Some models fence the calls that they mean. Their reply then has nothing else, but for one line that announces them.
 * That line counts as part of the markup, so such a reply is sent back and never run.
 */
function findFencedCall(text: string, isTool: (name: string) => boolean): number | undefined {
  const [lead = "", ...parts] = text.split(/^```\w*[ \t]*$/m);
  const holdsOnlyFences = parts.length % 2 === 0 && parts.every((part, index) => index % 2 === 0 || part.trim() === "");
  const isAnnounced = !lead.trim().includes("\n") && announcesAction.test(lead);
  if (!parts[0] || !holdsOnlyFences || (lead.trim() !== "" && !isAnnounced)) return undefined;
  return openersIn(parts[0].trimStart(), isTool)[0]?.index === 0 ? 0 : undefined;
}

/** Where a reply starts to write a call, if it does. A reply that only quotes or explains one does not. */
export function findCallMarkup(text: string, isTool: (name: string) => boolean = () => false): number | undefined {
  if (isTool("cadet") && writtenFailure.test(text)) return 0;
  const fenced = findFencedCall(text, isTool);
  if (fenced !== undefined) return fenced;
  let mentionEnd = 0;
  for (const { index, 0: opener } of openersIn(withoutQuotes(text), isTool)) {
    if (index < mentionEnd) continue;
    if (!isMentioned(text, index, opener)) return index;
    // An example's inner tags belong to it.
    mentionEnd = text.indexOf("\n\n", index);
    if (mentionEnd === -1) break;
  }
  return undefined;
}

/** Forms that give a tool's name, and then its arguments as JSON. */
const nameBeforeJson = anyOf(
  [
    /\[TOOL_CALLS\]\s*([\w.-]+)(?:\[CALL_ID\]\w+)?(?:\[ARGS\])?\s*(?=\{)/,
    /(?:function<｜tool▁sep｜>([\w.-]+)\s*```json|([\w.-]+)<｜tool▁sep｜>)\s*(?=\{)/,
    /functions\.([\w.-]+):\d+\s*<\|tool_call_argument_begin\|>\s*(?=\{)/,
    /(?:assistant ?)?(?:<\|channel\|>)?(?:commentary|analysis)? ?to=functions\.([\w.-]+)[^{\n]{0,80}\s*(?=\{)/,
    /<function=([\w.-]+)>\s*(?=\{)/,
    /Action: ([\w.-]+)\nAction Input:\s*(?=\{)/,
  ],
  "y",
);

/** Forms that give a tool's name, and then each argument in a tag. */
const nameBeforeTags =
  /<(?:[\w｜]+[:｜])?invoke name="([\w.-]+)">|<function[= ](?:name=)?"?([\w.-]+)"?>|<tool_call>\s*([\w.-]+)\s*(?=<arg_key>)/y;
const taggedArgument = anyOf(
  [
    /\s*<(?:[\w｜]+[:｜])?parameter name="([\w.-]+)"[^>]*>([\s\S]*?)<\/(?:[\w｜]+[:｜])?parameter>/,
    /\s*<parameter=([\w.-]+)>\n?([\s\S]*?)\n?<\/parameter>/,
    /\s*<arg_key>([\w.-]+)<\/arg_key>\s*<arg_value>([\s\S]*?)<\/arg_value>/,
  ],
  "y",
);
const endOfTags = /\s*<\/(?:[\w｜]+[:｜])?(?:invoke|function|tool_call)>|\s*$/y;
const envelopePatch = /(?:apply_patch <<.*\n)?(\*\*\* Begin Patch\n[\s\S]*?\n\*\*\* End Patch)(?:\n[A-Z]+$)?/y;

/** What may stand around and between calls. */
const wrapping =
  /[\s,;]+|<\/?(?![\w｜:]*(?:parameter|arg_|tool_res))[^<>\s]+>|\[\w*TOOL_\w+\]|```\w*|functools|assistant|[[\]]/y;

function callsInJson(value: unknown): ToolCall[] | undefined {
  if (!isRecord(value)) return undefined;
  const inner = [value.tool_calls ?? value.tool_call ?? value.function].flat();
  if (inner.every(isRecord)) return inner.flatMap((call) => callsInJson(call) ?? []);
  const { name, tool, tool_name, function: called, type: _type, id: _id, ...rest } = value;
  const toolName = name ?? tool ?? tool_name ?? called;
  const input = rest.arguments ?? rest.parameters ?? rest.args ?? rest.input ?? rest.params ?? rest.tool_input ?? rest;
  if (typeof toolName !== "string") return undefined;
  return [{ id: "", name: toolName, arguments: typeof input === "string" ? input : JSON.stringify(input) }];
}

/** The calls in a text that holds nothing else. Undefined if any part of it cannot be read with certainty. */
export function parseWrittenCalls(text: string): ToolCall[] | undefined {
  let at = 0;

  /** Moves past a match, and gives the groups that took part in it. */
  function take(pattern: RegExp): string[] | undefined {
    pattern.lastIndex = at;
    const match = pattern.exec(text);
    if (match) at = pattern.lastIndex;
    return match?.slice(1).filter((group) => group !== undefined);
  }

  function takeJson(): unknown {
    const start = at;
    at = jsonEnd(text, start) ?? text.length;
    return parseLenientJson(text.slice(start, at));
  }

  function takeTags(): object | undefined {
    const entries: string[][] = [];
    for (let entry = take(taggedArgument); entry; entry = take(taggedArgument)) entries.push(entry);
    return take(endOfTags) && Object.fromEntries(entries);
  }

  const callOf = (name: string, input: unknown) =>
    isRecord(input) ? [{ id: "", name, arguments: JSON.stringify(input) }] : undefined;

  function takeNext(): ToolCall[] | undefined {
    const [beforeJson] = take(nameBeforeJson) ?? [];
    if (beforeJson) return callOf(beforeJson, takeJson());
    const [beforeTags] = take(nameBeforeTags) ?? [];
    if (beforeTags) return callOf(beforeTags, takeTags());
    const [diff] = take(envelopePatch) ?? [];
    if (diff) return callOf("patch", { diff });
    if (text[at] === "{") return callsInJson(takeJson());
    return take(wrapping) && [];
  }

  const calls: ToolCall[] = [];
  while (at < text.length) {
    const next = takeNext();
    if (!next) return undefined;
    calls.push(...next);
  }
  return calls.length > 0 ? calls : undefined;
}
