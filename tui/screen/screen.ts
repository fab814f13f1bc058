// tui/screen owns the terminal: OpenTUI's renderer, colours and input.

import { type CliRenderer, type MouseEvent, type OptimizedBuffer, Renderable, RGBA } from "@opentui/core";
import type { Theme } from "../../lib/settings/themes.ts";
import { colorsFor, noColors, reportedBackground } from "./colors.ts";
import { Painter } from "./painter.ts";

/** The only node of OpenTUI's tree. Each frame draws just the visible rows, so its cost follows the window's size. */
class Canvas extends Renderable {
  draw: (buffer: OptimizedBuffer) => void = () => {};

  protected override renderSelf(buffer: OptimizedBuffer): void {
    this.draw(buffer);
  }
}

export class Screen {
  private readonly canvas: Canvas;
  private colors = noColors;
  private colorsKey = "";
  private background?: string;
  /** Another program has the terminal, so the signals that its keys raise are not for the shell. */
  isLent = false;
  private wake?: { at: number; timer: Timer };

  constructor(
    readonly renderer: CliRenderer,
    readonly unicode: boolean,
  ) {
    this.canvas = new Canvas(renderer, { width: "100%", height: "100%" });
    renderer.root.add(this.canvas);
    renderer.subscribeOsc((sequence) => {
      this.background = reportedBackground(sequence) ?? this.background;
      this.redraw();
    });
    renderer.on("resize", () => this.redraw());
    renderer.on("destroy", () => clearTimeout(this.wake?.timer));
  }

  /** `theme` gives `undefined` for no colour. */
  show(theme: () => Theme | undefined, draw: (painter: Painter, width: number, height: number) => void): void {
    this.canvas.draw = (buffer) => {
      const { width, height } = this.renderer;
      this.adopt(theme());
      const painter = new Painter(buffer, this.colors, this.unicode);
      painter.clear({ x: 0, y: 0, width, height });
      draw(painter, width, height);
      const { x, y } = painter.cursor ?? { x: 0, y: 0 };
      this.renderer.setCursorPosition(x + 1, y + 1, painter.cursor !== undefined);
    };
    this.redraw();
  }

  private adopt(theme: Theme | undefined): void {
    const trueColor = this.renderer.capabilities?.rgb === true;
    const key = JSON.stringify([theme, this.background, trueColor]);
    if (key === this.colorsKey) return;
    this.colorsKey = key;
    this.colors = theme ? colorsFor(theme, this.background, trueColor) : noColors;
    // OpenTUI always colours the cursor, and its white would vanish on a light terminal.
    this.renderer.setCursorColor(this.colors.tones.accent ?? RGBA.fromHex("#808080"));
  }

  onMouse(listener: (event: MouseEvent) => void): void {
    this.canvas.onMouse = listener;
  }

  async lendTerminal<T>(use: () => Promise<T>): Promise<T> {
    this.isLent = true;
    await this.renderer.suspend();
    try {
      return await use();
    } finally {
      if (!this.renderer.isDestroyed) await this.renderer.resume();
      this.isLent = false;
      this.redraw();
    }
  }

  redraw(): void {
    if (!this.renderer.isDestroyed) this.canvas.requestRender();
  }

  /** Whatever moves asks for its next frame as it is drawn, so a still screen has no timer. */
  redrawIn(ms: number): void {
    const at = performance.now() + ms;
    if (this.renderer.isDestroyed || (this.wake && this.wake.at <= at)) return;
    clearTimeout(this.wake?.timer);
    const timer = setTimeout(() => {
      this.wake = undefined;
      this.redraw();
    }, ms);
    this.wake = { at, timer };
  }
}
