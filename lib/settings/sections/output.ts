import { optional, setting } from "../setting.ts";

export const outputSettings = {
  "ui.colorEnabled": setting("boolean", true, "Use colour on a terminal."),
  "ui.verbosityLevel": setting("0 <= number.integer <= 2", 1, "0 prints only problems, 1 progress, 2 everything."),
  "ui.showReasoning": setting(
    "boolean",
    false,
    "Show the provider's summary of the reasoning, in the shell and in --json.",
  ),
  "ui.interactivePrompts": setting(
    "boolean",
    true,
    "Ask questions on the terminal. False acts as if nobody were there.",
  ),
  "ui.showCommandOutput": setting("boolean", false, "Print all of each step's output.", {
    property: "cadet.showCommandOutput",
  }),
  "ui.showMetrics": setting("boolean", true, "Print tokens and time for each request.", {
    property: "cadet.metrics.show",
  }),
  "ui.terminalWidth": optional("number.integer >= 0", "Width to wrap messages to. 0 never wraps.", {
    property: "cadet.terminalWidth",
  }),
};
