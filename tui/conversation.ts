import type { CadetEvent } from "../lib/events.ts";
import type { PastConversation, ShellSettings } from "./dispatcher.ts";
import { Feed } from "./transcript/feed.ts";
import type { Selection } from "./transcript/selection.ts";
import { Transcript } from "./transcript/transcript.ts";
import { Viewport } from "./transcript/viewport.ts";

/** One agent's transcript, with what writes it and what shows it. */
interface Pane {
  transcript: Transcript;
  feed: Feed;
  viewport: Viewport;
}

interface WorkerPane extends Pane {
  number: number;
  done: boolean;
}

/** The main transcript and the workers', and where the reader is among them. */
export class ConversationView {
  main: Pane;
  workers: WorkerPane[] = [];
  workerTotal = 0;
  watched?: WorkerPane;
  selection?: Selection;
  /** Clicks only select, and open nothing. */
  selectMode = false;
  private heldEvents?: CadetEvent[];

  constructor(
    private readonly folder: string,
    private readonly settings: () => ShellSettings,
  ) {
    this.main = this.newPane();
  }

  private newPane(): Pane {
    const transcript = new Transcript(this.folder);
    return { transcript, feed: new Feed(transcript, this.settings), viewport: new Viewport(transcript) };
  }

  get shown(): Pane {
    return this.watched ?? this.main;
  }

  get hasFocus(): boolean {
    return this.watched !== undefined || this.main.transcript.focused !== undefined;
  }

  /** Events that come while a saved conversation is read must follow it on the screen. */
  async holdingEvents(reading: Promise<void>): Promise<void> {
    this.heldEvents ??= [];
    try {
      await reading;
    } finally {
      const held = this.heldEvents ?? [];
      this.heldEvents = undefined;
      for (const event of held) this.take(event);
    }
  }

  take(event: CadetEvent): void {
    if (this.heldEvents) return void this.heldEvents.push(event);
    // Finished workers can be looked at until the next task, whose results Tab should reach first.
    if (event.type === "task_start" && this.workers.every(({ done }) => done)) this.dropWorkers(this.workers);
    if (event.worker !== undefined) this.takeFromWorker(event, event.worker);
    else this.main.feed.take(event);
  }

  private takeFromWorker(event: CadetEvent, number: number): void {
    if (event.type === "worker_start") this.startWorker(number, event.task, event.of);
    const worker = this.workers.find((candidate) => candidate.number === number);
    worker?.feed.take(event);
    if (worker && event.type === "worker_end") worker.done = true;
  }

  private startWorker(number: number, task: string, of: number): void {
    // Workers are numbered from one in every run, so a number seen before starts a new run. Sub-agents are all 0.
    const isRepeat = this.workers.some((worker) => worker.number === number);
    if (isRepeat) this.dropWorkers(this.workers.filter((worker) => (worker.number === 0) === (number === 0)));
    const worker = { ...this.newPane(), number, done: false };
    worker.transcript.add({ kind: "request", text: task });
    this.workers = [...this.workers, worker].sort((a, b) => a.number - b.number);
    if (number > 0) this.workerTotal = of;
  }

  private dropWorkers(stale: WorkerPane[]): void {
    for (const { transcript } of stale) transcript.close();
    if (this.watched && stale.includes(this.watched)) this.unfocus();
    this.workers = this.workers.filter((worker) => !stale.includes(worker));
  }

  replay(past: PastConversation): void {
    this.main.feed.replay(past);
  }

  /** Empties the screen. What is still running stays. */
  clear(): void {
    this.unfocus();
    this.main.transcript.clear();
  }

  /** Steps through the workers, then the results from the newest. Stepping back stops at the first. */
  stepFocus(by: 1 | -1): void {
    const { transcript, viewport } = this.main;
    const results = transcript.slots.flatMap(({ focusable }, index) => (focusable ? [index] : [])).reverse();
    const stops: (WorkerPane | number)[] = [...this.workers, ...results];
    const current = stops.indexOf(this.watched ?? transcript.focused ?? -1);
    const next = stops[Math.max(0, current + by) % stops.length];
    if (next === undefined) return;
    this.unfocus();
    if (typeof next !== "number") this.watched = next;
    else {
      transcript.focus(next);
      viewport.goTo({ entry: next, row: 0 });
    }
  }

  unfocus(): void {
    this.watched = undefined;
    this.selection = undefined;
    this.main.transcript.focus(undefined);
    this.main.viewport.follow();
  }
}
