import { firstChars, lastChars } from "../support/cut.ts";
import { plural } from "../support/text.ts";

export interface OutputCapture {
  add(text: string): void;
  text(): string;
  isCut(): boolean;
}

/** Collects output in bounded memory, keeping its start and its end. */
export function captureEnds(limit: number): OutputCapture {
  const half = Math.floor(limit / 2);
  let head = "";
  let tail = "";
  let total = 0;
  return {
    add(text) {
      const fitting = total === head.length ? firstChars(text, half - head.length) : "";
      total += text.length;
      head += fitting;
      tail += text.slice(fitting.length);
      if (tail.length > limit) tail = lastChars(tail, half);
    },
    isCut: () => total > 2 * half,
    text() {
      if (total <= 2 * half) return head + tail;
      const end = lastChars(tail, half);
      const cut = plural(total - head.length - end.length, "character");
      return `${head}\n[${cut} cut here]\n${end}`;
    },
  };
}
