import { CadetError } from "../../lib/support/errors.ts";
import { pick } from "../dialogs/questions.ts";
import { note, type Shell } from "../state.ts";

const byDefault = "default";

/** Sets the reasoning effort for this session, and asks for it when it is not named. */
export async function chooseEffort(shell: Shell, named = ""): Promise<void> {
  const dispatcher = await shell.opened;
  const { model = "This model", effort: current = byDefault } = dispatcher.status();
  const efforts = await dispatcher.efforts();
  if (efforts.length === 0) return note(shell, "info", `${model} has no effort to set.`);
  const levels = [byDefault, ...efforts];
  const choices = levels.map((value) => ({ value, label: value, tag: value === current ? "current" : undefined }));
  const level =
    named.toLowerCase() || (await pick(shell.dialogs, "How much effort?", choices, { initial: current }))?.value;
  if (!level) return;
  if (!levels.includes(level)) throw new CadetError(`${model} takes these efforts: ${levels.join(", ")}.`);
  dispatcher.setEffort(level === byDefault ? undefined : level);
  note(shell, "success", `The effort is ${level === byDefault ? "the model's own" : level} for this session.`);
}

export async function chooseModel(shell: Shell): Promise<void> {
  const dispatcher = await shell.opened;
  const { data } = await dispatcher.submit("/model", { signal: shell.running?.abort.signal ?? AbortSignal.abort() });
  const switched = (data as { switched?: boolean } | undefined)?.switched;
  if (switched && (await dispatcher.efforts()).length > 0) await chooseEffort(shell);
}
