import type { MouseEvent } from "@opentui/core";
import { planLabel } from "./bars.ts";
import { note, reportingFailure, type Shell, showHint } from "./state.ts";
import { clamp } from "./text/rows.ts";
import { type Point, selectedText } from "./transcript/selection.ts";

const wheelRows = 3;
const edgeTickMs = 60;

export function copySelection(shell: Shell): void {
  const { selection, shown } = shell.conversation;
  const text = selection && selectedText(selection, shown.transcript);
  if (!text) return;
  reportingFailure(
    shell,
    import("./clipboard.ts").then(async ({ copy }) => showHint(shell, await copy(shell, text))),
  );
}

async function openUsagePage(shell: Shell): Promise<void> {
  note(shell, "info", `Your plan's usage is at ${await (await shell.opened).openUsagePage()}`);
}

/** Clicks, the wheel, the scrollbar and selection. */
export function mouseHandler(shell: Shell): (event: MouseEvent) => void {
  const { conversation, screen } = shell;
  let press: { anchor?: Point; x: number; y: number; onScrollbar: boolean; dragged: boolean } | undefined;
  let edgeTimer: Timer | undefined;

  function pointAt(x: number, y: number): Point | undefined {
    const area = shell.transcriptArea;
    const rows = conversation.shown.viewport.visible();
    const line = rows[clamp(y - area.y, 0, rows.length - 1)];
    const column = y < area.y ? 0 : y - area.y >= rows.length ? area.width : x - area.x;
    return line && { entry: line.entry, row: line.row, column };
  }

  /** Follows the pointer. Held at an edge it keeps scrolling, faster the further past the edge it is. */
  function track(scrolls: boolean): void {
    clearTimeout(edgeTimer);
    if (!press) return;
    const { y, height } = shell.transcriptArea;
    const { viewport } = conversation.shown;
    if (press.onScrollbar) viewport.jump((press.y - y) / Math.max(1, height - 1));
    else if (press.anchor) {
      const past = press.y <= y ? press.y - y - 1 : Math.max(0, press.y - (y + height - 2));
      const fastest = Math.ceil(height / 3);
      if (scrolls) viewport.scroll(clamp(past * Math.abs(past), -fastest, fastest));
      conversation.selection = { anchor: press.anchor, pointer: pointAt(press.x, press.y) ?? press.anchor };
      if (past !== 0) edgeTimer = setTimeout(track, edgeTickMs, true).unref();
    }
    screen.redraw();
  }

  /** A click on a step's header opens or closes that step, and nothing else on the screen moves. */
  function click({ entry, row }: Point): void {
    const { transcript, viewport } = conversation.shown;
    const isHeader = row === (transcript.slots[entry]?.gap ? 1 : 0);
    if (isHeader && !conversation.selectMode) viewport.anchored(() => transcript.toggle(entry));
  }

  return ({ type, button, x, y, scroll }) => {
    const area = shell.transcriptArea;
    const dialog = shell.dialogs.current?.dialog;
    const wheel = wheelRows * (scroll?.direction === "up" ? -1 : scroll?.direction === "down" ? 1 : 0);
    const isOverTranscript = !dialog || (dialog.docked && y < area.y + area.height);
    if (type === "up") {
      if (press?.dragged && !press.onScrollbar) copySelection(shell);
      else if (press?.anchor && press.anchor.column < area.width) click(press.anchor);
      press = undefined;
    } else if (type === "scroll" && !isOverTranscript) dialog?.scroll?.(wheel);
    else if (!isOverTranscript) return;
    else if (type === "scroll") conversation.shown.viewport.scroll(wheel);
    else if (type === "down" && button === 0) {
      conversation.selection = undefined;
      const isInside = y >= area.y && y < area.y + area.height;
      const onScrollbar = x >= area.x + area.width;
      const anchor = onScrollbar ? undefined : pointAt(x, y);
      press = isInside ? { anchor, x, y, onScrollbar, dragged: false } : undefined;
      if (onScrollbar) track(false);
      const { width, height } = screen.renderer;
      if (shell.facts.onPlan && y === height - 1 && x >= width - planLabel.length - 2) void openUsagePage(shell);
    } else if (type === "drag" && press) {
      Object.assign(press, { x, y, dragged: true });
      track(false);
    } else return;
    screen.redraw();
  };
}
