import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { shellLaunch } from "../../actions/shell.ts";
import { quote } from "../../commands/words.ts";
import { captureEnds } from "../../process/capture.ts";
import { runProcess } from "../../process/run.ts";
import { type Context, notify } from "../../runtime/context.ts";
import { sessionFile } from "../../session/session.ts";
import { firstChars } from "../../support/cut.ts";
import { isRecord, parseObject } from "../../support/json.ts";
import { headline, keepEnds } from "../../support/text.ts";
import { formatDuration } from "../../support/time.ts";
import { type Fields, locationVariables } from "../setup-files.ts";
import type { Hook } from "./config.ts";

/** A reply in JSON must be read whole. What is then passed on is shorter. */
const maxOutputChars = 1_000_000;
const maxMessageChars = 10_000;

/** What a hook's exit code and output come to. */
export interface HookReply {
  /** `stop` ends the task. `failed` is any exit code but 0 and 2. */
  verdict: "pass" | "block" | "ask" | "stop" | "failed" | "timeout";
  /** The reason, or after `pass` whatever it has to add. */
  message: string;
  /** The input that it wants the tool called with instead. */
  updatedInput?: Fields;
}

function interpret(exitCode: number, stdout: string, stderr: string, context: Context): HookReply {
  const json = parseObject(stdout);
  const specific = isRecord(json?.hookSpecificOutput) ? json.hookSpecificOutput : {};
  const text = (...values: unknown[]) => values.filter((value) => value && typeof value === "string").join("\n");
  const reason = text(specific.permissionDecisionReason, json?.reason, specific.additionalContext);
  if (json?.systemMessage) notify(context, "info", text(json.systemMessage));
  if (json?.continue === false) return { verdict: "stop", message: text(json.stopReason) || reason };
  if (exitCode === 2 || json?.decision === "block" || specific.permissionDecision === "deny") {
    return { verdict: "block", message: json ? reason || stderr : text(stderr, stdout) };
  }
  if (specific.permissionDecision === "ask") return { verdict: "ask", message: reason };
  if (exitCode !== 0) return { verdict: "failed", message: text(`Exit code ${exitCode}.`, stderr, stdout) };
  const updatedInput = isRecord(specific.updatedInput) ? specific.updatedInput : undefined;
  return { verdict: "pass", message: json ? text(specific.additionalContext) : stdout, updatedInput };
}

function commonFields({ event }: Hook, { runtime, workspace }: Context): Fields {
  const id = runtime.session?.id;
  return {
    hook_event_name: event,
    session_id: id,
    transcript_path: id && sessionFile(workspace, id),
    cwd: workspace.cwd,
    permission_mode: runtime.mode === "plan" ? "plan" : runtime.autoApprove ? "bypassPermissions" : "default",
  };
}

/** Runs one hook with the event as JSON on its standard input. */
export async function runHook(hook: Hook, fields: Fields, context: Context): Promise<HookReply> {
  const { runtime, workspace, settings, signal } = context;
  const timeoutMs = (hook.timeoutSeconds ?? settings["hooks.timeoutSeconds"]) * 1000;
  // A process's two outputs arrive as one, and a hook's mean different things.
  const folder = mkdtempSync(join(tmpdir(), "cadet-hook-"));
  const errors = Bun.file(join(folder, "stderr"));
  try {
    // A project's hook runs the project's scripts, which a model can edit. It must not be a way out of confinement.
    const confined = hook.file.scope === "project";
    const launch = await shellLaunch(`exec 2>${quote(join(folder, "stderr"))}\n${hook.command}`, {
      ...context,
      confined,
    });
    const stdout = captureEnds(maxOutputChars);
    const env = { ...launch.env, ...locationVariables(workspace, hook.file.plugin) };
    const stdin = `${JSON.stringify({ ...commonFields(hook, context), ...fields })}\n`;
    const options = { ...launch, cwd: workspace.root, env, stdin, onOutput: stdout.add };
    const { exitCode, stopped } = await runProcess(options, timeoutMs, signal);
    signal.throwIfAborted();
    if (stopped) {
      return {
        verdict: "timeout",
        message: `\`${headline(hook.command)}\` did not end in ${formatDuration(timeoutMs)}.`,
      };
    }
    // Four bytes hold any character, so the one that the byte limit may halve lies past the cut.
    const written = (await errors.exists()) ? await errors.slice(0, 4 * maxOutputChars).text() : "";
    const stderr = firstChars(written, maxOutputChars);
    const reply = interpret(exitCode, stdout.text().trim(), stderr.trim(), context);
    return { ...reply, message: keepEnds(runtime.secrets.redact(reply.message), maxMessageChars, () => "cut") };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
