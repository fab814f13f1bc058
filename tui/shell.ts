// This folder owns the screen. It is handed a dispatcher, sends it what the user types, and draws the events that come back.

import type { CadetEvent } from "../lib/events.ts";
import { accentedTheme } from "../lib/settings/themes.ts";
import { exitCodes } from "../lib/support/errors.ts";
import { headline } from "../lib/support/text.ts";
import { within } from "../lib/support/time.ts";
import { advised } from "./advice.ts";
import { Attention } from "./attention.ts";
import { completionSource } from "./commands.ts";
import { Composer } from "./composer/composer.ts";
import { ConversationView } from "./conversation.ts";
import { dialogAsker } from "./dialogs/asker.ts";
import { Dialogs } from "./dialogs/dialog.ts";
import type { Dispatcher, ShellFront, ShellSettings } from "./dispatcher.ts";
import { drawFrame, settleWelcome } from "./frame.ts";
import { keyboard } from "./keyboard.ts";
import { mouseHandler } from "./mouse.ts";
import { interrupt, runNext } from "./requests.ts";
import { listenForInput } from "./screen/input.ts";
import type { Screen } from "./screen/screen.ts";
import { lineRequest } from "./send.ts";
import { type RunningRequest, reportingFailure, type Shell } from "./state.ts";
import type { Welcome } from "./transcript/entries.ts";

export interface ShellOptions {
  open(listener: ShellFront): Promise<Dispatcher>;
  /** What to draw with until the dispatcher has opened. */
  settings: ShellSettings;
  /** cadet's own folder. */
  home: string;
  color: boolean;
}

/** How long an interrupted run gets to save its resume point when the shell closes. */
const stopWithinMs = 5000;
/** However fast events come, they are drawn no more often than this. */
const streamFrameMs = 25;

/** Shows the conversation that has taken the place of the last one. */
async function showPast(shell: Shell, dispatcher: Dispatcher): Promise<void> {
  const past = await dispatcher.pastConversation();
  shell.facts.contextFill = past.contextFill;
  shell.lastTask = past.turns.flatMap((turn) => (turn.kind === "request" && turn.task?.id) || []).at(-1);
  shell.conversation.replay(past);
}

function receive(shell: Shell, event: CadetEvent): void {
  const { facts, conversation, running, dispatcher } = shell;
  const isMain = event.worker === undefined;
  if (event.type === "background") facts[event.kind] = event.count;
  else if (event.type === "task_start" && running) [running.mode, shell.lastTask] = [event.mode, event.task];
  else if (event.type === "result" && running) {
    running.result = event;
    facts.contextFill = dispatcher?.status().contextFill ?? facts.contextFill;
  } else if (event.type === "notice" && event.level !== "debug") {
    if (event.level === "warning" && running?.activity.isCommand) shell.dialogs.warning = event.text;
    shell.onLateNotice?.(event.text);
  } else if (event.type === "request_end" && isMain) {
    facts.contextFill = { tokens: event.usage.inputTokens + event.usage.outputTokens, window: event.window };
    facts.onPlan = event.plan;
  } else if (event.type === "shell_request") {
    if (event.action === "clear") conversation.clear();
    else if (event.action === "quit") shell.quit(exitCodes.done);
    else
      reportingFailure(
        shell,
        import("./menus/palette.ts").then((menus) => menus.openPreferences(shell, event.section)),
      );
  }
  running?.activity.take(event);
  // A session that is resumed at launch is shown by `adopt`, under the banner and the launch's warnings.
  if (event.type !== "session") conversation.take(advised(dispatcher, event));
  else if (dispatcher) {
    conversation.clear();
    reportingFailure(shell, conversation.holdingEvents(showPast(shell, dispatcher)));
  }
  shell.screen.redrawIn(streamFrameMs);
}

function onIdle(shell: Shell, { request, mode, result }: RunningRequest): void {
  if (!result) return;
  const isPlanReady = mode === "plan" && result.status === "done" && shell.dispatcher?.status().hasPlan;
  if (isPlanReady)
    reportingFailure(
      shell,
      import("./menus/plan.ts").then(({ offerPlan }) => offerPlan(shell)),
    );
  const outcome = isPlanReady ? "The plan is ready" : result.status === "done" ? "Done" : "Not done";
  if (result.status !== "stopped") shell.attention.call(`${outcome}: ${headline(request.label, 60)}`);
}

async function adopt(shell: Shell, dispatcher: Dispatcher, welcome: Welcome): Promise<void> {
  const { restrictions, session } = dispatcher.status();
  if (session) await showPast(shell, dispatcher);
  Object.assign(shell, { dispatcher, settings: dispatcher.settings });
  welcome.restrictions = restrictions;
  shell.conversation.main.transcript.changed(0);
  shell.composer.refresh();
  runNext(shell);
}

/** Paints the shell and takes keys at once, and opens the dispatcher behind its first frame. */
export function openShell(screen: Screen, { open, settings, home, color }: ShellOptions) {
  const { renderer } = screen;
  const ended = Promise.withResolvers<number>();
  const opened = Promise.withResolvers<Dispatcher>();
  const conversation = new ConversationView(home, () => shell.settings);
  const welcome: Welcome = { kind: "welcome", progress: 0, large: screen.unicode, restrictions: [] };
  const { transcript } = conversation.main;
  const shell: Shell = {
    screen,
    composer: new Composer(screen, home, () => completionSource(shell)),
    conversation,
    dialogs: new Dialogs(screen),
    attention: new Attention(screen, () => shell.settings["ui.notify"]),
    home,
    opened: opened.promise,
    settings,
    queue: [],
    facts: { jobs: 0, timers: 0, onPlan: false },
    welcome: { entry: welcome, transcript, startedAt: performance.now() },
    transcriptArea: { x: 0, y: 0, width: 0, height: 0 },
    closing: false,
    requestFor: (typed) => lineRequest(shell, typed),
    onIdle: (run) => onIdle(shell, run),
    quit(exitCode) {
      shell.closing = true;
      ended.resolve(exitCode);
    },
  };
  transcript.begin(welcome);
  transcript.settle(0, { inMemory: true });

  async function start(): Promise<void> {
    const dispatcher = await open({ emit: (event) => receive(shell, event), asker: dialogAsker(shell) });
    if (shell.closing) return dispatcher.close();
    await adopt(shell, dispatcher, welcome);
    opened.resolve(dispatcher);
  }
  renderer.once("frame", () => setTimeout(() => start().catch(ended.reject)));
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

  /** Stops the run and all that the agent started. */
  async function close(onLateNotice?: (text: string) => void): Promise<void> {
    Object.assign(shell, { closing: true, onLateNotice });
    interrupt(shell);
    shell.dialogs.cancelAll();
    if (shell.running) await within(stopWithinMs, shell.running.finished);
    await shell.dispatcher?.close();
    for (const pane of [conversation.main, ...conversation.workers]) pane.transcript.close();
  }
  return { shell, ended: ended.promise, close };
}
