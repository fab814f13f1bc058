// Goes back to just before an earlier request: the conversation, the files, or both.

import { describeError, statusOf } from "../../lib/support/errors.ts";
import { headline, plural } from "../../lib/support/text.ts";
import { formatAge } from "../../lib/support/time.ts";
import { draftOfMessage } from "../composer/draft.ts";
import { askInPanel } from "../dialogs/panel.ts";
import { pick } from "../dialogs/questions.ts";
import type { Dispatcher } from "../dispatcher.ts";
import { note, type Shell } from "../state.ts";

const parts = [
  { value: "both", label: "The conversation and the files" },
  { value: "conversation", label: "The conversation only" },
  { value: "files", label: "The files only" },
];

async function askWhichParts(shell: Shell, request: string): Promise<string | undefined> {
  const question = `What should go back?\nTo before: ${headline(request, 200)}`;
  const panel = { question, heading: "Rewind", options: parts, escape: "cancel", ownsKeys: true };
  return (await askInPanel(shell, { ...panel, tone: "accent" }))?.value;
}

/** The restore lists its files and asks first. Gives its report, or `undefined` if it did not happen in full. */
async function rewindFiles(shell: Shell, dispatcher: Dispatcher, task: string): Promise<string | undefined> {
  const words = ["task", "restore", task, "start", "files-only"];
  try {
    const { data } = await dispatcher.query(words, shell.running?.abort.signal);
    return `Put back ${plural((data as { restored: string[] }).restored.length, "file")}. /undo reverses that.`;
  } catch (error) {
    if (statusOf(error) === "stopped") note(shell, "info", "Nothing was rewound.");
    else
      note(
        shell,
        "error",
        `${describeError(error)}\nThe command was /${words.join(" ")}. The conversation is unchanged.`,
      );
    return undefined;
  }
}

export async function openRewind(shell: Shell): Promise<void> {
  const dispatcher = await shell.opened;
  const { turns } = await dispatcher.pastConversation();
  const requests = turns.flatMap((turn) =>
    turn.kind === "request" && turn.task ? { ...turn.task, text: turn.text } : [],
  );
  if (requests.length === 0) return note(shell, "info", "There is no earlier request to go back to.");
  const choices = requests.map(({ id, text, time, changedFiles = [], images }, index) => {
    const changed = changedFiles.length > 0 ? `${plural(changedFiles.length, "file")} changed` : "";
    return { value: id, label: text, tag: `${changed}  ${formatAge(time).padStart(8)}`, index, images };
  });
  const chosen = await pick(shell.dialogs, "Rewind to before which request?", choices.toReversed(), { wide: true });
  if (!chosen) return;

  const mayHaveChangedFiles = requests.slice(chosen.index).some(({ changedFiles }) => changedFiles?.length !== 0);
  const wanted = mayHaveChangedFiles ? await askWhichParts(shell, chosen.label) : "conversation";
  const files =
    wanted === "conversation" ? "No file was touched." : wanted && (await rewindFiles(shell, dispatcher, chosen.value));
  if (!files) return;
  if (wanted !== "files") await dispatcher.rewindConversation(chosen.value);
  const conversation = wanted === "files" ? "" : "Rewound the conversation; /resume still has the old one. ";
  shell.conversation.take({ type: "notice", level: "success", text: conversation + files });
  const markers = chosen.images.map((image) => shell.composer.pastes.holdImage(image));
  shell.composer.putBack([draftOfMessage(chosen.label), ...markers].join(" "));
}
