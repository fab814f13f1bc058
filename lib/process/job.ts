import { lastChars } from "../support/cut.ts";
import { countLines } from "../support/text.ts";

const maxChars = 200_000;

export interface JobOutput {
  add(text: string): void;
  /** The next lines that have not been read, or with `fromStart` the first that are still kept. */
  read(maxLines: number, fromStart?: boolean): { text: string; droppedLines: number };
  unreadLines(): number;
  lastLines(count: number): string;
}

/**
 * A background job's output. The oldest goes first, to `onDrop`, because what came just before a failure is what
 * gets read.
 */
export function createJobOutput(onDrop = (_text: string) => {}): JobOutput {
  let kept = "";
  let cursor = 0;
  let dropped = 0;
  let droppedUnread = 0;

  function dropOldest(): void {
    if (kept.length <= maxChars) return;
    const cut = kept.indexOf("\n", kept.length - maxChars - 1) + 1;
    const end = cut > 0 && cut < kept.length ? cut : kept.length - lastChars(kept, maxChars).length;
    onDrop(kept.slice(0, end));
    dropped += countLines(kept.slice(0, end));
    droppedUnread += countLines(kept.slice(cursor, end));
    [kept, cursor] = [kept.slice(end), Math.max(0, cursor - end)];
  }

  return {
    add(text) {
      kept += text;
      if (kept.length > 2 * maxChars) dropOldest();
    },
    read(maxLines, fromStart = false) {
      dropOldest();
      const start = fromStart ? 0 : cursor;
      let end = start;
      for (let line = 0; line < maxLines && end < kept.length; line++) end = kept.indexOf("\n", end) + 1 || kept.length;
      const droppedLines = fromStart ? dropped : droppedUnread;
      [cursor, droppedUnread] = [Math.max(cursor, end), 0];
      return { text: kept.slice(start, end), droppedLines };
    },
    unreadLines() {
      dropOldest();
      return countLines(kept.slice(cursor));
    },
    lastLines: (count) => lastChars(kept, 4000).trimEnd().split("\n").slice(-count).join("\n"),
  };
}
