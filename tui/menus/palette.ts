import type { Choice } from "../../lib/events.ts";
import { exitCodes } from "../../lib/support/errors.ts";
import { stripControlCharacters } from "../../lib/support/text.ts";
import { screenCommands } from "../commands.ts";
import { pick, showPage } from "../dialogs/questions.ts";
import type { Dispatcher } from "../dispatcher.ts";
import { type HelpSection, shellHelp } from "../keys.ts";
import { enqueue, toggleMode } from "../requests.ts";
import type { Shell } from "../state.ts";
import { blank, bold, hang, muted, type Row, row, spaces, span, wrap } from "../text/rows.ts";
import { chooseLook } from "./appearance.ts";
import { browseSkills, manageIntegrations } from "./extensions.ts";
import { openPermissions } from "./permissions.ts";
import { editSettings } from "./settings.ts";

function sectionRows({ title, rows }: HelpSection, width: number): Row[] {
  const column = Math.max(...rows.map(([what]) => what.length)) + 2;
  const entry = ([what, effect]: [string, string]) =>
    width - column < 20
      ? wrap([span(what), muted(`  ${effect}`)], width)
      : hang([span(what), spaces(column - what.length)], wrap([muted(effect)], width - column));
  return [row(bold(title, "accent")), ...rows.flatMap(entry)];
}

export async function openHelp(shell: Shell): Promise<void> {
  const commands = [{ title: "Screens", commands: screenCommands }, ...(await shell.opened).commands()]
    .filter((group) => group.commands.length > 0)
    .map(
      ({ title, commands }): HelpSection => ({
        title,
        rows: commands.map(({ name, summary }) => [`/${name}`, stripControlCharacters(summary)]),
      }),
    );
  await showPage(shell.dialogs, "Help", (width) =>
    [...shellHelp, ...commands].flatMap((section) => [blank, ...sectionRows(section, width)]).slice(1),
  );
}

export async function openHistory({ composer, dialogs }: Shell): Promise<void> {
  const lines = composer.history.recent().map((value) => ({ value, label: value }));
  const chosen = await pick(dialogs, "History", lines, { wide: true, verb: "edit" });
  if (chosen) composer.load(chosen.value);
}

interface PaletteAction extends Choice {
  run(): unknown;
}

/** An action's value is the name by which `preferences` opens it. */
function actions(shell: Shell, dispatcher: Dispatcher): PaletteAction[] {
  const action = (value: string, label: string, hint: string, run: () => unknown) => ({ value, label, hint, run });
  const command = (value: string, label: string, line: string) =>
    action(value, label, line, () => enqueue(shell, shell.requestFor(line)));
  const { mode, approver } = dispatcher.status();
  const { settings } = shell;
  return [
    command("model", "Choose a model", "/model"),
    action("mode", `Switch to ${mode === "agent" ? "Plan" : "Agent"} mode`, "ctrl+t", () => toggleMode(shell)),
    action(
      "approval",
      `Turn automatic approval ${approver === "nobody" ? "off" : "on"}`,
      "shift+tab",
      dispatcher.toggleAutoApprove,
    ),
    action("permissions", "Permissions", "/permissions", () => openPermissions(shell)),
    command("diff", "Review changes", "/diff"),
    command("rewind", "Rewind", "/rewind"),
    command("sessions", "Sessions", "/resume"),
    action("settings", "Edit settings", "/preferences", () => editSettings(shell)),
    command("provider", "Provider and credentials", "/auth"),
    action("theme", "Appearance: theme", settings["ui.colorTheme"], () => chooseLook(shell, "ui.colorTheme")),
    action("accent", "Appearance: accent", "graphite, forest, ember", () => chooseLook(shell, "ui.accent")),
    command("history", "Branch from an earlier task", "/session history"),
    command("restore", "Restore a checkpoint", "/session restore"),
    command("new", "New conversation", "/new"),
    command("fork", "Fork this conversation", "/session fork"),
    action("skills", "Skills and workflows", "insert one", () => browseSkills(shell)),
    action("mcp", "MCP servers", "enable, disable, remove", () => manageIntegrations(shell, "MCP servers", "mcp")),
    action("plugins", "Plugins", "enable, disable, remove", () => manageIntegrations(shell, "Plugins", "plugins")),
    action("help", "Help", "F1", () => openHelp(shell)),
    action("quit", "Quit", "ctrl+q", () => shell.quit(exitCodes.done)),
  ];
}

export async function openPalette(shell: Shell): Promise<void> {
  await (await pick(shell.dialogs, "Palette", actions(shell, await shell.opened)))?.run();
}

export async function openPreferences(shell: Shell, section = "settings"): Promise<void> {
  await actions(shell, await shell.opened)
    .find(({ value }) => value === section)
    ?.run();
}
