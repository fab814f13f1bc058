import { until } from "../support/project.ts";
import { openTerminal } from "../support/terminal.ts";
import { keys } from "./harness.ts";

export const savedSettings = (project) => JSON.parse(project.read(`${project.cadetHome}/config.json`));

/** The cadet process on a pty. Each step waits for its effect, so no two arrive as one read and pass for a paste. */
export function openShellProcess(project, args, options = {}) {
  const terminal = openTerminal(project, args, options);
  return {
    ...terminal,
    async send(line) {
      terminal.type(line);
      await terminal.waitFor(new RegExp(`─ *\\n [›$] ${RegExp.escape(line)}`));
      terminal.type(keys.enter);
      await terminal.waitFor(/─ *\n › (Ask, or|Type to)|╭─/);
    },
    /** Answers the dialog that shows some text. */
    async answer(shown, typed) {
      await terminal.waitFor(shown);
      terminal.type(typed);
    },
    /** The screen without what differs from run to run, for a snapshot. */
    frame: () =>
      terminal
        .screen()
        .replace(/^ +\S+\/project/, "   project")
        .replace(/ {2}[\d.]+m?s(?= ·|$)|(?<= {3})[\d.]+m?s(?= ·| *$)/gm, "")
        .replace(/ +\d+s ago/g, "  just now")
        .replace(/ +(local\/m)/, "  $1")
        .replace(/ {2,}(━.*)?context \d+% full.*/, "  (usage)")
        .replace(/[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏] (.*interrupt).*/, "* $1")
        .replace(/ *┃? *$/gm, "")
        .replace(/^[ ▄▀█✦]+$/gm, "")
        .replace(/\n{3,}/g, "\n\n"),
    idle: () => terminal.waitFor("› Ask, or describe a task"),
    /** Waits until the main screen, the cursor and the input modes are back. */
    restored() {
      const { buffer } = terminal.emulator;
      const state = () => ({
        screen: buffer.active.type,
        mouse: terminal.emulator.modes.mouseTrackingMode,
        paste: terminal.emulator.modes.bracketedPasteMode,
        cursor: terminal.raw().lastIndexOf("\x1b[?25h") > terminal.raw().lastIndexOf("\x1b[?25l"),
      });
      const ordinary = { screen: "normal", mouse: "none", paste: false, cursor: true };
      return until(
        () => Bun.deepEquals(state(), ordinary),
        () => `a restored terminal, not ${JSON.stringify(state())}`,
      );
    },
  };
}
