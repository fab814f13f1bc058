import type { CadetEvent, ResultEvent } from "../../lib/events.ts";
import { requestDescriber } from "../../lib/metrics.ts";
import type { Settings } from "../../lib/settings/schema.ts";
import { lastChars } from "../../lib/support/cut.ts";
import { formatCount, headline, plural } from "../../lib/support/text.ts";
import { formatDuration } from "../../lib/support/time.ts";
import type { Aside, Entry, Step, Text } from "./entries.ts";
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

const decisions = {
  once: "approved",
  session: "approved for the session",
  project: "Approved for this project",
  no: "declined",
};

/** The end of a growing output, from the start of a line. */
function tail(text: string): string {
  if (text.length <= liveOutputChars) return text;
  const kept = lastChars(text, liveOutputChars);
  return `…\n${kept.slice(kept.indexOf("\n") + 1)}`;
}

/** Writes one agent's events into a transcript. */
export class Feed {
  private answer?: Live<Text>;
  private output?: Live<Text>;
  private thought?: Live<Aside>;
  private readonly steps = new Map<string, Live<Step>>();
  private request = { iteration: 0, startedAt: 0, reasoned: false, answered: true, summary: "" };
  private task?: { startedAt: number; steps: number };
  private lastText = "";
  private readonly describeRequest = requestDescriber();

  constructor(
    readonly transcript: Transcript,
    private readonly settings: () => Settings,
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
  }

  private endThinking(): void {
    const { startedAt, reasoned, answered } = this.request;
    const waited = performance.now() - startedAt;
    this.request.answered = true;
    if (answered || (!reasoned && waited < notableWaitMs)) return;
    const label = `${reasoned ? "Reasoned" : "Thought"}${waited > 1000 ? ` for ${formatDuration(waited)}` : ""}`;
    this.thought = this.begin({ kind: "aside", label, detail: `iteration ${this.request.iteration}` });
  }

  private endRequest(event: EventOf<"request_end">): void {
    this.endThinking();
    const metrics = this.settings()["ui.showMetrics"] ? ` · ${this.describeRequest(event)}` : "";
    this.request.summary = `iteration ${this.request.iteration}${metrics}`;
    this.thought = this.settle(this.thought, { detail: this.request.summary });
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

  private finish(result: Pick<ResultEvent, "status" | "text" | "error" | "note" | "format">, files: string[]): void {
    const { status, error, note, format = "plain" } = result;
    const isOutput = status === "done" || error !== undefined;
    const text = isOutput ? result.text : "";
    if (text && this.answer) this.settleAnswer(text);
    else if (text && this.output) this.output = this.settle(this.output, { text, format });
    else if (text.trim() && text !== this.lastText) this.transcript.add({ kind: "text", text, format, result: true });
    this.settleAnswer();
    this.output = this.settle(this.output);
    this.thought = this.settle(this.thought);
    for (const step of this.steps.values())
      this.settle(step, { outcome: { ok: false, index: 0, durationMs: 0, changes: [] } });
    this.steps.clear();
    if (status !== "done") {
      const level = status === "stopped" ? "warning" : "error";
      this.transcript.add({ kind: "notice", level, text: error ?? result.text });
    }
    if (note) this.transcript.add({ kind: "notice", level: "info", text: note });
    if (this.task && status === "done") this.sumUp(this.task, files);
    this.task = undefined;
    this.lastText = "";
  }

  private sumUp({ startedAt, steps }: { startedAt: number; steps: number }, files: string[]): void {
    const label = [
      formatDuration(performance.now() - startedAt),
      steps > 0 && plural(steps, "step"),
      files.length > 0 && `${plural(files.length, "file")} changed`,
    ];
    const detail = [this.request.summary, ...files].join("\n");
    this.transcript.add({ kind: "aside", closing: true, label: label.filter(Boolean).join(" · "), detail });
  }

  take(event: CadetEvent): void {
    const { transcript } = this;
    switch (event.type) {
      case "task_start":
        this.task ??= { startedAt: performance.now(), steps: 0 };
        break;
      case "request_start": {
        this.settleAnswer();
        const { iteration } = event;
        this.request = { iteration, startedAt: performance.now(), reasoned: false, answered: false, summary: "" };
        break;
      }
      case "reasoning":
        this.request.reasoned = true;
        break;
      case "text_delta":
        this.endThinking();
        this.answer ??= this.begin({ kind: "text", text: "", format: "markdown", streaming: true });
        this.answer.entry.text += event.text;
        transcript.changed(this.answer.index);
        break;
      case "retry": {
        this.settleAnswer("");
        const text = `${event.reason.replace(/\.$/, "")}. Trying again${event.delayMs > 0 ? ` in ${formatDuration(event.delayMs)}` : ""}.`;
        transcript.add({ kind: "notice", level: "warning", text });
        break;
      }
      case "request_end":
        this.endRequest(event);
        break;
      case "commentary":
        this.settleAnswer(event.text);
        break;
      case "step_start": {
        this.settleAnswer();
        const { label, reason } = event;
        const step: Step = { kind: "step", label, reason, request: this.request.summary, output: "" };
        this.steps.set(event.id, this.begin(step, this.settings()["ui.showCommandOutput"]));
        if (this.task) this.task.steps++;
        break;
      }
      case "output":
        this.addOutput(event);
        break;
      case "step_end": {
        const { ok, index, changes } = event;
        const step = this.steps.get(event.id);
        const durationMs = step?.decidedAt ? performance.now() - step.decidedAt : event.durationMs;
        this.settle(step, { output: event.text, outcome: { ok, index, durationMs, changes } });
        this.steps.delete(event.id);
        break;
      }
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
