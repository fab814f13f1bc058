// `/diff`: what a task or the session changed, file by file.

import type { FileChange } from "../../lib/events.ts";
import { CadetError, describeError } from "../../lib/support/errors.ts";
import { countLines, plural, showControlCharacters, someOf } from "../../lib/support/text.ts";
import type { Dialog } from "../dialogs/dialog.ts";
import { Pager } from "../dialogs/pager.ts";
import { note, type Shell } from "../state.ts";
import { diffRows } from "../text/diff.ts";
import { List } from "../text/list.ts";
import {
  blank,
  bold,
  clamp,
  muted,
  oneLine,
  pad,
  type Row,
  row,
  type Span,
  span,
  spread,
  widthOf,
  wrap,
} from "../text/rows.ts";
import { counts } from "../transcript/layout.ts";

type ReviewScope = "task" | "session";

/** How `diff` and `undo` are told each scope. */
const scopeWords = ({ lastTask }: Shell, scope: ReviewScope): string[] =>
  scope === "session" ? ["--session"] : lastTask ? [lastTask] : [];

interface ChangedFile extends FileChange {
  kind: string;
  isUndone: boolean;
}

const noLines = "No lines to show: the file is empty, binary or private, or only its mode changed.";
/** In a narrower window the diff needs every column, and the files are listed above it. */
const sidebarFrom = 96;
const fileMoves: Record<string, number> = { left: -1, right: 1, "shift+tab": -1, tab: 1, p: -1, n: 1 };
const lineMoves: Record<string, string> = { k: "up", j: "down", g: "home", "shift+g": "end" };

async function changedFiles(shell: Shell, scope: ReviewScope): Promise<ChangedFile[]> {
  const dispatcher = await shell.opened;
  const command = scope === "session" ? ["diff"] : ["task", "diff"];
  // With --stat no patch is made, and the data has the hunks all the same.
  const { data } = await dispatcher.query([...command, ...scopeWords(shell, scope), "--stat"]);
  // A session's diff counts its restores in, and so holds nothing that is undone.
  const undone = new Set(scope === "task" ? await dispatcher.undoneFiles(shell.lastTask) : []);
  return ((data ?? []) as ChangedFile[]).map((file) => ({ ...file, isUndone: undone.has(file.path) }));
}

/** The end of a path says more than its start. */
function shortPath(path: string, width: number): string {
  const excess = Bun.stringWidth(path) - width;
  return excess > 0 ? `…${Bun.sliceAnsi(path, excess + 1)}` : path;
}

class Review {
  private list = new List<{ value: string; label: string; file: ChangedFile }>();
  private pager = new Pager(() => []);
  private message?: Span;
  private isBusy = false;

  constructor(
    private readonly shell: Shell,
    private scope: ReviewScope,
    files: ChangedFile[],
  ) {
    this.show(files);
  }

  private show(files: ChangedFile[], index = 0): void {
    this.list = new List(
      files.map((file) => ({ value: file.path, label: file.path, file })),
      index,
    );
    this.moveToFile(0);
  }

  private moveToFile(by: number): void {
    this.list.move(by);
    const { path = "", diff = "" } = this.list.selected?.file ?? {};
    const text = showControlCharacters(diff).replace(/\n$/, "") || noLines;
    this.pager = new Pager((width) => diffRows(text, width, { path }), countLines(text));
  }

  private async switchScope(): Promise<void> {
    const scope = this.scope === "task" ? "session" : "task";
    this.show(await changedFiles(this.shell, scope));
    this.scope = scope;
  }

  private async reload(): Promise<void> {
    const files = await changedFiles(this.shell, this.scope);
    this.show(files, this.list.index);
  }

  private async takeBack(): Promise<void> {
    const { path, isUndone } = this.list.selected?.file ?? {};
    if (path === undefined || isUndone) return;
    const dispatcher = await this.shell.opened;
    const words = ["undo", ...scopeWords(this.shell, this.scope), `--path=${path}`, "-f"];
    // Even an undo that fails may have restored some files.
    const { data } = await dispatcher.query(words).finally(() => this.reload());
    const { restored, skipped } = data as { restored: string[]; skipped: string[] };
    if (skipped.length > 0) throw new CadetError(`${path} stays, since it may be the last copy of something.`);
    const subject = `${oneLine(someOf(restored))} ${restored.length > 1 ? "are" : "is"}`;
    const done =
      restored.length > 0
        ? `${subject} taken back. /redo brings the change back.`
        : `${oneLine(path)} was already taken back.`;
    this.message = span(done, "success");
    note(this.shell, "success", done);
  }

  /** One thing at a time, with its failure shown on this screen. */
  private async perform(work: () => Promise<void>): Promise<void> {
    if (this.isBusy) return;
    this.isBusy = true;
    await work().catch((error) => {
      this.message = span(showControlCharacters(describeError(error)), "error");
    });
    this.isBusy = false;
    this.shell.screen.redraw();
  }

  private fileLine({ path, added, removed, isUndone }: ChangedFile, isSelected: boolean, width: number): Span[] {
    const size = isUndone ? [muted("undone")] : counts([{ added, removed }]);
    const name = shortPath(oneLine(path), width - widthOf(size) - 4);
    return spread(isSelected ? [bold(`› ${name}`, "accent")] : [span(`  ${name}`)], size, width);
  }

  private diffPane(width: number, height: number): Row[] {
    const file = this.list.selected?.file;
    const message = this.message ? [...wrap([this.message], width).slice(0, 6), blank] : [];
    const nothing = this.scope === "task" ? "The last task changed no file." : "This session leaves no file changed.";
    if (!file) return [...message, row(muted(nothing))];
    const { rows, below } = this.pager.window(width, height - 2 - message.length);
    const state = file.isUndone ? span("  undone", "warning") : muted(`  ${file.kind}`);
    const place = [below > 0 && plural(below, "more line"), `file ${this.list.index + 1} of ${this.list.items.length}`];
    const name = bold(shortPath(oneLine(file.path), Math.floor(width * 0.55)));
    const heading = spread([name, ...counts([file]), state], [muted(place.filter(Boolean).join(" · "))], width);
    return [row(...heading), blank, ...message, ...rows];
  }

  /** So many rows of the list of files, around the selected one. */
  private fileLines(width: number, height: number): Span[][] {
    const { items, index } = this.list;
    const first = clamp(index - Math.floor(height / 2), 0, items.length - height);
    return items
      .slice(first, first + height)
      .map(({ file }, offset) => this.fileLine(file, first + offset === index, width));
  }

  private view(width: number, height: number): Row[] {
    const hasList = this.list.items.length > 1;
    const filled = (rows: Row[]) => Array.from({ length: height }, (_, line) => rows[line] ?? blank);
    if (!hasList || width < sidebarFrom) {
      const files = hasList ? this.fileLines(width, Math.floor(height / 5)).map((spans) => row(...spans)) : [];
      const top = files.length > 0 ? [...files, row(span("─".repeat(width), "faint"))] : [];
      return filled([...top, ...this.diffPane(width, height - top.length)]);
    }
    const sidebar = Math.min(40, Math.floor(width / 4));
    const files = this.fileLines(sidebar, height);
    return filled(this.diffPane(width - sidebar - 3, height)).map((content, line) => ({
      ...content,
      gutter: [...pad(files[line] ?? [], sidebar), span(" │ ", "faint"), ...(content.gutter ?? [])],
    }));
  }

  private title(): string {
    const files = this.list.items.map(({ file }) => file);
    const remaining = files.filter(({ isUndone }) => !isUndone);
    const undone = remaining.length < files.length ? ` · ${files.length - remaining.length} undone` : "";
    const size = counts(files)
      .map(({ text }) => text)
      .join("");
    return `${this.scope === "task" ? "Last task" : "This session"} · ${plural(files.length, "file")} ${size}${undone}`;
  }

  dialog(close: (done: true) => void): Dialog {
    const dialog: Dialog = {
      title: this.title(),
      fullScreen: true,
      scroll: (rows) => this.pager.scroll(rows),
      key: (chord) => {
        const move = fileMoves[chord];
        this.message = undefined;
        if (move) this.moveToFile(move);
        else if (chord === "u") void this.perform(() => this.takeBack());
        else if (chord === "s") void this.perform(() => this.switchScope());
        else if (chord === "q") close(true);
        else this.pager.key(lineMoves[chord] ?? chord);
      },
      view: (width, height) => {
        dialog.title = this.title();
        const other = this.scope === "task" ? "whole session" : "last task";
        return {
          rows: this.view(width, height),
          hints: ["←→ file", "↑↓ scroll", "u undo file", `s ${other}`, "esc close"],
        };
      },
    };
    return dialog;
  }
}

export async function openReview(shell: Shell, wanted: ReviewScope): Promise<void> {
  const asked = await changedFiles(shell, wanted);
  // After a question that changed nothing, the work before it is what there is to review.
  const scope = asked.length > 0 ? wanted : "session";
  const files = scope === wanted ? asked : await changedFiles(shell, scope);
  if (files.length === 0) return note(shell, "info", "This session has changed no file.");
  const review = new Review(shell, scope, files);
  await shell.dialogs.open<true>((close) => review.dialog(close));
}
