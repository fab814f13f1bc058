import type { Settings } from "./schema.ts";

export interface Theme {
  accent: string;
  success: string;
  warning: string;
  error: string;
  muted: string;
}

const theme = (accent: string, success: string, warning: string, error: string, muted: string): Theme => ({
  accent,
  success,
  warning,
  error,
  muted,
});

export const themes: Record<Settings["ui.colorTheme"], Theme> = {
  modern: theme("#5b9cf5", "#3fb56f", "#d9a032", "#ef5f67", "#8b919b"),
  matrix: theme("#00ff41", "#00d936", "#b6ff00", "#ff3b30", "#3d8f4c"),
  default: theme("#2aa7c9", "#34a853", "#c9a100", "#e04343", "#8a8a8a"),
  "solarized-dark": theme("#268bd2", "#859900", "#b58900", "#dc322f", "#657b83"),
  "solarized-light": theme("#268bd2", "#859900", "#b58900", "#dc322f", "#839496"),
  monokai: theme("#66d9ef", "#a6e22e", "#e6db74", "#f92672", "#908b75"),
  dracula: theme("#bd93f9", "#50fa7b", "#f1fa8c", "#ff5555", "#7786b8"),
  nord: theme("#88c0d0", "#a3be8c", "#ebcb8b", "#bf616a", "#7b88a1"),
  "gruvbox-dark": theme("#83a598", "#b8bb26", "#fabd2f", "#fb4934", "#928374"),
  "one-dark": theme("#61afef", "#98c379", "#e5c07b", "#e06c75", "#7f848e"),
};
