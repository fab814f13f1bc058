import type { KeyEvent } from "@opentui/core";
import { describeError, exitCodes } from "../lib/support/errors.ts";
import { settleWelcome } from "./frame.ts";
import { copySelection } from "./mouse.ts";
import { enqueue, interrupt, takeBack, toggleMode } from "./requests.ts";
import { chordOf, type InputListener } from "./screen/input.ts";
import { sendDraft } from "./send.ts";
import { currentHint, note, reportingFailure, type Shell, showHint } from "./state.ts";

const exitHint = "Press Ctrl+C again to exit";
const rewindHint = "Press Esc again to rewind";

/** Leaves the innermost thing. */
function backOut(shell: Shell): void {
  const { composer, conversation } = shell;
  if (composer.completion.isOpen) composer.completion.close();
  else if (conversation.selectMode) conversation.selectMode = false;
  else if (conversation.selection) conversation.selection = undefined;
  else if (conversation.hasFocus) conversation.unfocus();
  else if (shell.running) interrupt(shell);
  else if (composer.text) composer.clear();
  else if (currentHint(shell) === rewindHint) {
    shell.hint = undefined;
    enqueue(shell, shell.requestFor("/rewind"));
  } else if (shell.dispatcher?.status().session) showHint(shell, rewindHint);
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
  if (composer.continueLine()) return;
  const { isOpen, isFileMeant, token, list } = composer.completion;
  // The list may still be that of the letters before, so a name typed in full counts wherever it is.
  const isWhole =
    list.index === 0 ? list.items.some(({ value }) => value === token?.query) : list.selected?.value === token?.query;
  const isCommand = token?.kind === "command";
  const completes = isOpen && !isWhole && (isCommand || isFileMeant);
  if (completes) composer.complete();
  if (!completes || isCommand) sendDraft(shell);
}

function page({ conversation }: Shell, direction: 1 | -1): void {
  const { viewport } = conversation.shown;
  viewport.scroll(direction * Math.max(1, viewport.height - 2));
}

type KeyAction = (shell: Shell) => void;

/** An action whose code loads when it is first needed. */
function lazily<Module>(load: () => Promise<Module>, act: (module: Module, shell: Shell) => unknown): KeyAction {
  return (shell) =>
    reportingFailure(
      shell,
      load().then((module) => act(module, shell)),
    );
}

const palette = () => import("./menus/palette.ts");
const openHistory = lazily(palette, (menus, shell) => menus.openHistory(shell));

/** These work in a dialog too. */
const everywhere: Record<string, KeyAction> = {
  "ctrl+c": controlC,
  "ctrl+q": (shell) => shell.quit(exitCodes.done),
  "ctrl+z": () => process.platform !== "win32" && process.emit("SIGTSTP", "SIGTSTP"),
  f2: interrupt,
};

/** These finish a draft, also while a question waits above it. */
const onDraft: Record<string, KeyAction> = {
  return: enter,
  "alt+return": (shell) => (shell.running ? sendDraft(shell, { afterTask: true }) : shell.composer.insert("\n")),
  tab: ({ composer, conversation }) => (composer.completion.isOpen ? composer.complete() : conversation.stepFocus(1)),
  escape: backOut,
  pageup: (shell) => page(shell, -1),
  pagedown: (shell) => page(shell, 1),
};

const atComposer: Record<string, KeyAction> = {
  ...onDraft,
  "shift+tab": ({ conversation, dispatcher }) =>
    conversation.hasFocus ? conversation.stepFocus(-1) : dispatcher?.toggleAutoApprove(),
  "ctrl+t": toggleMode,
  "ctrl+l": ({ conversation }) => conversation.clear(),
  "ctrl+o": (shell) => shell.composer.openPaste() || showHint(shell, "The draft holds no pasted text to open"),
  "ctrl+g": lazily(
    () => import("./composer/external-editor.ts"),
    ({ editDraft }, shell) => editDraft(shell),
  ),
  "ctrl+f": lazily(
    () => import("./menus/find.ts"),
    ({ openFind }, shell) => openFind(shell),
  ),
  "ctrl+p": lazily(palette, (menus, shell) => menus.openPalette(shell)),
  "ctrl+r": openHistory,
  f1: lazily(palette, (menus, shell) => menus.openHelp(shell)),
  f3: openHistory,
  f4: ({ conversation }) => {
    conversation.selectMode = !conversation.selectMode;
  },
  "ctrl+home": ({ conversation }) => conversation.shown.viewport.jump(0),
  "ctrl+end": ({ conversation }) => conversation.shown.viewport.follow(),
};

function edit(shell: Shell, chord: string, key: KeyEvent): void {
  const { composer, conversation } = shell;
  const scrolls = (chord === "up" || chord === "down") && conversation.hasFocus && !composer.completion.isOpen;
  if (scrolls) conversation.shown.viewport.scroll(chord === "up" ? -1 : 1);
  else if (!(chord === "up" && composer.text === "" && takeBack(shell))) composer.key(key);
}

function pressed(shell: Shell, chord: string, key: KeyEvent): void {
  const leavesOffer = shell.dialogs.current?.dialog.isOffer && /^(ctrl\+[a-z]|f\d)$/.test(chord) && chord in atComposer;
  if (leavesOffer) shell.dialogs.current?.cancel();
  const opened = shell.dialogs.current;
  const confirming = { "ctrl+c": exitHint, escape: rewindHint }[chord];
  if ([exitHint, rewindHint].some((hint) => hint !== confirming && hint === currentHint(shell))) shell.hint = undefined;
  const action = everywhere[chord] ?? (opened ? undefined : atComposer[chord]);
  if (action) action(shell);
  else if (!opened) edit(shell, chord, key);
  else if (opened.dialog.leavesToDraft?.(chord, key)) (onDraft[chord] ?? (() => shell.composer.key(key)))(shell);
  else if (chord === "escape") opened.cancel();
  else opened.dialog.key(chord, key);
}

function pasted({ dialogs, composer }: Shell, text: string): void {
  const paste = dialogs.current ? dialogs.current.dialog.paste : composer.paste.bind(composer);
  paste?.(text);
}

export function keyboard(shell: Shell): InputListener {
  function handle(act: () => void): void {
    if (shell.closing) return;
    settleWelcome(shell);
    shell.attention.noteKey();
    try {
      act();
    } catch (error) {
      note(shell, "error", describeError(error));
    }
    shell.screen.redraw();
  }
  return {
    key(key) {
      const chord = chordOf(key);
      // Two quick presses of Esc arrive as one key, which is also how Alt+Esc is sent.
      for (const each of chord === "alt+escape" ? ["escape", "escape"] : [chord])
        handle(() => pressed(shell, each, key));
    },
    paste: (text) => handle(() => pasted(shell, text)),
  };
}
