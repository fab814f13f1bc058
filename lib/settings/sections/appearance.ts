import { setting } from "../setting.ts";

export const appearanceSettings = {
  "ui.colorTheme": setting(
    "'modern' | 'matrix' | 'default' | 'solarized-dark' | 'solarized-light' | 'monokai' | 'dracula' | 'nord' | 'gruvbox-dark' | 'one-dark'",
    "modern",
    "Colour theme.",
  ),
  "ui.notify": setting("boolean", true, "Ring or notify when the shell needs you and you are away."),
  "ui.accent": setting("'theme' | 'graphite' | 'forest' | 'ember'", "theme", "Colour of the shell's controls."),
};
