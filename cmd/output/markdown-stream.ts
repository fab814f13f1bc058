import { stripControlCharacters } from "../../lib/support/text.ts";
import type { Stream } from "./streams.ts";
import type { Style } from "./style.ts";

const frameMs = 30;

export function renderMarkdown(text: string, { color, width }: Style): string {
  const columns = width || 80;
  const rendered = Bun.markdown.ansi(stripControlCharacters(text), { colors: color, columns });
  // An entity such as `&#27;` is a control character again once rendered.
  return Bun.wrapAnsi(rendered.replace(/\p{Cc}(?<![\n\t])(?!\[[\d;]*m)/gu, ""), columns, {
    hard: true,
    trim: false,
  }).trimEnd();
}

/** Where the last finished block ends: at a blank line outside a code fence, before text that is not indented. */
function settledLength(text: string): number {
  let inFence = false;
  let settled = 0;
  for (const { 0: match, index } of text.matchAll(/^ *(?:```|~~~)|\n\n(?=[^\s\d])/gm)) {
    if (match !== "\n\n") inFence = !inFence;
    else if (!inFence) settled = index + match.length;
  }
  return settled;
}

export interface MarkdownStream {
  add(text: string): void;
  /** Draws what is left, and says whether anything was streamed since the last call. */
  end(): boolean;
}

/** Draws Markdown on a terminal as it arrives. Only the block being written is ever redrawn. */
export function streamMarkdown(stream: Stream, style: Style): MarkdownStream {
  let open = "";
  let shown: string[] = [];
  let timer: Timer | undefined;
  let streamed = false;

  function redraw(block: string): void {
    const lines = block.trim() ? renderMarkdown(block, style).split("\n") : [];
    const differs = shown.findIndex((line, index) => line !== lines[index]);
    // Lines that have scrolled off the screen are out of the cursor's reach.
    const from = Math.max(differs === -1 ? shown.length : differs, shown.length - (process.stdout.rows || 24) + 1);
    const erase = from < shown.length ? `\x1b[${shown.length - from}A\x1b[J` : "";
    stream.write(
      erase +
        lines
          .slice(from)
          .map((line) => `${line}\n`)
          .join(""),
    );
    shown = lines;
  }

  function draw(): void {
    clearTimeout(timer);
    timer = undefined;
    const settled = settledLength(open);
    if (settled > 0) {
      redraw(open.slice(0, settled));
      stream.write("\n");
      [open, shown] = [open.slice(settled), []];
    }
    redraw(open);
  }

  return {
    add(text) {
      open += text;
      streamed = true;
      timer ??= setTimeout(draw, frameMs);
    },
    end() {
      if (!streamed) return false;
      draw();
      [open, shown, streamed] = ["", [], false];
      return true;
    },
  };
}
