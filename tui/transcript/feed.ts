import type { CadetEvent, ResultEvent, Todo, Usage } from "../../lib/events.ts";
import { describeUsage } from "../../lib/metrics.ts";
import { lastChars } from "../../lib/support/cut.ts";
import { formatCount, headline, keepEnds, plural } from "../../lib/support/text.ts";
import { formatDuration } from "../../lib/support/time.ts";
import type { PastConversation, ShellSettings } from "../dispatcher.ts";
import type { Aside, Entry, Step, Text } from "./entries.ts";
import { isUnfinished } from "./todos.ts";
import type { Transcript } from "./transcript.ts";

interface Live<T extends Entry> {
  entry: T;
  index: number;
  /** When a person answered its question. Their time is not the step's. */
  decidedAt?: number;
}

type EventOf<Type extends CadetEvent["type"]> = Extract<CadetEvent, { type: Type }>;

const liveOutputChars = 30_000;
/** A shorter wait for a model that did not reason is not worth a row. */
const notableWaitMs = 5000;

/** A saved request may hold all that was pasted into it. */
const replayedRequestChars = 1000;

const decisions = {
  once: "approved",
  session: "approved for the session",
  project: "approved for the project",
  no: "declined",
};

/** The checklist shows what these steps do. */
const isTodoStep = (label: string): boolean => /^todo(write|read)\b/.test(label);

/** The end of a growing output, from the start of a line. */
function tail(text: string): string {
  if (text.length <= liveOutputChars) return text;
  const kept = lastChars(text, liveOutputChars);
  return `…\n${kept.slice(kept.indexOf("\n") + 1)}`;
}

/** Writes one agent's events into a transcript. */
export class Feed {
  /** As Markdown, for `/copy`. */
  lastAnswer?: string;
  /** The checklist that is pinned above the composer. */
  todos: Todo[] = [];
  private answer?: Live<Text>;
  private output?: Live<Text>;
  private thought?: Live<Aside>;
  private readonly steps = new Map<string, Live<Step>>();
  private readonly todoSteps = new Map<string, string>();
  private request = { startedAt: 0, reasoned: false, answered: true };
  private task?: { startedAt: number; steps: number };
  private lastText = "";

  constructor(
    readonly transcript: Transcript,
    private readonly settings: () => ShellSettings,
  ) {}

  private begin<T extends Entry>(entry: T, open = false): Live<T> {
    return { entry, index: this.transcript.begin(entry, open) };
  }

  private settle<T extends Entry>(live: Live<T> | undefined, changes: Partial<T> = {}): undefined {
    if (!live) return;
    Object.assign(live.entry, changes);
    this.transcript.settle(live.index);
  }

  private settleAnswer(text = this.answer?.entry.text): void {
    if (text === undefined) return;
    if (!this.answer && text.trim()) this.transcript.add({ kind: "text", text, format: "markdown" });
    this.answer = this.settle(this.answer, { text, streaming: false });
    this.lastText = text;
    if (text.trim()) this.lastAnswer = text;
  }

  private addReasoning(text: string): void {
    this.thought ??= this.begin({ kind: "aside", label: "Reasoning", detail: " ", live: true });
    this.thought.entry.detail += text;
    this.transcript.changed(this.thought.index);
  }

  private endThinking(): void {
    const { startedAt, reasoned, answered } = this.request;
    if (answered) return;
    this.request.answered = true;
    const waited = performance.now() - startedAt;
    const label = `${reasoned ? "Reasoned" : "Thought"}${waited > 1000 ? ` for ${formatDuration(waited)}` : ""}`;
    if (this.thought) this.thought = this.settle(this.thought, { label, live: false });
    else if (waited >= notableWaitMs) this.transcript.add({ kind: "aside", label, detail: "" });
  }

  private startStep({ id, label, reason }: EventOf<"step_start">): void {
    this.settleAnswer();
    if (this.task && !isTodoStep(label)) this.task.steps++;
    if (isTodoStep(label)) this.todoSteps.set(id, label);
    else
      this.steps.set(
        id,
        this.begin({ kind: "step", label, reason, output: "" }, this.settings()["ui.showCommandOutput"]),
      );
  }

  private endStep({ id, ok, held, text: output, changes, durationMs: whole }: EventOf<"step_end">): void {
    const step = this.steps.get(id);
    const outcome = {
      ok,
      held,
      changes,
      durationMs: step?.decidedAt ? performance.now() - step.decidedAt : whole,
    };
    const label = this.todoSteps.get(id);
    if (label && !ok) this.transcript.add({ kind: "step", label, output, outcome });
    this.settle(step, { output, outcome });
    this.steps.delete(id);
    this.todoSteps.delete(id);
  }

  /** A finished checklist leaves its place above the composer, and joins the transcript. */
  private setTodos(todos: Todo[]): void {
    const isFinished = !todos.some(isUnfinished);
    if (isFinished && todos.length > 0 && this.todos.length > 0) this.transcript.add({ kind: "todos", todos });
    this.todos = isFinished ? [] : todos;
  }

  replay({ turns, todos }: PastConversation): void {
    this.lastAnswer = turns.findLast((turn) => turn.kind === "reply")?.text;
    this.todos = todos.some(isUnfinished) ? todos : [];
    for (const turn of turns) {
      if (turn.kind === "request") {
        const text = keepEnds(turn.text, replayedRequestChars, (cut) => plural(cut, "more character"));
        this.transcript.add({ kind: "request", text });
      } else if (turn.kind === "reply") this.transcript.add({ kind: "text", text: turn.text, format: "markdown" });
      else if (!isTodoStep(turn.label)) {
        const { label, output, ok, changes = [] } = turn;
        this.transcript.add({ kind: "step", label, output, outcome: { ok, durationMs: 0, changes } });
      }
    }
    const requests = turns.filter(({ kind }) => kind === "request").length;
    const label = `Continuing a conversation of ${plural(requests, "request")}`;
    if (requests > 0) this.transcript.add({ kind: "aside", closing: true, label, detail: "" });
  }

  private addOutput({ id, text }: EventOf<"output">): void {
    const step = id === undefined ? undefined : this.steps.get(id);
    if (step) {
      step.entry.output = tail(step.entry.output + text);
      this.transcript.changed(step.index);
    } else if (id === undefined) {
      this.output ??= this.begin({ kind: "text", text: "", format: "plain", result: true });
      this.output.entry.text = tail(this.output.entry.text + text);
      this.transcript.changed(this.output.index);
    }
  }

  /** The decision goes on its step's line. Among several running steps it gets a line of its own. */
  private recordDecision({ choice, subject }: EventOf<"approval">): void {
    const [step, another] = this.steps.values();
    if (step && !another) {
      step.entry.decision = decisions[choice];
      step.decidedAt = performance.now();
      this.transcript.changed(step.index);
    } else this.transcript.add({ kind: "notice", level: "info", text: `${headline(subject)}: ${decisions[choice]}` });
  }

  private finish(
    result: Pick<ResultEvent, "status" | "text" | "error" | "note" | "format"> & { usage?: Usage },
    files: string[],
  ): void {
    const { status, error, note, format = "plain" } = result;
    const isOutput = status === "done" || error !== undefined;
    const text = isOutput ? result.text : "";
    if (text && this.answer) this.settleAnswer(text);
    else if (text && this.output) this.output = this.settle(this.output, { text, format });
    else if (text.trim() && text !== this.lastText) this.transcript.add({ kind: "text", text, format, result: true });
    this.settleAnswer();
    if (text.trim() && format === "markdown") this.lastAnswer = text;
    this.output = this.settle(this.output);
    this.thought = this.settle(this.thought, { live: false });
    for (const step of this.steps.values()) this.settle(step, { outcome: { ok: false, durationMs: 0, changes: [] } });
    this.steps.clear();
    if (status !== "done") {
      const level = status === "stopped" ? "warning" : "error";
      this.transcript.add({ kind: "notice", level, text: error ?? result.text });
    }
    if (note) this.transcript.add({ kind: "notice", level: "info", text: note });
    if (this.task && status === "done") this.sumUp(this.task, files, result.usage);
    this.task = undefined;
    this.lastText = "";
  }

  private sumUp({ startedAt, steps }: { startedAt: number; steps: number }, files: string[], usage?: Usage): void {
    const label = [
      formatDuration(performance.now() - startedAt),
      steps > 0 && plural(steps, "step"),
      files.length > 0 && `${plural(files.length, "file")} changed · /diff to review`,
    ];
    const detail = [usage && this.settings()["ui.showMetrics"] && describeUsage(usage), ...files]
      .filter(Boolean)
      .join("\n");
    this.transcript.add({ kind: "aside", closing: true, label: label.filter(Boolean).join(" · "), detail });
  }

  take(event: CadetEvent): void {
    const { transcript } = this;
    switch (event.type) {
      case "task_start":
        this.task ??= { startedAt: performance.now(), steps: 0 };
        break;
      case "request_start":
        this.settleAnswer();
        this.request = { startedAt: performance.now(), reasoned: false, answered: false };
        break;
      case "reasoning":
        this.request.reasoned = true;
        break;
      case "reasoning_delta":
        if (event.text && !this.request.answered) this.addReasoning(event.text);
        break;
      case "steering":
        transcript.add({ kind: "request", text: event.text });
        break;
      case "todos":
        this.setTodos(event.todos);
        break;
      case "text_delta":
        this.endThinking();
        this.answer ??= this.begin({ kind: "text", text: "", format: "markdown", streaming: true });
        this.answer.entry.text += event.text;
        transcript.changed(this.answer.index);
        break;
      case "retry": {
        this.settleAnswer("");
        this.request.startedAt = performance.now() + event.delayMs;
        const text = `${event.reason.replace(/\.$/, "")}. Trying again${event.delayMs > 0 ? ` in ${formatDuration(event.delayMs)}` : ""}.`;
        transcript.add({ kind: "notice", level: "warning", text });
        break;
      }
      case "request_end":
        this.endThinking();
        break;
      case "commentary":
        this.settleAnswer(event.text);
        break;
      case "step_start":
        this.startStep(event);
        break;
      case "output":
        this.addOutput(event);
        break;
      case "step_end":
        this.endStep(event);
        break;
      case "approval":
        this.recordDecision(event);
        break;
      case "notice":
        if (event.level !== "debug" || this.settings()["ui.verbosityLevel"] > 1) {
          transcript.add({ kind: "notice", level: event.level, text: event.text });
        }
        break;
      case "compaction": {
        const sizes = `${formatCount(event.tokensBefore)} to ${formatCount(event.tokensAfter)} tokens`;
        transcript.add({ kind: "notice", level: "info", text: `Shortened the conversation from ${sizes}.` });
        break;
      }
      case "worker_end":
        this.finish({ ...event, format: "markdown" }, []);
        break;
      case "result":
        this.finish(event, event.changedFiles);
    }
  }
}
