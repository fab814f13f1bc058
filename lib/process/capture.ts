import { plural } from "../support/text.ts";

export interface Capture {
  add(text: string): void;
  text(): string;
}

/** Collects output in bounded memory, keeping its start and its end. */
export function captureEnds(limit: number): Capture {
  const half = Math.floor(limit / 2);
  let head = "";
  let tail = "";
  let total = 0;
  return {
    add(text) {
      total += text.length;
      const room = half - head.length;
      head += text.slice(0, room);
      tail += text.slice(room);
      if (tail.length > limit) tail = tail.slice(-half);
    },
    text() {
      if (total <= 2 * half) return head + tail;
      const note = `${plural(total - 2 * half, "character")} cut here. To see them, filter the output or send it to a file.`;
      return `${head}\n[${note}]\n${tail.slice(-half)}`.toWellFormed();
    },
  };
}
