import type { Mode, NoticeLevel, ResultEvent } from "../lib/events.ts";
import type { Image } from "../lib/providers/model.ts";
import type { Front, Runtime } from "../lib/runtime/context.ts";
import type { Settings } from "../lib/settings/schema.ts";
import type { Activity } from "./activity.ts";
import type { Composer } from "./composer/composer.ts";
import type { Conversation } from "./conversation.ts";
import type { Dialogs } from "./dialogs/dialog.ts";
import type { Area } from "./screen/painter.ts";
import type { Screen } from "./screen/screen.ts";
import type { Welcome } from "./transcript/entries.ts";
import type { Transcript } from "./transcript/transcript.ts";

/** All that the shell can ask of the agent. */
export interface Dispatcher {
  open(front: Front): Promise<Runtime>;
  submit(runtime: Runtime, line: string, options: { signal: AbortSignal; images: Image[] }): Promise<ResultEvent>;
  close(runtime: Runtime): Promise<void>;
}

/** Something that waits its turn: a typed line, or an action from the palette. */
export interface Request {
  label: string;
  /** Ctrl+C during it leaves cadet. */
  isSetup?: boolean;
  run(runtime: Runtime, signal: AbortSignal): Promise<unknown>;
}

export interface Shell {
  dispatcher: Dispatcher;
  screen: Screen;
  composer: Composer;
  conversation: Conversation;
  dialogs: Dialogs;
  /** Absent for the first moments: the shell paints and takes keys before the runtime opens. */
  runtime?: Runtime;
  opened: Promise<Runtime>;
  /** The runtime's, or the defaults until it opens. */
  settings: Settings;
  running?: { request: Request; activity: Activity; abort: AbortController; finished: Promise<void> };
  queue: Request[];
  /** A switch of mode that waits for the run to end. */
  nextMode?: Mode;
  /** The shell is running a command for its data, so the result is not shown. */
  querying: boolean;
  /** What the top line and the footer report. */
  facts: {
    model?(): string | undefined;
    branch?: string;
    jobs: number;
    timers: number;
    /** The share of the window that the latest request filled. */
    contextShare?: number;
    onPlan: boolean;
  };
  /** A passing message in the status row. */
  hint?: { text: string; until: number };
  /** While the opening animation plays. */
  welcome?: { entry: Welcome; transcript: Transcript; startedAt: number };
  /** Command names already pointed out in a plain message. */
  pointedOut: Set<string>;
  /** Where the last frame put the transcript, for the mouse. */
  transcriptArea: Area;
  closing: boolean;
  /** Takes the notices that come once the screen is gone, such as which jobs are being stopped. */
  onLateNotice?(text: string): void;
  quit(exitCode: number): void;
}

const hintMs = 2500;

export function showHint(shell: Shell, text: string): void {
  shell.hint = { text, until: performance.now() + hintMs };
}

export function currentHint({ hint }: Shell): string | undefined {
  return hint && hint.until > performance.now() ? hint.text : undefined;
}

export function note({ conversation, screen }: Shell, level: NoticeLevel, text: string): void {
  conversation.main.transcript.add({ kind: "notice", level, text });
  screen.redraw();
}
