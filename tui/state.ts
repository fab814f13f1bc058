import type { ContextFill, Mode, NoticeLevel, ResultEvent } from "../lib/events.ts";
import { describeError } from "../lib/support/errors.ts";
import type { Activity } from "./activity.ts";
import type { Attention } from "./attention.ts";
import type { Composer } from "./composer/composer.ts";
import type { ConversationView } from "./conversation.ts";
import type { Dialogs } from "./dialogs/dialog.ts";
import type { Dispatcher, ShellSettings, SteeringMessage } from "./dispatcher.ts";
import type { Area } from "./screen/painter.ts";
import type { Screen } from "./screen/screen.ts";
import type { Welcome } from "./transcript/entries.ts";
import type { Transcript } from "./transcript/transcript.ts";

/** Something that waits its turn: a typed line, or an action from a menu. */
export interface Request {
  label: string;
  /** The draft that it was, with which Up puts it back in the composer. */
  typed?: string;
  /** It is for the model, and is no command. */
  isMessage?: boolean;
  /** Ctrl+C during it leaves cadet. */
  isSetup?: boolean;
  run(dispatcher: Dispatcher, signal: AbortSignal, inbox: SteeringMessage[]): Promise<unknown>;
}

export interface RunningRequest {
  request: Request;
  activity: Activity;
  abort: AbortController;
  /** The messages that wait for the model's next step. The agent takes them from here. */
  inbox: (SteeringMessage & { typed: string })[];
  /** The mode of the model's task, once one has started. */
  mode?: Mode;
  result?: ResultEvent;
  finished: Promise<void>;
}

export interface Shell {
  screen: Screen;
  composer: Composer;
  conversation: ConversationView;
  dialogs: Dialogs;
  attention: Attention;
  /** cadet's own folder. */
  home: string;
  /** Absent for the first moments: the shell paints and takes keys before the agent opens. */
  dispatcher?: Dispatcher;
  opened: Promise<Dispatcher>;
  /** The dispatcher's, or the defaults until it opens. */
  settings: ShellSettings;
  running?: RunningRequest;
  queue: Request[];
  /** A switch of mode that waits for the run to end. */
  nextMode?: Mode;
  /** What the bars report from events. */
  facts: { jobs: number; timers: number; contextFill?: ContextFill; onPlan: boolean };
  /** The id of this conversation's latest task. Another cadet may have run a later one in the project. */
  lastTask?: string;
  /** A passing message in the status row. */
  hint?: { text: string; until: number };
  /** While the opening animation plays. */
  welcome?: { entry: Welcome; transcript: Transcript; startedAt: number };
  /** Where the last frame put the transcript, for the mouse. */
  transcriptArea: Area;
  closing: boolean;
  /** The request that a typed line is. */
  requestFor(typed: string): Request;
  /** Called when a run has ended and nothing waits. */
  onIdle(ended: RunningRequest): void;
  /** Takes the notices that come once the screen is gone, such as which jobs are being stopped. */
  onLateNotice?(text: string): void;
  quit(exitCode: number): void;
}

const hintMs = 2500;

export function showHint(shell: Shell, text: string): void {
  shell.hint = { text, until: performance.now() + hintMs };
  shell.screen.redraw();
}

export function currentHint({ hint }: Shell): string | undefined {
  return hint && hint.until > performance.now() ? hint.text : undefined;
}

export function note({ conversation, screen }: Shell, level: NoticeLevel, text: string): void {
  conversation.main.transcript.add({ kind: "notice", level, text });
  screen.redraw();
}

/** Lets work go on behind the keys. Its failure becomes a line in the transcript. */
export function reportingFailure(shell: Shell, work: Promise<unknown>): void {
  work.catch((error) => note(shell, "error", describeError(error))).finally(() => shell.screen.redraw());
}
