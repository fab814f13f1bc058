import type { KeyEvent } from "@opentui/core";
import { describeError, exitCodes } from "../lib/support/errors.ts";
import { settleWelcome } from "./frame.ts";
import { copySelection } from "./mouse.ts";
import { interrupt, sendDraft, toggleApproval, toggleMode } from "./requests.ts";
import { chordOf, type InputListener } from "./screen/input.ts";
import { currentHint, note, type Shell, showHint } from "./state.ts";

const exitHint = "Press Ctrl+C again to exit";

/** Leaves the innermost thing. */
function backOut(shell: Shell): void {
  const { composer, conversation } = shell;
  if (composer.completion.isOpen) composer.completion.close();
  else if (conversation.selectMode) conversation.selectMode = false;
  else if (conversation.selection) conversation.selection = undefined;
  else if (conversation.hasFocus) conversation.unfocus();
  else if (shell.running) interrupt(shell);
  else composer.clear();
}

function controlC(shell: Shell): void {
  const { conversation, dialogs, running } = shell;
  const isStuck = running?.abort.signal.aborted && currentHint(shell) === exitHint;
  if (isStuck || running?.request.isSetup) shell.quit(exitCodes.stopped);
  else if (running?.abort.signal.aborted) showHint(shell, exitHint);
  else if (running || dialogs.current) {
    interrupt(shell);
    dialogs.current?.cancel();
  } else if (conversation.selection) {
    copySelection(shell);
    conversation.selection = undefined;
  } else if (currentHint(shell) === exitHint) shell.quit(exitCodes.done);
  else {
    shell.composer.clear();
    showHint(shell, exitHint);
  }
}

function enter(shell: Shell): void {
  const { composer } = shell;
  const { isOpen, token, list } = composer.completion;
  // The list may still be that of the letters before, so a name typed in full counts wherever it is.
  const isWhole =
    list.index === 0 ? list.items.some(({ value }) => value === token?.query) : list.selected?.value === token?.query;
  if (isOpen && !isWhole) composer.complete();
  if (!isOpen || isWhole || token?.kind === "command") sendDraft(shell);
}

function page({ conversation }: Shell, direction: 1 | -1): void {
  const { viewport } = conversation.shown;
  viewport.scroll(direction * Math.max(1, viewport.height - 2));
}

/** Opens one of the shell's own dialogs, which load when first needed. */
export function openMenu(shell: Shell, open: (menus: typeof import("./menus/palette.ts")) => Promise<void>): void {
  import("./menus/palette.ts").then(open).catch((error) => note(shell, "error", describeError(error)));
}

/** These work in a dialog too. */
const everywhere: Record<string, (shell: Shell) => void> = {
  "ctrl+c": controlC,
  "ctrl+q": (shell) => shell.quit(exitCodes.done),
  "ctrl+z": () => process.platform !== "win32" && process.emit("SIGTSTP", "SIGTSTP"),
  f2: interrupt,
};

const atComposer: Record<string, (shell: Shell) => void> = {
  return: enter,
  escape: backOut,
  tab: ({ composer, conversation }) => (composer.completion.isOpen ? composer.complete() : conversation.stepFocus(1)),
  "shift+tab": (shell) => (shell.conversation.hasFocus ? shell.conversation.stepFocus(-1) : toggleApproval(shell)),
  "ctrl+t": toggleMode,
  "ctrl+l": ({ conversation }) => conversation.clear(),
  "ctrl+p": (shell) => openMenu(shell, (menus) => menus.openPalette(shell)),
  f1: (shell) => openMenu(shell, (menus) => menus.openHelp(shell)),
  f3: (shell) => openMenu(shell, (menus) => menus.openHistory(shell)),
  f4: ({ conversation }) => {
    conversation.selectMode = !conversation.selectMode;
  },
  pageup: (shell) => page(shell, -1),
  pagedown: (shell) => page(shell, 1),
  "ctrl+home": ({ conversation }) => conversation.shown.viewport.jump(0),
  "ctrl+end": ({ conversation }) => conversation.shown.viewport.follow(),
};

function pressed(shell: Shell, key: KeyEvent): void {
  const { composer, conversation } = shell;
  const chord = chordOf(key);
  const opened = shell.dialogs.current;
  const action = everywhere[chord] ?? (opened ? undefined : atComposer[chord]);
  const scrolls = (chord === "up" || chord === "down") && conversation.hasFocus && !composer.completion.isOpen;
  if (chord !== "ctrl+c" && currentHint(shell) === exitHint) shell.hint = undefined;
  if (action) action(shell);
  else if (opened && chord === "escape") opened.cancel();
  else if (opened) opened.dialog.key(chord, key);
  else if (scrolls) conversation.shown.viewport.scroll(chord === "up" ? -1 : 1);
  else composer.key(key);
}

function pasted({ dialogs, composer }: Shell, text: string): void {
  if (dialogs.current) dialogs.current.dialog.paste?.(text);
  else composer.paste(text);
}

export function keyboard(shell: Shell): InputListener {
  function handle(act: () => void): void {
    if (shell.closing) return;
    settleWelcome(shell);
    try {
      act();
    } catch (error) {
      note(shell, "error", describeError(error));
    }
    shell.screen.redraw();
  }
  return { key: (key) => handle(() => pressed(shell, key)), paste: (text) => handle(() => pasted(shell, text)) };
}
