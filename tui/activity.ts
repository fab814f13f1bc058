import type { CadetEvent } from "../lib/events.ts";
import { charsPerToken } from "../lib/support/text.ts";
import { formatDuration } from "../lib/support/time.ts";

/** What the running request is doing, for the status row. */
export class Activity {
  readonly startedAt = performance.now();
  lastOutputAt = this.startedAt;
  /** No model has been asked anything. */
  isCommand = true;
  private doing = "Loading";
  private readonly steps = new Map<string, string>();
  private finishedTokens = 0;
  private streamedChars = 0;
  private shownTokens = 0;
  /** When the wait before the next try ends, in milliseconds since 1970. */
  private waitsUntil = 0;

  get phase(): string {
    const seconds = Math.ceil((this.waitsUntil - Date.now()) / 1000);
    if (seconds > 0) return `Waiting for the provider, ${formatDuration(seconds * 1000)} left`;
    const [step] = this.steps.values();
    if (step === undefined) return this.doing;
    return this.steps.size > 1 ? `Running ${this.steps.size} steps` : `Running ${step}`;
  }

  /** The output tokens so far. Each call climbs toward the real figure, so the number does not jump. */
  climbingTokens(): number {
    const real = this.finishedTokens + Math.floor(this.streamedChars / charsPerToken);
    this.shownTokens += Math.ceil((real - this.shownTokens) / 4);
    return this.shownTokens;
  }

  take(event: CadetEvent): void {
    this.lastOutputAt = performance.now();
    if (event.type === "worker_start" && this.isCommand) this.doing = event.worker ? "Running workers" : "Delegating";
    if (event.worker !== undefined) return;
    switch (event.type) {
      case "request_start":
        this.doing = "Thinking";
        this.waitsUntil = 0;
        this.isCommand = false;
        break;
      case "reasoning_delta":
        this.streamedChars += event.chars;
        break;
      case "reasoning":
        this.doing = "Reasoning";
        break;
      case "text_delta":
        this.doing = "Responding";
        this.streamedChars += event.text.length;
        break;
      case "retry":
        this.doing = "Retrying";
        this.waitsUntil = Date.now() + event.delayMs;
        this.streamedChars = 0;
        break;
      case "request_end":
        this.finishedTokens += event.usage.outputTokens;
        this.streamedChars = 0;
        break;
      case "step_start":
        this.steps.set(event.id, event.label);
        break;
      case "step_end":
        this.steps.delete(event.id);
        break;
      case "output":
        if (event.id === undefined) this.doing = "Running";
        break;
      case "progress":
        this.doing = `${event.label} ${Math.floor((100 * event.done) / Math.max(1, event.total))}%`;
    }
  }
}
