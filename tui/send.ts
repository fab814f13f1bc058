// What Enter does with the draft.

import { describeError } from "../lib/support/errors.ts";
import { isCommandName } from "./advice.ts";
import { screenCommandFor } from "./commands.ts";
import { parseDraft, trimDraft } from "./composer/draft.ts";
import type { Paste } from "./composer/pastes.ts";
import type { Dispatcher, PastedImage } from "./dispatcher.ts";
import { enqueue } from "./requests.ts";
import { note, type Request, type RunningRequest, type Shell, showHint } from "./state.ts";

/** A path of several parts, or a comment. */
const startsLikeNoCommand = /^\/([^\s/]+\/|\*)/;

const loadImages = (dispatcher: Dispatcher, pastes: Paste[]): Promise<PastedImage[]> =>
  Promise.all(pastes.map(({ image, text }) => image ?? dispatcher.loadImage(text)));

/** A message as a line for the dispatcher, which would take a leading slash or `!` for a command. */
function escapeMessage(message: string): string {
  const start = message.trimStart();
  if (start.startsWith("/")) return `/${start}`;
  return start.startsWith("!") ? ` ${message}` : message;
}

/** A bare word such as `undo` is more likely a command without its slash than a message. A sentence is a message. */
function pointOutCommand(shell: Shell, dispatcher: Dispatcher, line: string): void {
  if (isCommandName(dispatcher, line)) note(shell, "info", `Sent to the model. To run the command, type /${line}.`);
}

/** A line as a request. The transcript shows it as typed, and its markers are sent as what they stand for. */
export function lineRequest(shell: Shell, typed: string): Request {
  // Only what was typed can make a line a command, so its kind is read before its markers are expanded.
  const { kind, text } = parseDraft(typed);
  const isMessage = kind === "message";
  const { line, images: pasted } = shell.composer.pastes.expand(text, !isMessage);
  const shown = shell.dispatcher?.withoutSecrets(typed);
  return {
    label: shown ?? typed,
    typed,
    isMessage,
    async run(dispatcher, signal, inbox) {
      const onScreen = isMessage ? undefined : await screenCommandFor(dispatcher, text);
      if (onScreen) return onScreen(shell);
      const request = (shown ?? dispatcher.withoutSecrets(typed)).trimStart();
      shell.conversation.main.transcript.add({ kind: "request", text: request });
      pointOutCommand(shell, dispatcher, line);
      const images = pasted.length > 0 ? await loadImages(dispatcher, pasted) : [];
      return dispatcher.submit(isMessage ? escapeMessage(line) : line, { signal, images, inbox });
    },
  };
}

/** A command that asks no model takes no message, which must then keep its place in the queue. */
const canSteer = ({ request, mode }: RunningRequest): boolean => request.isMessage === true || mode !== undefined;

async function steer(shell: Shell, run: RunningRequest, typed: string): Promise<void> {
  const dispatcher = shell.dispatcher as Dispatcher;
  const { line, images: pasted } = shell.composer.pastes.expand(parseDraft(typed).text, false);
  const label = dispatcher.withoutSecrets(typed).trimStart();
  try {
    const images = pasted.length > 0 ? await loadImages(dispatcher, pasted) : [];
    if (shell.running === run) run.inbox.push({ text: line, images, label, typed });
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
  const typed = trimDraft(composer.text);
  if (running) dialogs.noteSubmit();
  if (!typed) return;
  const unknown = composer.pastes.unknownMarker(typed);
  const warning = `${unknown} is no longer held. Enter again sends it as text`;
  if (unknown && shell.hint?.text !== warning) {
    showHint(shell, warning);
    return;
  }
  shell.hint = undefined;
  const isMessage = parseDraft(typed).kind === "message";
  const question = dialogs.current?.dialog;
  // An answer may well be a path or a route, so it is never read as a command. Alt+Enter queues one.
  if (question?.answerInWords && !afterTask) question.answerInWords(composer.pastes.expand(typed, false).line.trim());
  else if (startsLikeNoCommand.test(typed)) {
    showHint(shell, "Not a command. Start with // to send it as a message");
    return;
  } else if (running && canSteer(running) && isMessage && !afterTask) void steer(shell, running, typed);
  else if (!enqueue(shell, lineRequest(shell, typed))) return;
  if (question?.isOffer) dialogs.current?.cancel();
  void remember(shell, typed);
  composer.sent();
  conversation.unfocus();
}
