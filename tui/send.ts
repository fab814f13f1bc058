// What Enter does with the draft.

import { describeError } from "../lib/support/errors.ts";
import { isCommandName } from "./advice.ts";
import { screenCommandFor } from "./commands.ts";
import type { Dispatcher } from "./dispatcher.ts";
import { enqueue } from "./requests.ts";
import { note, type Request, type RunningRequest, type Shell, showHint } from "./state.ts";

const withSlash = (typed: string): string => typed.replace(/^:(?=[a-z])/i, "/");

const isMessage = (typed: string): boolean => !/^(\/(?!\/)|!)/.test(withSlash(typed));

/** A bare word such as `undo` is more likely a command without its slash than a message. A sentence is a message. */
function pointOutCommand(shell: Shell, dispatcher: Dispatcher, line: string): void {
  if (isCommandName(dispatcher, line)) note(shell, "info", `Sent to the model. To run the command, type /${line}.`);
}

/** A line as a request. The transcript shows it as typed, and its markers are sent as what they stand for. */
export function lineRequest(shell: Shell, typed: string): Request {
  const routed = withSlash(typed);
  const { line, images: paths } = shell.composer.pastes.expand(routed, !isMessage(typed));
  const shown = shell.dispatcher?.withoutSecrets(typed);
  return {
    label: shown ?? typed,
    typed,
    isMessage: isMessage(typed),
    async run(dispatcher, signal, inbox) {
      const onScreen = isMessage(typed) ? undefined : await screenCommandFor(dispatcher, routed);
      if (onScreen) return onScreen(shell);
      shell.conversation.main.transcript.add({ kind: "request", text: shown ?? dispatcher.withoutSecrets(typed) });
      pointOutCommand(shell, dispatcher, line);
      // Only what was typed can make a line a command. A paste that starts with a slash or `!` is a message.
      const start = /^[/!]/.test(routed) ? "" : line.trimStart()[0];
      const escaped = start === "/" ? `/${line.trimStart()}` : start === "!" ? ` ${line}` : line;
      const images = paths.length > 0 ? await dispatcher.loadImages(paths) : [];
      return dispatcher.submit(escaped, { signal, images, inbox });
    },
  };
}

/** A command that asks no model takes no message, which must then keep its place in the queue. */
const canSteer = ({ request, mode }: RunningRequest): boolean => request.isMessage === true || mode !== undefined;

async function steer(shell: Shell, run: RunningRequest, typed: string): Promise<void> {
  const dispatcher = shell.dispatcher as Dispatcher;
  const { line, images: paths } = shell.composer.pastes.expand(typed.replace(/^\//, ""), false);
  try {
    const images = paths.length > 0 ? await dispatcher.loadImages(paths) : [];
    if (shell.running === run) run.inbox.push({ text: line, images, label: dispatcher.withoutSecrets(typed), typed });
    else shell.composer.putBack(typed);
  } catch (error) {
    note(shell, "error", describeError(error));
    shell.composer.putBack(typed);
  }
  shell.screen.redraw();
}

async function remember(shell: Shell, typed: string): Promise<void> {
  const dispatcher = await shell.opened;
  try {
    shell.composer.history.add(dispatcher.withoutSecrets(typed));
  } catch (error) {
    showHint(shell, `History is not saved: ${describeError(error)}`);
  }
}

/** During a run, a message goes to the model's next step unless it is to wait for the end, as a command always does. */
export function sendDraft(shell: Shell, { afterTask = false } = {}): void {
  const { composer, conversation, running, dialogs } = shell;
  const typed = composer.text.trim();
  if (!typed) return;
  const unknown = composer.pastes.unknownMarker(typed);
  const warning = `${unknown} is no longer held. Enter again sends it as text`;
  if (unknown && shell.hint?.text !== warning) {
    showHint(shell, warning);
    return;
  }
  shell.hint = undefined;
  const question = dialogs.current?.dialog;
  if (question?.answerInWords && isMessage(typed)) question.answerInWords(composer.pastes.expand(typed, false).line);
  else if (running && canSteer(running) && isMessage(typed) && !afterTask) void steer(shell, running, typed);
  else if (!enqueue(shell, lineRequest(shell, typed))) return;
  if (question?.isOffer) dialogs.current?.cancel();
  void remember(shell, typed);
  composer.sent();
  conversation.unfocus();
}
