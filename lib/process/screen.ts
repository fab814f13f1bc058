/* What a program on a terminal has drawn, as text. xterm.js does the emulating. */

import { type IMarker, Terminal } from "@xterm/headless";
import { lastChars } from "../support/cut.ts";
import type { JobOutput } from "./job.ts";

export const screenSize = { cols: 120, rows: 40 };
const scrollbackRows = 2000;
const showCursorMode = 25;

/** A terminal cannot be paused. Of output that comes faster than it is drawn, the oldest is skipped: it would scroll away. */
const maxWaitingChars = 125_000;

export class JobScreen implements JobOutput {
  private readonly terminal = new Terminal({
    ...screenSize,
    scrollback: scrollbackRows,
    allowProposedApi: true,
    logLevel: "off",
  });
  private waiting = "";
  private isCursorHidden = false;
  private drawing?: Promise<void>;
  /** The screen when it was last read, and where its top has moved to since. */
  private seen: { lines: string[]; top?: IMarker } = { lines: [] };
  /** When the program last wrote, by `performance.now()`. */
  lastOutputAt = 0;
  hasUnreadOutput = false;

  /** `answer` gets the terminal's replies to a program that asks, say, where the cursor is. */
  constructor(
    answer: (text: string) => void,
    private readonly redact: (text: string) => string,
  ) {
    this.terminal.onData(answer);
    // xterm.js does not report this mode. Giving `false` lets it handle the sequence as well.
    for (const final of ["h", "l"]) {
      this.terminal.parser.registerCsiHandler({ prefix: "?", final }, (modes) => {
        if (modes.includes(showCursorMode)) this.isCursorHidden = final === "l";
        return false;
      });
    }
  }

  add(text: string): void {
    this.lastOutputAt = performance.now();
    this.hasUnreadOutput = true;
    this.waiting += text;
    if (this.waiting.length > 2 * maxWaitingChars) this.waiting = lastChars(this.waiting, maxWaitingChars);
    if (this.waiting !== "") this.drawing ??= this.drawNext();
  }

  private async drawNext(): Promise<void> {
    const text = this.waiting;
    this.waiting = "";
    await new Promise<void>((resolve) => this.terminal.write(text, resolve));
    this.drawing = this.waiting === "" ? undefined : this.drawNext();
  }

  /** Settles once all that has arrived so far is on the screen: the batch being drawn, and the one behind it. */
  async drawn(): Promise<void> {
    await this.drawing;
    await this.drawing;
  }

  /** A full-screen program, such as an editor, has taken the terminal over. */
  get isFullScreen(): boolean {
    return this.terminal.buffer.active.type === "alternate";
  }

  /** A program that waits for input leaves the cursor after its prompt. A busy one has usually ended its line. */
  get looksLikePrompt(): boolean {
    return this.isFullScreen || this.terminal.buffer.active.cursorX > 0;
  }

  /** A menu or a pager hides the cursor or takes the screen. A shell's line editor asks for pastes to be marked. */
  get showsMenu(): boolean {
    return (this.isFullScreen || this.isCursorHidden) && !this.terminal.modes.bracketedPasteMode;
  }

  get applicationCursor(): boolean {
    return this.terminal.modes.applicationCursorKeysMode;
  }

  /** From 1. */
  get cursor(): { row: number; column: number } {
    const { cursorX, cursorY } = this.terminal.buffer.active;
    return { row: cursorY + 1, column: cursorX + 1 };
  }

  /** The text of some rows. A line that the terminal wrapped is joined again, so that a secret in it is whole. */
  private textOf(firstRow: number, endRow: number): string {
    const buffer = this.terminal.buffer.active;
    let text = "";
    for (let row = firstRow; row < endRow; row++) {
      const goesOn = buffer.getLine(row + 1)?.isWrapped;
      const cells = buffer.getLine(row)?.translateToString(true) ?? "";
      text += goesOn ? cells : `${cells.trimEnd()}\n`;
    }
    return text;
  }

  /** The lines from the one that this row is part of. What is above is redacted too, for a secret may start there. */
  private linesFrom(row: number): string[] {
    const buffer = this.terminal.buffer.active;
    let first = row;
    while (first > 0 && buffer.getLine(first)?.isWrapped) first--;
    const above = this.textOf(Math.max(0, first - 5 * screenSize.rows), first);
    const whole = this.redact(above + this.textOf(first, buffer.length));
    // Redaction may join lines, so the part above is measured after it. A secret that spans both parts is left out.
    const linesAbove = this.redact(above).split("\n").length - 1;
    const text = whole.split("\n").slice(linesAbove).join("\n").trimEnd();
    return text === "" ? [] : text.split("\n");
  }

  private visibleLines(): string[] {
    return this.linesFrom(this.terminal.buffer.active.baseY);
  }

  /** All that has changed or scrolled by since the last read. Of a full-screen program that is the whole screen. */
  private newLines(): string[] {
    const { top, lines: before } = this.seen;
    const lines = this.linesFrom(top && !top.isDisposed && !this.isFullScreen ? top.line : 0);
    const firstChanged = lines.findIndex((line, index) => line !== before[index]);
    if (firstChanged === -1) return lines.length === before.length ? [] : lines;
    return this.isFullScreen ? lines : lines.slice(firstChanged);
  }

  private markSeen(): void {
    this.hasUnreadOutput = this.drawing !== undefined;
    this.seen.top?.dispose();
    const top = this.isFullScreen ? undefined : this.terminal.registerMarker(-this.terminal.buffer.active.cursorY);
    this.seen = { lines: this.visibleLines(), top };
  }

  /** The screen, with any unread lines that have scrolled off it. With `fromStart`, all that is kept. */
  read(maxLines: number, fromStart = false): { text: string; droppedLines: number } {
    const [visible, unread] = [this.visibleLines(), fromStart ? this.linesFrom(0) : this.newLines()];
    return this.show(unread.length > visible.length ? unread : visible, maxLines);
  }

  /** Only what is new since the last read. */
  readChanges(maxLines: number): { text: string; droppedLines: number } {
    return this.show(this.newLines(), maxLines);
  }

  private show(lines: string[], maxLines: number): { text: string; droppedLines: number } {
    this.markSeen();
    return { text: lines.slice(-maxLines).join("\n"), droppedLines: Math.max(0, lines.length - maxLines) };
  }

  unreadLines(): number {
    return this.newLines().length;
  }

  lastLines(count: number): string {
    return this.visibleLines().slice(-count).join("\n");
  }
}
