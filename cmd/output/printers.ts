// cmd/output prints the events of a headless run, for people or as JSON.

import type { CadetEvent, Emit, ResultEvent } from "../../lib/events.ts";
import { hasOutput } from "../../lib/events.ts";
import { describeUsage, requestDescriber } from "../../lib/metrics.ts";
import type { Settings } from "../../lib/settings/schema.ts";
import { shorten } from "../../lib/support/cut.ts";
import { countLines, formatCount, headline, plural, stripControlCharacters } from "../../lib/support/text.ts";
import { formatDuration } from "../../lib/support/time.ts";
import { renderMarkdown, streamMarkdown } from "./markdown-stream.ts";
import { createMessages } from "./messages.ts";
import type { Stream } from "./streams.ts";
import { styleFor } from "./style.ts";

const headLines = 3;
const tailLines = 15;
const barCells = 24;
const tierNames = { trim: "Trimmed old output", summary: "Summarised older turns", drop: "Dropped older turns" };
const noticeTypes = { info: "info", success: "success", warning: "warn", error: "error", debug: "debug" } as const;

/** The start of a step's output, where its own diagnostics are. */
function head(text: string): string {
  const lines = text.split("\n", headLines).map((line) => shorten(line, 200));
  const more = countLines(text) - lines.length;
  return [...lines, ...(more > 0 ? [`… ${plural(more, "more line")}`] : [])].join("\n");
}

/** The end of a failed step's output, where a test run names what failed. */
function tail(text: string): string {
  const lines = text.trimEnd().split("\n");
  const earlier = lines.length - tailLines;
  const shown = lines.slice(-tailLines).map((line) => shorten(line, 200));
  return [...(earlier > 0 ? [`… ${plural(earlier, "earlier line")}`] : []), ...shown].join("\n");
}

/** Prints for people. Standard output gets the answer or a command's output, and standard error everything else. */
export function plainPrinter(stdout: Stream, stderr: Stream, settings: Settings): Emit {
  const outStyle = styleFor(settings, stdout.isTerminal);
  const verbosity = settings["logging.consoleLoggingEnabled"] ? settings["ui.verbosityLevel"] : 0;
  const messages = createMessages(stderr, styleFor(settings, stderr.isTerminal), verbosity);
  const markdown = streamMarkdown(stdout, outStyle);
  const describeRequest = requestDescriber();
  const showsMetrics = settings["ui.showMetrics"];
  const showsOutput = settings["ui.showCommandOutput"] || verbosity === 2;
  /** The latest reply, or a person's command's output, has been shown as it came. */
  let shownLive = false;
  let onPlan = false;

  function forTerminal({ text, format }: ResultEvent): string {
    if (format === "markdown") return renderMarkdown(text, outStyle);
    const safe = stripControlCharacters(text);
    if (format === "diff") return outStyle.paintDiff(safe);
    return format === "colors" ? outStyle.paintColors(safe) : safe;
  }

  function printOutput(result: ResultEvent): void {
    const output = stdout.isTerminal ? forTerminal(result) : result.text;
    if (output) stdout.write(output.endsWith("\n") ? output : `${output}\n`);
  }

  function printResult(result: ResultEvent): void {
    const { status, text, error, note, usage, format } = result;
    if (hasOutput(result) && !(shownLive && (usage.requests === 0 || format === "markdown"))) printOutput(result);
    shownLive = false;
    if (status !== "done") messages[status === "stopped" ? "warn" : "error"](error ?? text);
    if (usage.requests > 0 && showsMetrics) messages.info(describeUsage(usage, onPlan));
    if (note) messages.info(note);
  }

  /** The steps that ran a program which printed something. A file tool's text only repeats its changes. */
  const stepsWithOutput = new Set<string | undefined>();

  function printStepEnd(step: Extract<CadetEvent, { type: "step_end" }>): void {
    const { id, ok, held, index, text, changes, durationMs } = step;
    if (held)
      return void messages.info(`[${index}] held: ${headline(text.replace(/^Held, (not run yet\. )?/, ""), 160)}`);
    const total = (key: "added" | "removed") => changes.reduce((sum, change) => sum + change[key], 0);
    const size = changes.length > 0 ? `+${total("added")} -${total("removed")}` : plural(countLines(text), "line");
    const time = durationMs >= 1000 ? `, ${formatDuration(durationMs)}` : "";
    if (stepsWithOutput.delete(id) || showsOutput || !ok || changes.length === 0)
      messages.log((showsOutput ? text : ok ? head(text) : tail(text)).replace(/^/gm, "    "));
    messages[ok ? "success" : "fail"](`[${index}] ${ok ? "ok" : "failed"}  (${size}${time})`);
  }

  function printProgress({ label, done, total }: Extract<CadetEvent, { type: "progress" }>): void {
    if (!stderr.isTerminal || verbosity === 0) return;
    const bar = "#".repeat(Math.round((barCells * done) / Math.max(total, 1))).padEnd(barCells, "-");
    stderr.write(`\r\x1b[K${done < total ? `${label} [${bar}] ${formatCount(done)}/${formatCount(total)}` : ""}`);
  }

  function printWorker(event: CadetEvent): void {
    const name = event.worker === 0 ? "Sub-agent" : `Worker ${event.worker}`;
    if (event.type === "worker_start") messages.start(`${name}: ${headline(event.task)}`);
    else if (event.type === "worker_end")
      messages[event.status === "done" ? "success" : "fail"](`${name} ${event.status}`);
    else if (event.type === "step_start") messages.debug(`${name}: ${event.label}`);
    else if (event.type === "notice" && event.level === "warning") messages.warn(`${name}: ${event.text}`);
  }

  return (event) => {
    if (event.worker !== undefined) return printWorker(event);
    if (event.type === "text_delta") return stdout.isTerminal ? markdown.add(event.text) : undefined;
    if (event.type === "reasoning" || event.type === "reasoning_delta") return;
    shownLive = markdown.end() || (shownLive && event.type !== "request_start");

    switch (event.type) {
      case "request_start":
        return verbosity === 2
          ? messages.ready(`Iteration ${event.iteration}: ${event.provider}/${event.model}`)
          : undefined;
      case "request_end":
        onPlan = event.plan;
        return showsMetrics && verbosity > 0 ? messages.ready(describeRequest(event)) : undefined;
      case "retry":
        return messages.warn(
          `${event.reason} Trying again${event.delayMs > 0 ? ` in ${formatDuration(event.delayMs)}` : ""}.`,
        );
      case "commentary":
        if (!shownLive) messages.info(event.text.trim());
        // An answer that follows, such as the summary of a `finish`, has not been shown.
        shownLive = false;
        return;
      case "step_start":
        return messages.start(event.reason ? `${event.label}\n${event.reason}` : event.label);
      case "output":
        stepsWithOutput.add(event.id);
        shownLive ||= event.id === undefined;
        return event.id === undefined
          ? stdout.write(stdout.isTerminal ? stripControlCharacters(event.text) : event.text)
          : undefined;
      case "step_end":
        return printStepEnd(event);
      case "notice":
        return messages[noticeTypes[event.level]](event.text);
      case "progress":
        return printProgress(event);
      case "compaction":
        return messages.info(
          `${tierNames[event.tier]}: about ${formatCount(event.tokensBefore)} tokens are now ${formatCount(event.tokensAfter)}.`,
        );
      case "result":
        return printResult(event);
    }
  };
}

/** For `--schema`: only a model's answer is validated, so what a direct command prints goes to standard error. */
export function answerPrinter(stdout: Stream, stderr: Stream, settings: Settings): Emit {
  const [print, printAside] = [plainPrinter(stdout, stderr, settings), plainPrinter(stderr, stderr, settings)];
  return (event) => {
    const isDirect =
      (event.type === "output" && event.id === undefined) || (event.type === "result" && event.usage.requests === 0);
    (isDirect ? printAside : print)(event);
  };
}

/** Prints for programs: each event as one line of JSON. */
export function jsonPrinter(stdout: Stream): Emit {
  return (event) => stdout.write(`${JSON.stringify(event)}\n`);
}
