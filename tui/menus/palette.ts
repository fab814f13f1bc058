import type { Choice } from "../../lib/events.ts";
import type { Runtime } from "../../lib/runtime/context.ts";
import { exitCodes } from "../../lib/support/errors.ts";
import { stripControlCharacters } from "../../lib/support/text.ts";
import { pick, showPage } from "../dialogs/questions.ts";
import { type HelpSection, shellHelp } from "../keys.ts";
import { enqueue, lineRequest, toggleApproval, toggleMode } from "../requests.ts";
import type { Shell } from "../state.ts";
import { blank, bold, hang, muted, type Row, row, spaces, span, wrap } from "../text/rows.ts";
import { chooseLook } from "./appearance.ts";
import { browseSkills, manageIntegrations } from "./extensions.ts";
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
  const commands = (await shell.opened).groups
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
  const chosen = await pick(dialogs, "Recent history", lines);
  if (chosen) composer.set(stripControlCharacters(chosen.value));
}

interface Action extends Choice {
  run(): unknown;
}

/** An action's value is the name by which `preferences` opens it. */
function actions(shell: Shell, runtime: Runtime): Action[] {
  const action = (value: string, label: string, hint: string, run: () => unknown) => ({ value, label, hint, run });
  const command = (value: string, label: string, line: string) =>
    action(value, label, line, () => enqueue(shell, lineRequest(shell, line)));
  const { mode, autoApprove, settings } = runtime;
  return [
    command("model", "Choose a model", "/model"),
    action("mode", `Switch to ${mode === "agent" ? "Plan" : "Agent"} mode`, "ctrl+t", () => toggleMode(shell)),
    action("approval", `Turn automatic approval ${autoApprove ? "off" : "on"}`, "shift+tab", () =>
      toggleApproval(shell),
    ),
    action("settings", "Edit settings", "/preferences", () => editSettings(shell, runtime)),
    command("provider", "Provider and credentials", "/auth"),
    action("theme", "Appearance: theme", settings["ui.colorTheme"], () => chooseLook(shell, runtime, "ui.colorTheme")),
    action("accent", "Appearance: accent", "graphite, forest, ember", () => chooseLook(shell, runtime, "ui.accent")),
    command("history", "Saved conversations", "/session history"),
    command("restore", "Restore a checkpoint", "/session restore"),
    command("new", "New conversation", "/session new"),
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
