import type { ResultEvent } from "../lib/events.ts";
import type { Runtime } from "../lib/runtime/context.ts";
import { setAutoApprove, switchMode } from "../lib/runtime/mode.ts";
import { schema, settingNames } from "../lib/settings/schema.ts";
import { CadetError, describeError } from "../lib/support/errors.ts";
import { Activity } from "./activity.ts";
import { isCommandName } from "./advice.ts";
import { refreshBranch } from "./branch.ts";
import { note, type Request, type Shell, showHint } from "./state.ts";

const mostQueued = 8;

/** Runs a request now, or after those before it. False when the queue is full. */
export function enqueue(shell: Shell, request: Request): boolean {
  if (shell.queue.length >= mostQueued) {
    showHint(shell, `${mostQueued} requests are already waiting`);
    return false;
  }
  shell.queue.push(request);
  runNext(shell);
  return true;
}

export function runNext(shell: Shell): void {
  const { runtime, screen } = shell;
  screen.redraw();
  const request = runtime && !shell.running && !shell.closing ? shell.queue.shift() : undefined;
  if (!runtime || !request) return;
  const abort = new AbortController();
  const finished = Promise.resolve()
    .then(() => request.run(runtime, abort.signal))
    .catch((error) => abort.signal.aborted || note(shell, "error", describeError(error)))
    .then(() => {
      shell.running = undefined;
      shell.dialogs.warning = undefined;
      if (shell.nextMode) switchMode(runtime, shell.nextMode);
      shell.nextMode = undefined;
      refreshBranch(shell);
      runNext(shell);
    });
  shell.running = { request, activity: new Activity(), abort, finished };
}

export function interrupt({ running }: Shell): void {
  running?.abort.abort();
}

const isCommand = (line: string): boolean => /^\/(?!\/)/.test(line);

/** A typed line as it may be shown and kept: a command that sets a credential loses its value. */
function withoutSecrets({ secrets }: Runtime, typed: string): string {
  const names = [...settingNames.filter((name) => schema[name].secret), "--provider-key"];
  const at = Math.min(...names.map((name) => typed.toLowerCase().indexOf(name.toLowerCase())).filter((at) => at >= 0));
  const isSetting = /^[/:]/.test(typed) && Number.isFinite(at);
  return secrets.redact(isSetting ? typed.slice(0, at) + typed.slice(at).replace(/[\s=]+\S.*/s, " …") : typed);
}

/** Says, once for each name, that a message which starts with a command's name went to the model. */
function pointOutCommand(shell: Shell, { groups }: Runtime, line: string): void {
  const word = line.split(/\s/, 1)[0] ?? "";
  if (shell.pointedOut.has(word) || !isCommandName(groups, word)) return;
  shell.pointedOut.add(word);
  note(shell, "info", `Sent to the model. To run the command, type /${word}.`);
}

async function loadImages({ workspace }: Runtime, paths: string[]) {
  if (paths.length === 0) return [];
  const { loadImage } = await import("../lib/workspace/image.ts");
  return Promise.all(paths.map(async (path) => (await loadImage(workspace, path)).image));
}

/** A line as a request. The transcript shows it as typed, and its markers are sent as what they stand for. */
export function lineRequest(shell: Shell, typed: string): Request {
  const routed = typed.replace(/^:(?=[a-z])/i, "/");
  const { line, images } = shell.composer.pastes.expand(routed, isCommand(routed));
  return {
    label: shell.runtime ? withoutSecrets(shell.runtime, typed) : typed,
    async run(runtime, signal) {
      shell.conversation.main.transcript.add({ kind: "request", text: withoutSecrets(runtime, typed) });
      pointOutCommand(shell, runtime, line);
      // Only what was typed can make a line a command. A paste that starts with a slash is a message.
      const escaped = !routed.startsWith("/") && line.startsWith("/") ? `/${line}` : line;
      return shell.dispatcher.submit(runtime, escaped, { signal, images: await loadImages(runtime, images) });
    },
  };
}

async function remember(shell: Shell, runtime: Runtime, typed: string): Promise<void> {
  try {
    runtime.secrets.markStale();
    shell.composer.history.add(withoutSecrets(runtime, typed));
  } catch (error) {
    showHint(shell, `History is not saved: ${describeError(error)}`);
  }
}

export function sendDraft(shell: Shell): void {
  const { composer, conversation } = shell;
  const typed = composer.text.trim();
  if (!typed) return;
  const unknown = composer.pastes.unknownMarker(typed);
  const warning = `${unknown} is no longer held. Enter again sends it as text`;
  if (unknown && shell.hint?.text !== warning) {
    showHint(shell, warning);
    return;
  }
  if (!enqueue(shell, lineRequest(shell, typed))) return;
  void shell.opened.then((runtime) => remember(shell, runtime, typed));
  shell.hint = undefined;
  composer.sent();
  conversation.unfocus();
}

/** Runs a command for its data, and shows nothing of it. Call it only from within a request. */
export async function query(shell: Shell, runtime: Runtime, line: string, signal: AbortSignal): Promise<ResultEvent> {
  shell.querying = true;
  const result = await shell.dispatcher.submit(runtime, line, { signal, images: [] }).finally(() => {
    shell.querying = false;
  });
  if (result.status !== "done") throw new CadetError(result.error ?? result.text, result.status);
  return result;
}

export function toggleMode(shell: Shell): void {
  const { runtime } = shell;
  if (!runtime) return;
  const mode = (shell.nextMode ?? runtime.mode) === "agent" ? "plan" : "agent";
  if (!shell.running) switchMode(runtime, mode);
  else {
    shell.nextMode = mode;
    showHint(shell, `${mode === "plan" ? "Plan" : "Agent"} mode applies when this run ends`);
  }
}

export function toggleApproval({ runtime }: Shell): void {
  if (runtime) setAutoApprove(runtime, !runtime.autoApprove);
}
