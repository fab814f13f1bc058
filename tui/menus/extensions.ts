import { withSlashes } from "../advice.ts";
import { quoteWord } from "../composer/pastes.ts";
import { askConfirmation } from "../dialogs/approval.ts";
import { pick } from "../dialogs/questions.ts";
import { enqueue } from "../requests.ts";
import { note, type Shell } from "../state.ts";

interface ListedExtension {
  name: string;
  description?: string;
  enabled?: boolean;
}

/** Lets the person pick from a command's list, once the running request is done. */
function pickListed(shell: Shell, title: string, words: string[], then: (item: ListedExtension) => unknown): void {
  enqueue(shell, {
    label: title,
    async run(dispatcher, signal) {
      const { data, note: howToAdd = "There are none." } = await dispatcher.query(words, signal);
      const choices = (data as ListedExtension[]).map((item) => ({
        item,
        value: item.name,
        label: item.name,
        hint: [item.enabled === false && "disabled", item.description].filter(Boolean).join(" · "),
      }));
      if (choices.length === 0) return note(shell, "info", withSlashes(dispatcher, howToAdd));
      const chosen = await pick(shell.dialogs, title, choices, { signal });
      if (chosen) await then(chosen.item);
    },
  });
}

/** Puts a skill or workflow before the draft, and sends nothing. */
export function browseSkills(shell: Shell): void {
  const { composer } = shell;
  pickListed(shell, "Skills and workflows", ["skills"], ({ name }) => composer.set(`/${name} ${composer.text}`));
}

export function manageIntegrations(shell: Shell, title: string, command: "mcp" | "plugins"): void {
  pickListed(shell, title, [command, "list", ...(command === "mcp" ? ["--quick"] : [])], async ({ name, enabled }) => {
    const action = await pick(shell.dialogs, name, [
      enabled === false ? { value: "enable", label: "Enable" } : { value: "disable", label: "Disable" },
      { value: "remove", label: "Remove" },
    ]);
    if (
      !action ||
      (action.value === "remove" && !(await askConfirmation(shell, `Remove ${name}?`, { ownsKeys: true })))
    )
      return;
    enqueue(shell, shell.requestFor(`/${command} ${action.value} ${quoteWord(name)}`));
  });
}
