// Chat Completions has no standard for reasoning. Each host has its own fields to ask for it, to stream it, and to take
// it back.
import type { Draft } from "./draft.ts";
import type { RequestPlan } from "./protocol.ts";

/** OpenRouter's. */
type Detail = { type?: string; index?: number; text?: string; summary?: string; signature?: string };
/** LiteLLM's, which are Claude's own. */
type ThinkingBlock = { type?: string; thinking?: string; signature?: string };
/** Mistral's reasoning is a chunk of the content. */
export type ContentChunk = { type: string; text?: string; thinking?: { text?: string }[] };

const textFields = ["reasoning_content", "reasoning", "reasoning_text"] as const;

export type ReasoningDelta = { [Field in (typeof textFields)[number]]?: unknown } & {
  reasoning_opaque?: string | null;
  reasoning_details?: Detail[] | null;
  thinking_blocks?: ThinkingBlock[] | null;
  content?: string | ContentChunk[] | null;
};

/** A reply's reasoning, under the names that it came by. `thinking` holds the text of Mistral's chunks. */
type Echo = { [Field in (typeof textFields)[number] | "reasoning_opaque" | "thinking"]?: string } & {
  reasoning_details?: Detail[];
  thinking_blocks?: ThinkingBlock[];
};

/** A block arrives in fragments, and goes back whole. */
function addDetail(details: Detail[], detail: Detail): void {
  const last = details.at(-1);
  const field = detail.type === "reasoning.text" ? "text" : detail.type === "reasoning.summary" && "summary";
  if (!last || !field || last.type !== detail.type || (detail.index ?? last.index) !== last.index)
    details.push({ ...detail });
  else {
    last[field] = (last[field] ?? "") + (detail[field] ?? "");
    last.signature ||= detail.signature;
  }
}

function addBlock(blocks: ThinkingBlock[], block: ThinkingBlock): void {
  const last = blocks.at(-1);
  if (block.type !== "thinking" || last?.type !== "thinking" || last.signature) blocks.push({ ...block });
  else {
    // The signed fragment may repeat the whole text.
    const isRepeat = block.signature && block.thinking === last.thinking;
    if (!isRepeat) last.thinking = (last.thinking ?? "") + (block.thinking ?? "");
    last.signature = block.signature;
  }
}

export function reasoningReader(draft: Draft): (delta: ReasoningDelta) => void {
  const echo: Echo = {};
  let isAdded = false;
  return (delta) => {
    const { reasoning_opaque: opaque, content } = delta;
    const [details, blocks] = [delta.reasoning_details ?? [], delta.thinking_blocks ?? []];
    // A host that fills two of these fields puts the same text in both.
    const field = textFields.find((name) => delta[name] && typeof delta[name] === "string");
    const thought =
      Array.isArray(content) &&
      content
        .flatMap(({ thinking = [] }) => thinking)
        .map(({ text }) => text)
        .join("");
    if (!field && !thought && !opaque && details.length === 0 && blocks.length === 0) return;

    draft.reason(field ? String(delta[field]) : thought || undefined);
    if (!isAdded) draft.add({ type: "reasoning", extra: echo });
    isAdded = true;
    if (field) echo[field] = (echo[field] ?? "") + delta[field];
    if (thought) echo.thinking = (echo.thinking ?? "") + thought;
    // Copilot sends a whole token for each stretch of reasoning, and takes the last.
    if (opaque) echo.reasoning_opaque = opaque;
    if (details.length > 0) echo.reasoning_details ??= [];
    for (const detail of details) addDetail(echo.reasoning_details ?? [], detail);
    if (blocks.length > 0) echo.thinking_blocks ??= [];
    for (const block of blocks) addBlock(echo.thinking_blocks ?? [], block);
  };
}

/** The fields that give a past reply's reasoning back. They replace `content` where the reasoning is part of it. */
export function echoedReasoning(
  stored: Echo | undefined,
  text: string,
  { quirks, echoesReasoning }: RequestPlan,
): object {
  if (!echoesReasoning) return {};
  const { thinking, reasoning, ...fields } = stored ?? {};
  if (thinking) {
    const chunk = { type: "thinking", thinking: [{ type: "text", text: thinking }] };
    return { content: text.trim() ? [chunk, { type: "text", text }] : [chunk] };
  }
  // The details hold the same text, with its signature.
  const plain = fields.reasoning_details ? undefined : reasoning;
  return {
    reasoning_content: quirks.alwaysReasoningContent ? "" : undefined,
    ...(plain && { [quirks.reasoningAsContent ? "reasoning_content" : "reasoning"]: plain }),
    ...fields,
  };
}

/** The fields that ask for an effort. */
export function effortFields({ effort, quirks, endpoint }: RequestPlan): object {
  if (!effort) return {};
  const isOn = effort !== "none";
  const type = isOn ? "enabled" : "disabled";
  // Beside a switch, a level goes only to a model that is known to have levels.
  const level = { reasoning_effort: isOn && endpoint.efforts?.includes(effort) ? effort : undefined };
  switch (quirks.effortForm) {
    case "nested":
      return { reasoning: { effort } };
    case "thinking":
      return { thinking: { type }, ...level };
    case "keptThinking":
      return { thinking: { type, clear_thinking: isOn ? false : undefined }, ...level };
    case "enableThinking":
      return { enable_thinking: isOn, ...level };
    case "templateArguments":
      return { chat_template_kwargs: { enable_thinking: isOn, ...level } };
    case "enabled":
      return { reasoning: { enabled: isOn }, ...level };
    case "listedOnly":
      return endpoint.efforts?.includes(effort) ? { reasoning_effort: effort } : {};
    case undefined:
      return { reasoning_effort: effort };
  }
}
