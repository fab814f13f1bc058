// Goes back to just before an earlier request: the conversation, the files, or both.

import { formatAge } from "../../lib/support/time.ts";
import { pick } from "../dialogs/questions.ts";
import { note, type Shell } from "../state.ts";

export async function openRewind(shell: Shell): Promise<void> {
  const dispatcher = await shell.opened;
  const { turns } = await dispatcher.pastConversation();
  const requests = turns.flatMap((turn) =>
    turn.kind === "request" && turn.task ? { value: turn.task, label: turn.text, tag: formatAge(turn.time ?? 0) } : [],
  );
  if (requests.length === 0) return note(shell, "info", "There is no earlier request to go back to.");
  const chosen = await pick(shell.dialogs, "Rewind to before which request?", requests.toReversed(), { wide: true });
  if (!chosen) return;
  await dispatcher.rewindConversation(chosen.value);
  shell.composer.load(chosen.label);
}
