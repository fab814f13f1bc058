/** Passes text on as it streams, less what must not be shown, wherever the pieces happen to be cut. */
export interface Filter {
  feed(text: string): string;
  /** What was held back in case it began a tag. */
  flush(): string;
}

const thinkTags = [
  ["<think>", "</think>"],
  ["<thinking>", "</thinking>"],
  ["<thought>", "</thought>"],
  ["[THINK]", "[/THINK]"],
] as const;

/**
 * Drops the reasoning block that opens a reply. The same tag further on is text, as in an answer about it.
 * While `mayBeOpen`, the block may have begun in the prompt, so nothing is passed until it ends or the reply does.
 */
export function thinkFilter(onReasoning: (text?: string) => void, mayBeOpen = () => false): Filter {
  let state: "start" | "inside" | "after" | "text" = "start";
  let closing = "";
  let held = "";
  return {
    feed(text) {
      if (state === "text") return text;
      held += text;
      if (state === "start") {
        const start = held.trimStart();
        const tags = thinkTags.find(([opening]) => start.startsWith(opening));
        if (tags) {
          [state, closing, held] = ["inside", tags[1], start.slice(tags[0].length)];
          onReasoning();
        } else if (mayBeOpen()) {
          if (!held.includes("\n</think>")) return "";
          [state, closing] = ["inside", "\n</think>"];
        } else if (thinkTags.some(([opening]) => opening.startsWith(start))) return "";
      }
      if (state === "inside") {
        const end = held.indexOf(closing);
        onReasoning(held.slice(0, end === -1 ? -closing.length : end));
        held = held.slice(end === -1 ? -closing.length : end + closing.length);
        if (end === -1) return "";
        state = "after";
      }
      const shown = state === "after" ? held.trimStart() : held;
      if (shown) state = "text";
      held = "";
      return shown;
    },
    flush: () => (state === "start" ? held : ""),
  };
}

/** The model families whose own templates open the block in the prompt. For other models, cadet detects this in the first reply. */
export const opensThinking = (model: string): boolean => /\br1\b|qwq|thinking|minimax-m2/i.test(model);

/** Some templates open the block in the prompt, so the reply holds only its end, on a line of its own. */
export function withoutUnopenedThink(text: string): string {
  const end = /^<\/think>$/m.exec(text);
  if (!end) return text;
  const before = text.slice(0, end.index);
  const isQuoted = before.includes("<think>") || before.split("```").length % 2 === 0;
  return isQuoted ? text : text.slice(end.index + end[0].length).trimStart();
}
