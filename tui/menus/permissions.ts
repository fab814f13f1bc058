import { pick } from "../dialogs/questions.ts";
import { note, type Shell } from "../state.ts";

/** Lists what "don't ask again" has allowed. Enter withdraws one. */
export async function openPermissions(shell: Shell): Promise<void> {
  const dispatcher = await shell.opened;
  // Another cadet may have changed the project's, and a query makes the status read them again.
  await dispatcher.query(["permissions"]);
  if (dispatcher.status().grants.length === 0)
    return note(
      shell,
      "info",
      'Nothing has been allowed with "don\'t ask again". /settings security shows your rules.',
    );
  for (let { grants } = dispatcher.status(); grants.length > 0; { grants } = dispatcher.status()) {
    const choices = grants.map(({ rule, label, lasts }) => ({ value: rule, label, hint: rule, tag: `this ${lasts}` }));
    const chosen = await pick(shell.dialogs, "Allowed without asking", choices, { verb: "withdraw" });
    if (!chosen) return;
    await dispatcher.query(["permissions", "remove", "--", chosen.value]);
    note(shell, "success", `cadet asks again about ${chosen.label}.`);
  }
}
