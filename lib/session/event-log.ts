import { appendFileSync, existsSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { createConsola, LogLevels, type LogObject, type LogType } from "consola/core";
import type { CadetEvent } from "../events.ts";
import { describeUsage } from "../metrics.ts";
import type { Settings } from "../settings/schema.ts";
import { firstChars } from "../support/cut.ts";
import { absolutePath, makePrivateDir } from "../support/files.ts";
import { headline, stripControlCharacters } from "../support/text.ts";

const flushAfterMs = 1000;

function entryFor(event: CadetEvent): [LogType, string] | undefined {
  switch (event.type) {
    case "task_start":
      return ["info", `task ${event.task} started in ${event.mode} mode: ${event.text}`];
    case "task_end":
      return ["info", `task ${event.task} ${event.status}`];
    case "request_start":
      return ["debug", `request ${event.iteration} to ${event.provider}/${event.model}`];
    case "request_end":
      return ["debug", `${describeUsage(event.usage)} in ${Math.round(event.durationMs)} ms`];
    case "retry":
      return ["warn", `retry ${event.attempt}: ${event.reason}`];
    case "step_start":
      return ["info", `step ${event.index}: ${event.label}`];
    case "step_end":
      if (event.ok) return ["debug", `step ${event.index} output:\n${event.text}`];
      return ["warn", `step ${event.index} failed: ${headline(event.text, 200)}`];
    case "approval":
      return ["info", `approval "${event.choice}" for ${event.subject}`];
    case "compaction":
      return ["info", `compaction (${event.tier}) from ${event.tokensBefore} to ${event.tokensAfter} tokens`];
    case "notice":
      return [event.level === "warning" ? "warn" : event.level === "success" ? "info" : event.level, event.text];
    case "result":
      if (event.status === "done") return ["debug", "done"];
      return ["error", `${event.status}: ${firstChars(event.error ?? event.text, 2000)}`];
  }
}

function appendRotating(file: string, text: string, megabytes: number, files: number): void {
  if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) >= megabytes * 1024 * 1024) {
    const numbered = (age: number) => (age === 0 ? file : `${file}.${age}`);
    rmSync(numbered(files - 1), { force: true });
    for (let age = files - 2; age >= 0; age--)
      if (existsSync(numbered(age))) renameSync(numbered(age), numbered(age + 1));
  }
  makePrivateDir(dirname(file));
  appendFileSync(file, text, { mode: 0o600 });
}

/** Writes what happens to the log files, with no secrets. Entries are gathered, so that no step waits for the disk. */
export function createEventLog(
  home: string,
  settings: Settings,
  redact: (text: string) => string,
): { add(event: CadetEvent): void; flush(): void } {
  let waiting = "";
  let session: string | undefined;
  let timer: Timer | undefined;

  function write(text: string): void {
    const file = absolutePath(home, settings["logging.logFile"]);
    appendRotating(file, text, settings["logging.maxLogSize"], settings["logging.maxLogFiles"]);
    if (!session || !settings["logging.sessionLoggingEnabled"]) return;
    const folder = join(home, "logs", "sessions");
    appendRotating(join(folder, `${session}.log`), text, settings["logging.maxSessionLogSize"], 1);
    const others = readdirSync(folder)
      .filter((name) => name !== `${session}.log`)
      .sort()
      .reverse();
    for (const name of others.slice(settings["logging.maxSessionLogs"] - 1))
      rmSync(join(folder, name), { force: true });
  }

  function flush(): void {
    clearTimeout(timer);
    const text = waiting;
    [waiting, timer] = ["", undefined];
    try {
      if (text) write(text);
    } catch {
      // A read-only home, or a rotation by another process, is no reason to fail the work. `doctor` reports the first.
    }
  }

  function log({ date, type: level, args: [text, worker] }: LogObject): void {
    const [time, message] = [date.toISOString(), redact(text)];
    const plain = () =>
      `${time} ${level.toUpperCase()} [${process.pid}${worker ? `/${worker}` : ""}] ${stripControlCharacters(message).replaceAll("\n", "\n  ")}`;
    waiting += `${settings["logging.structuredLogging"] ? JSON.stringify({ time, level, pid: process.pid, session, worker, message }) : plain()}\n`;
    timer ??= setTimeout(flush, flushAfterMs).unref();
  }

  const lowest = settings["logging.debugEnabled"] ? "debug" : settings["logging.level"];
  const logger = createConsola({
    level: LogLevels[lowest === "off" ? "silent" : lowest],
    throttle: 0,
    reporters: [{ log }],
  });
  return {
    flush,
    add(event) {
      if (event.type === "task_start") session = event.session;
      const entry = entryFor(event);
      if (entry) logger[entry[0]](entry[1], event.worker);
      if (event.type === "result") flush();
    },
  };
}
