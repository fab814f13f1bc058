import { splitMarkdown } from "../../lib/support/markdown.ts";
import { stripControlCharacters } from "../../lib/support/text.ts";
import type { Stream } from "./streams.ts";
import type { OutputStyle } from "./style.ts";

const frameMs = 30;

export function renderMarkdown(text: string, { color, width }: OutputStyle): string {
  const columns = width || 80;
  const rendered = Bun.markdown.ansi(stripControlCharacters(text), { colors: color, columns });
  // An entity such as `&#27;` is a control character again once rendered.
  return Bun.wrapAnsi(rendered.replace(/\p{Cc}(?<![\n\t])(?!\[[\d;]*m)/gu, ""), columns, {
    hard: true,
    trim: false,
  }).trimEnd();
}

export interface MarkdownStream {
  add(text: string): void;
  /** Draws what is left, and says whether anything was streamed since the last call. */
  end(): boolean;
}

/** Draws Markdown on a terminal as it arrives. Only the block being written is ever redrawn. */
export function streamMarkdown(stream: Stream, style: OutputStyle): MarkdownStream {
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
    for (const { source } of splitMarkdown(open).slice(0, -1)) {
      redraw(source);
      if (shown.length > 0) stream.write("\n");
      [open, shown] = [open.slice(source.length), []];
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
