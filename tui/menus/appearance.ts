import { accents, themeNames } from "../../lib/settings/themes.ts";
import { askConfirmation } from "../dialogs/approval.ts";
import { pick } from "../dialogs/questions.ts";
import type { Shell } from "../state.ts";
import { saveSetting } from "./settings.ts";

const looks = {
  "ui.colorTheme": { title: "Theme", names: themeNames as string[] },
  "ui.accent": { title: "Accent", names: Object.keys(accents) },
};

/** Each choice shows as it is highlighted. Enter keeps it for the session, and offers to save it. */
export async function chooseLook(shell: Shell, setting: keyof typeof looks): Promise<void> {
  const { title, names } = looks[setting];
  const initial = shell.settings[setting];
  const apply = (value: string) => Object.assign(shell.settings, { [setting]: value });
  const choices = names.map((value) => ({ value, label: value, hint: value === initial ? "current" : undefined }));
  const chosen = await pick(shell.dialogs, title, choices, { initial, onHighlight: ({ value }) => apply(value) });
  apply(chosen?.value ?? initial);
  if (chosen && (await askConfirmation(shell, `Save ${chosen.value} for future sessions?`, { ownsKeys: true })))
    saveSetting(shell, setting, chosen.value);
}
