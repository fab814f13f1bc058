import type { Settings } from "../../settings/schema.ts";
import type { Message } from "../model.ts";

export type ChatTemplateName = NonNullable<Settings["ai.chatTemplate"]>;

/** The text before and after a turn. */
type Frame = readonly [string, string];

interface Template {
  system: Frame;
  user: Frame;
  assistant: Frame;
  /** The system prompt goes inside the first user turn. */
  inlineSystem?: boolean;
  /** Where the model's turn is over. */
  stop: string[];
}

const chatml = (role: string): Frame => [`<|im_start|>${role}\n`, "<|im_end|>\n"];
const llama3 = (role: string): Frame => [`<|start_header_id|>${role}<|end_header_id|>\n\n`, "<|eot_id|>"];
const alpaca: Omit<Template, "system"> = {
  user: ["### Instruction:\n", "\n\n"],
  assistant: ["### Response:\n", "\n\n"],
  stop: ["### Instruction:"],
};

// The server adds the token that begins a text, so no template does.
export const templates: Record<ChatTemplateName, Template> = {
  plain: { system: ["", "\n\n"], user: ["User: ", "\n\n"], assistant: ["Assistant:\n", "\n\n"], stop: ["\nUser:"] },
  chatml: { system: chatml("system"), user: chatml("user"), assistant: chatml("assistant"), stop: ["<|im_end|>"] },
  "chatml-advanced": {
    system: chatml("system"),
    user: chatml("user"),
    assistant: chatml("assistant"),
    stop: ["<|im_end|>", "<|im_start|>", "<|endoftext|>", "<tool_response"],
  },
  alpaca: { ...alpaca, system: ["", "\n\n"] },
  "alpaca-system": { ...alpaca, system: ["### System:\n", "\n\n"] },
  llama2: {
    system: ["<<SYS>>\n", "\n<</SYS>>\n\n"],
    user: ["[INST] ", " [/INST]"],
    assistant: ["", " </s><s>"],
    inlineSystem: true,
    stop: ["</s>", "[INST]"],
  },
  llama3: { system: llama3("system"), user: llama3("user"), assistant: llama3("assistant"), stop: ["<|eot_id|>"] },
  openchat: {
    system: ["", "<|end_of_turn|>"],
    user: ["GPT4 Correct User: ", "<|end_of_turn|>"],
    assistant: ["GPT4 Correct Assistant:", "<|end_of_turn|>"],
    stop: ["<|end_of_turn|>"],
  },
  deepseek: {
    system: ["", ""],
    user: ["<｜User｜>", ""],
    assistant: ["<｜Assistant｜>", "<｜end▁of▁sentence｜>"],
    stop: ["<｜end▁of▁sentence｜>", "<｜User｜>"],
  },
  tekken: {
    system: ["[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]"],
    user: ["[INST]", "[/INST]"],
    assistant: ["", "</s>"],
    stop: ["</s>", "[INST]"],
  },
  "intel-neural": {
    system: ["### System:\n", "\n"],
    user: ["### User:\n", "\n"],
    assistant: ["### Assistant:\n", "\n"],
    stop: ["### User:"],
  },
};

/** Finds the template's own markers, so that a file which holds one cannot start a turn. */
function markersOf({ system, user, assistant }: Template): RegExp {
  const markers = [...system, ...user, ...assistant].flatMap(
    (text) => text.match(/<+[^<>]+>+|\[[^\]]+\]|^[^<[\n]+:/g) ?? [],
  );
  return new RegExp(markers.map((marker) => (marker.endsWith(":") ? "^" : "") + RegExp.escape(marker)).join("|"), "gm");
}

/** The conversation as one prompt, which ends where the model is to write. */
export function render(template: Template, system: string, messages: readonly Message[]): string {
  const markers = markersOf(template);
  // A zero-width space breaks the token and leaves the text readable.
  const inert = (text: string) => text.replace(markers, (marker) => `${marker[0]}\u200b${marker.slice(1)}`);
  const preamble = system && template.system[0] + inert(system) + template.system[1];
  const turns = messages.map(({ role, text }, index) => {
    const [before, after] = role === "assistant" ? template.assistant : template.user;
    return before + (template.inlineSystem && index === 0 ? preamble : "") + inert(text) + after;
  });
  return (template.inlineSystem ? "" : preamble) + turns.join("") + template.assistant[0];
}
