import { type CliRenderer, type KeyEvent, TextareaRenderable } from "@opentui/core";
import { type Area, ownText, type Painter } from "../screen/painter.ts";
import { head, type Span, span } from "../text/rows.ts";

/** Editable text. OpenTUI's textarea does the editing; it is in no tree, and is drawn wherever it is wanted. */
export class Editor {
  private readonly area: TextareaRenderable;

  constructor(renderer: CliRenderer) {
    this.area = new TextareaRenderable(renderer, {
      textColor: ownText,
      wrapMode: "word",
      scrollMargin: 0,
      keyBindings: [
        { name: "_", ctrl: true, action: "undo" },
        { name: "home", action: "line-home" },
        { name: "end", action: "line-end" },
      ],
    });
  }

  get text(): string {
    return this.area.plainText;
  }

  /** The caret, as an index into `text`. */
  get caret(): number {
    return this.area.editBuffer.cellOffsetToStringIndex(this.area.cursorOffset);
  }

  set caret(index: number) {
    this.area.cursorOffset = this.area.editBuffer.stringIndexToCellOffset(index);
  }

  /** Replaces the text. It can be undone. */
  set(text: string, caret = text.length): void {
    this.area.replaceText(text);
    this.caret = caret;
  }

  /** Empties the text and its undo history. */
  reset(): void {
    this.area.setText("");
  }

  insert(text: string): void {
    this.area.insertText(text);
  }

  key(key: KeyEvent): void {
    this.area.handleKeyPress(key);
  }

  /** Whether the caret is on the first (-1) or the last (1) of the wrapped rows. */
  atEdge(direction: 1 | -1): boolean {
    const view = this.area.editorView;
    const row = view.getViewport().offsetY + view.getVisualCursor().visualRow;
    return row === (direction < 0 ? 0 : view.getTotalVirtualLineCount() - 1);
  }

  rowsAt(width: number): number {
    const view = this.area.editorView;
    view.setViewportSize(Math.max(1, width), Math.max(1, view.getViewport().height));
    return Math.max(1, view.getTotalVirtualLineCount());
  }

  /** Draws the wrapped text, and gives the caret's cell. */
  draw(painter: Painter, { x, y, width, height }: Area): { x: number; y: number } {
    const view = this.area.editorView;
    view.setViewportSize(Math.max(1, width), height);
    // The view scrolled while it was shorter than its text. Now that it has grown, it may have room for the rows above.
    const lastPage = Math.max(0, view.getTotalVirtualLineCount() - height);
    if (view.getViewport().offsetY > lastPage) view.setViewport(0, lastPage, Math.max(1, width), height, false);
    painter.buffer.drawEditorView(view, x, y);
    const { visualRow, visualCol } = view.getVisualCursor();
    return { x: x + visualCol, y: y + visualRow };
  }

  /** The text as one line that slides to keep the caret in view. */
  line(width: number, masked = false): { spans: Span[]; column: number } {
    const shown = (text: string) => (masked ? "•".repeat([...text].length) : text);
    const column = Bun.stringWidth(shown(this.text.slice(0, this.caret)));
    const hidden = Math.max(0, column - width + 1);
    return { spans: [span(head(Bun.sliceAnsi(shown(this.text), hidden), width))], column: column - hidden };
  }

  destroy(): void {
    this.area.destroy();
  }
}
