export interface HelpSection {
  title: string;
  rows: [what: string, effect: string][];
}

/** The part of the help that is about the shell's window. It is plain data, so `help` prints it without OpenTUI. */
export const shellHelp: HelpSection[] = [
  {
    title: "What you type",
    rows: [
      ["text", "A message for the model"],
      ["/name, :name", "A command"],
      ["//text", "A message that starts with a slash"],
      ["!command", "Run a shell command, and give the model its output"],
      ["@path, @path:10-20", "Attach a file, a folder or some lines"],
    ],
  },
  {
    title: "Keys",
    rows: [
      ["Enter", "Send. During a task, the model gets it at its next step"],
      ["Alt+Enter", "During a task, send when it ends"],
      ["Shift+Enter, Ctrl+J", "New line (also a backslash and Enter)"],
      ["Ctrl+G, Ctrl+O", "Edit the draft in $EDITOR, open a paste in the draft"],
      ["Ctrl+R, Ctrl+F", "Search the history, search the transcript"],
      ["Esc Esc", "Rewind to before an earlier request"],
      ["Right", "Accept the predicted command, at the end of the line"],
      ["Up, Down", "Take back a waiting message, browse history, or scroll"],
      ["Ctrl+Left, Ctrl+Right", "Move by word (also with Alt, or Alt+B and Alt+F)"],
      ["Ctrl+W, Ctrl+U, Ctrl+_", "Delete a word, clear the draft, undo"],
      ["Tab", "Complete, or step through workers and results"],
      ["Shift+Tab", "Step back while one is focused, else toggle automatic approval"],
      ["Ctrl+T", "Switch between Agent and Plan"],
      ["Ctrl+P", "Open the palette"],
      ["F1, F2, F4", "Help, interrupt, select mode"],
      ["PageUp, PageDown", "Scroll"],
      ["Ctrl+Home, Ctrl+End", "Go to the top, follow the output"],
      ["Ctrl+L", "Clear the transcript"],
      ["Esc", "Leave a dialog, selection or result; else interrupt, or clear the draft"],
      ["Ctrl+C", "Interrupt or copy the selection; twice when idle, exit"],
      ["Ctrl+Z, Ctrl+Q", "Suspend, exit"],
    ],
  },
  {
    title: "Mouse",
    rows: [
      ["Click", "Open or close a step"],
      ["Drag", "Select, and copy on release; hold at an edge to scroll"],
      ["Wheel, scrollbar", "Scroll"],
    ],
  },
];
