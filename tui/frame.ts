import { formatCount } from "../lib/support/text.ts";
import { footer, spinnerMs, statusRow, topLine, whereabouts, windowTitle } from "./bars.ts";
import { parseDraft } from "./composer/draft.ts";
import { drawDialog, placeDialog } from "./dialogs/draw.ts";
import type { Area, Painter } from "./screen/painter.ts";
import { currentHint, type Shell } from "./state.ts";
import { blank, bold, clamp, muted, oneLine, type Row, row, span, spread } from "./text/rows.ts";
import { selectedPart } from "./transcript/selection.ts";
import { todoRows } from "./transcript/todos.ts";
import { welcomeMs, wordmarkRows } from "./transcript/welcome.ts";

const margin = 1;
const completionRows = 6;
const queueRows = 3;
const checklistRows = 7;
const animationMs = 33;
/** Prose in longer lines than this is hard to read. */
const widestText = 140;

/** Ends the opening animation, as time or any key does. */
export function settleWelcome(shell: Shell): void {
  if (!shell.welcome) return;
  shell.welcome.entry.progress = 1;
  shell.welcome.transcript.changed(0);
  shell.welcome = undefined;
}

function animateWelcome(shell: Shell): void {
  const { welcome, screen } = shell;
  if (!welcome) return;
  welcome.entry.progress = (performance.now() - welcome.startedAt) / welcomeMs;
  welcome.transcript.changed(0);
  if (welcome.entry.progress >= 1) settleWelcome(shell);
  else screen.redrawIn(animationMs);
}

function drawTranscript(shell: Shell, painter: Painter, area: Area): void {
  const { shown, selection } = shell.conversation;
  const { viewport, transcript } = shown;
  viewport.height = area.height;
  transcript.resize(Math.min(area.width, widestText));
  const visible = viewport.visible();
  // The lower half of the name reads as damage, so it is left out once its top has scrolled away.
  const isBannerCut = visible[0]?.entry === 0 && visible[0].row > 1 && transcript.entry(0)?.kind === "welcome";
  painter.rows(
    visible.map(({ entry, row, content }) => (isBannerCut && entry === 0 && row < wordmarkRows ? blank : content)),
    area,
  );
  for (const [index, line] of visible.entries()) {
    const part = selection && selectedPart(selection, line, line.content);
    if (part) painter.spans([span(part.text)], area.x + part.column, area.y + index, area.width, "selected");
  }
  const thumb = viewport.thumb();
  const bar = Array<Row>(thumb?.size ?? 0).fill(row(span("┃", viewport.top ? "muted" : "faint")));
  painter.rows(bar, { x: area.x + area.width + margin, y: area.y + (thumb?.start ?? 0), width: 1, height: bar.length });
}

/** What waits: first for the model's next step, then for the end of the task. */
function waitingRows({ queue, running, composer, dialogs }: Shell, width: number): Row[] {
  const waiting = [
    ...(running?.inbox ?? []).map(({ label }) => ({ label, when: "next step" })),
    ...queue.map(({ label }) => ({ label, when: "queued" })),
  ];
  const shown = waiting.slice(-queueRows);
  return shown.map(({ label, when }, index) => {
    const tags = [
      index === 0 && waiting.length > queueRows && `+${waiting.length - queueRows} earlier`,
      when,
      index === shown.length - 1 && composer.text === "" && !dialogs.current && "↑ edit",
    ];
    return row(...spread([muted(`↳ ${oneLine(label)}`)], [muted(tags.filter(Boolean).join(" · "))], width));
  });
}

function placeholderOf({ dialogs, running }: Shell): string {
  if (dialogs.current) return "";
  if (!running) return "Ask, or describe a task";
  return running.activity.isCommand ? "Type to queue a message" : "Type to steer · alt+enter waits for the end";
}

function drawDraft(shell: Shell, painter: Painter, area: Area): void {
  const { editor, completion } = shell.composer;
  const isShellLine = parseDraft(editor.text).kind === "shell" && !shell.dialogs.current?.dialog.answerInWords;
  painter.spans(
    [isShellLine ? bold("$", "warning") : bold("›", shell.running ? "muted" : "accent")],
    margin,
    area.y,
    1,
  );
  const caret = editor.draw(painter, area);
  painter.cursor = caret;
  const { rest = "", matches = 0 } = completion.prediction ?? {};
  const predicted = rest + (matches > 1 ? `  ${formatCount(matches)} matches` : "");
  const usual = editor.text ? predicted : placeholderOf(shell);
  const ghost = isShellLine && editor.text === "!" ? "a shell command; the model sees its output" : usual;
  painter.spans([muted(ghost)], caret.x, caret.y, area.x + area.width - caret.x);
}

/** Draws the pinned part from the bottom up, and gives its top row. */
function drawComposer(shell: Shell, painter: Painter, width: number, height: number): number {
  const inner = width - 2 * margin;
  let y = height;
  const stack = (rows: Row[]) => {
    y -= rows.length;
    painter.rows(rows, { x: margin, y, width: inner, height: rows.length });
  };
  const rule = row(span("─".repeat(inner), "faint"));
  const draftRows = clamp(shell.composer.editor.rowsAt(inner - 3), 1, Math.floor(height / 3));
  stack([rule, row(span("  "), ...footer(shell, inner - 3))]);
  y -= draftRows;
  drawDraft(shell, painter, { x: margin + 2, y, width: inner - 3, height: draftRows });
  stack([rule]);
  stack(shell.composer.completion.list.rows(inner, Math.min(completionRows, y - 3)));
  const waiting = waitingRows(shell, inner - 1);
  stack(waiting.length > 0 && height > 24 ? [blank, ...waiting] : waiting);
  if (shell.dialogs.current?.dialog.docked) return y;
  const { todos } = shell.conversation.main.feed;
  const mostTodoRows = shell.running ? Math.min(checklistRows, Math.floor(height / 4)) : 1;
  if (todos.length > 0) stack(todoRows(todos, inner, mostTodoRows));
  stack([row(...statusRow(shell, inner))]);
  return y;
}

export function drawFrame(shell: Shell, painter: Painter, width: number, height: number): void {
  if (width < 20 || height < 8) {
    painter.spans([muted("Enlarge the window")], 0, 0, width);
    return;
  }
  const dialog = shell.dialogs.current?.dialog;
  shell.attention.showTitle(windowTitle(shell));
  if (dialog?.fullScreen) {
    drawDialog(painter, placeDialog(dialog, width, height));
    return;
  }
  painter.veiled = dialog !== undefined && !dialog.docked && !dialog.previews;
  // In a small window a question needs the composer's rows, unless a draft is there.
  const coversComposer = dialog?.docked && (!dialog.leavesToDraft || (height < 20 && shell.composer.text === ""));
  const composerTop = coversComposer ? height : drawComposer(shell, painter, width, height);
  const placed = dialog && placeDialog(dialog, width, dialog.docked ? Math.max(5, composerTop) : height);
  const bottom = dialog?.docked && placed ? placed.y : composerTop;
  animateWelcome(shell);
  shell.transcriptArea = {
    x: margin,
    y: 2,
    width: width - 3 * margin,
    height: Math.max(0, bottom - (height > 24 ? 3 : 2)),
  };
  drawTranscript(shell, painter, shell.transcriptArea);
  painter.spans(topLine(shell, width - 2 * margin - 3), margin + 2, 0, width);
  const place = whereabouts(shell);
  if (place) painter.spans(spread([], [span(place, "accent")], width - margin - 1), 0, 1, width);
  if (placed) drawDialog(painter, placed);
  else if (shell.running || currentHint(shell)) shell.screen.redrawIn(spinnerMs);
}
