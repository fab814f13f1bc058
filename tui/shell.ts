import type { CadetEvent } from "../lib/events.ts";
import type { Front, Runtime } from "../lib/runtime/context.ts";
import { defaultSettings } from "../lib/settings/schema.ts";
import { accentedTheme } from "../lib/settings/themes.ts";
import { exitCodes } from "../lib/support/errors.ts";
import { within } from "../lib/support/time.ts";
import { advised } from "./advice.ts";
import { refreshBranch } from "./branch.ts";
import { Composer } from "./composer/composer.ts";
import { Conversation } from "./conversation.ts";
import { dialogAsker } from "./dialogs/asker.ts";
import { Dialogs } from "./dialogs/dialog.ts";
import { drawFrame, settleWelcome } from "./frame.ts";
import { keyboard, openMenu } from "./keyboard.ts";
import { mouseHandler } from "./mouse.ts";
import { interrupt, runNext } from "./requests.ts";
import { listenForInput } from "./screen/input.ts";
import type { Screen } from "./screen/screen.ts";
import type { Dispatcher, Shell } from "./state.ts";
import type { Welcome } from "./transcript/entries.ts";

export interface ShellOptions {
  dispatcher: Dispatcher;
  /** cadet's own folder. */
  home: string;
  color: boolean;
}

/** How long an interrupted run gets to save its resume point when the shell closes. */
const stopWithinMs = 5000;
/** However fast events come, they are drawn no more often than this. */
const streamFrameMs = 25;

function receive(shell: Shell, event: CadetEvent): void {
  const { facts, conversation } = shell;
  const isMain = event.worker === undefined;
  if (event.type === "background") facts[event.kind] = event.count;
  else if (event.type === "session") {
    facts.contextShare = undefined;
    // A session resumed at launch goes under the banner and the launch's warnings.
    if (shell.runtime) conversation.clear();
  } else if (event.type === "notice" && event.level !== "debug") {
    if (event.level === "warning" && shell.running?.activity.isCommand) shell.dialogs.warning = event.text;
    shell.onLateNotice?.(event.text);
  } else if (event.type === "request_end" && isMain) {
    facts.contextShare = (event.usage.inputTokens + event.usage.outputTokens) / event.window;
    facts.onPlan = event.plan;
  } else if (event.type === "shell_request") {
    if (event.action === "clear") conversation.clear();
    else if (event.action === "quit") shell.quit(exitCodes.done);
    else openMenu(shell, (menus) => menus.openPreferences(shell, event.section));
  }
  shell.running?.activity.take(event);
  if (!(shell.querying && event.type === "result")) conversation.take(advised(shell.runtime?.groups ?? [], event));
  shell.screen.redrawIn(streamFrameMs);
}

function adopt(shell: Shell, runtime: Runtime, welcome: Welcome): Runtime {
  const { settings } = runtime;
  Object.assign(shell, { runtime, settings });
  if (settings["security.readOnlyMode"]) welcome.restrictions.push("read-only mode");
  if (settings["security.sandboxMode"]) welcome.restrictions.push("sandbox mode");
  shell.conversation.main.transcript.changed(0);
  shell.composer.refresh();
  refreshBranch(shell);
  runNext(shell);
  return runtime;
}

/** Paints the shell and takes keys at once, and opens the runtime behind its first frame. */
export function openShell(screen: Screen, { dispatcher, home, color }: ShellOptions) {
  const { renderer } = screen;
  const ended = Promise.withResolvers<number>();
  const opened = Promise.withResolvers<Runtime>();
  const composer = new Composer(
    renderer,
    home,
    () => shell.runtime,
    () => screen.redraw(),
  );
  const conversation = new Conversation(home, () => shell.settings);
  const welcome: Welcome = { kind: "welcome", progress: 0, large: screen.unicode, restrictions: [] };
  const { transcript } = conversation.main;
  const shell: Shell = {
    dispatcher,
    screen,
    composer,
    conversation,
    dialogs: new Dialogs(screen),
    opened: opened.promise,
    settings: defaultSettings(),
    queue: [],
    querying: false,
    facts: { jobs: 0, timers: 0, onPlan: false },
    welcome: { entry: welcome, transcript, startedAt: performance.now() },
    pointedOut: new Set(),
    transcriptArea: { x: 0, y: 0, width: 0, height: 0 },
    closing: false,
    quit(exitCode) {
      shell.closing = true;
      ended.resolve(exitCode);
    },
  };
  transcript.begin(welcome);
  transcript.settle(0, { inMemory: true });

  const asker = dialogAsker(shell.dialogs, composer);
  const front: Front = { kind: "shell", emit: (event) => receive(shell, event), asker: () => asker };
  async function open(): Promise<void> {
    const [runtime, selection] = await Promise.all([dispatcher.open(front), import("../lib/providers/selection.ts")]);
    shell.facts.model = () => selection.currentModelName(runtime.settings, runtime.mode);
    if (shell.closing) await dispatcher.close(runtime);
    else opened.resolve(adopt(shell, runtime, welcome));
  }
  renderer.once("frame", () => setTimeout(() => open().catch(ended.reject)));
  renderer.on("render:error", ({ error }) => ended.reject(error));
  renderer.on("resize", () => {
    settleWelcome(shell);
    conversation.selection = undefined;
  });
  listenForInput(renderer.keyInput, keyboard(shell));
  screen.onMouse(mouseHandler(shell));
  screen.show(
    () => {
      const { "ui.colorEnabled": enabled, "ui.colorTheme": theme, "ui.accent": accent } = shell.settings;
      return color && enabled ? accentedTheme(theme, accent) : undefined;
    },
    (painter, width, height) => drawFrame(shell, painter, width, height),
  );

  /** Stops the run and all that the runtime started. */
  async function close(onLateNotice?: (text: string) => void): Promise<void> {
    Object.assign(shell, { closing: true, onLateNotice });
    interrupt(shell);
    if (shell.running) await within(stopWithinMs, shell.running.finished);
    if (shell.runtime) await dispatcher.close(shell.runtime);
    for (const pane of [conversation.main, ...conversation.workers]) pane.transcript.close();
  }
  return { shell, ended: ended.promise, close };
}
