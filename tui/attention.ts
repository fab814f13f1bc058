// Tells a user who is in another window how things stand: by the window's title, and by a notification or the bell.

import type { Screen } from "./screen/screen.ts";
import { oneLine } from "./text/rows.ts";

/** In a terminal that does not report focus, someone who has pressed no key for this long may have left. */
const awayAfterMs = 10_000;

export class Attention {
  private focused?: boolean;
  private lastKeyAt = performance.now();
  private title = "";

  constructor(
    private readonly screen: Screen,
    private readonly notifies: () => boolean,
  ) {
    screen.renderer.on("focus", () => this.noteFocus(true));
    screen.renderer.on("blur", () => this.noteFocus(false));
  }

  private noteFocus(focused: boolean): void {
    this.focused = focused;
  }

  noteKey(): void {
    this.lastKeyAt = performance.now();
  }

  showTitle(title: string): void {
    if (title === this.title) return;
    try {
      this.screen.renderer.setTerminalTitle(oneLine(title));
      this.title = title;
    } catch {
      // The terminal is not set up yet, or is behind with its output. The next frame tries again.
    }
  }

  /** Does nothing while the user is watching. */
  call(message: string): void {
    const isAway = this.focused === undefined ? performance.now() - this.lastKeyAt > awayAfterMs : !this.focused;
    if (!isAway || !this.notifies()) return;
    // tmux drops a notification unless it was told to pass it on, and marks the window that rings.
    const notified =
      !process.env.TMUX && !this.screen.isLent && this.screen.renderer.triggerNotification(oneLine(message), "cadet");
    if (!notified) process.stdout.write("\x07");
  }
}
