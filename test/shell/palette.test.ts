import { expect, test } from "bun:test";
import { tempProject, until } from "../support/project.ts";
import { callTool, say, scriptedProvider } from "../support/provider.ts";
import { keys } from "./harness.ts";
import { openShellProcess, savedSettings } from "./pty.ts";

async function palette(shell, words) {
  await shell.waitFor(/─ *\n › /);
  await until(() => !shell.screen().includes("╭─"));
  shell.type(keys.ctrl("p"));
  await shell.answer("Palette", words + keys.enter);
}

test("the palette edits settings, themes and integrations, and inserts a workflow before the draft", async () => {
  using project = tempProject();
  project.configure({ ai: { provider: "local", model: "m" }, mine: "kept" });
  project.write(`${project.cadetHome}/skills/tidy/SKILL.md`, "---\nname: tidy\ndescription: Tidies up\n---\nTidy.");
  await project.run(["mcp", "add", "files", "false"]);
  await using shell = openShellProcess(project, []);

  await shell.send("/preferences");
  await shell.answer("╭─ Settings", `performance.threads${keys.enter}`);
  await shell.answer("╭─ performance.threads", `${keys.ctrl("u")}99${keys.enter}`);
  await shell.answer("at most 8", `${keys.ctrl("u")}5${keys.enter}`);
  await shell.answer("Save this setting?", "y");
  await shell.waitFor("Saved performance.threads");

  await palette(shell, "accent");
  await shell.answer("╭─ Accent", "ember");
  await until(() => shell.raw().includes("38;2;240;135;77"));
  shell.type(keys.enter);
  await shell.answer("Save ember", "y");
  await shell.waitFor("Saved ui.accent");
  expect(savedSettings(project)).toMatchObject({ mine: "kept", performance: { threads: 5 }, ui: { accent: "ember" } });

  await palette(shell, "mcp");
  await shell.answer("› files", keys.enter);
  await shell.answer("› Disable", keys.enter);
  await until(async () => (await project.runJson(["mcp", "list", "-q"])).result.data[0].enabled === false);

  shell.type("the draft");
  await palette(shell, "skills");
  await shell.answer("Tidies up", keys.enter);
  await shell.waitFor("› /tidy the draft");
  await shell.answer("/tidy", `${keys.ctrl("u")}/ti`);
  await shell.waitFor(/\/tidy +Tidies up/);
});

test("the palette disables, enables and removes a plugin", async () => {
  using project = tempProject({ "kit/commands/greet.md": "Say hello." });
  project.configure({ ai: { provider: "local", model: "m" } });
  await project.run(["plugins", "add", "kit"]);
  const installed = async () => (await project.runJson(["plugins", "list"])).result.data;
  await using shell = openShellProcess(project, []);
  async function choose(action) {
    await palette(shell, "plugins");
    await shell.answer(/│ › kit/, keys.enter);
    await shell.answer("╭─ kit", action + keys.enter);
  }

  await choose("disable");
  await until(async () => (await installed())[0].enabled === false);
  await choose("enable");
  await until(async () => (await installed())[0].enabled);
  await choose("remove");
  await shell.answer("Remove kit?", "y");
  await until(async () => (await installed()).length === 0);
  await palette(shell, "plugins");
  await shell.waitFor("Add one with `/plugins add`");
});

test("the palette restores a checkpoint, and asks first even under automatic approval", async () => {
  using project = tempProject({ "notes.txt": "old\n" }, { git: true });
  await using provider = scriptedProvider([
    callTool("edit", { path: "notes.txt", old_string: "old", new_string: "new" }),
    say("Changed."),
  ]);
  await using shell = openShellProcess(project, ["-y"], { provider, rows: 40 });
  await shell.send("Update the notes");
  await shell.waitFor("1 file changed");

  await palette(shell, "checkpoint");
  await shell.answer("Which task?", keys.enter);
  await shell.answer("Which checkpoint?", keys.enter);
  await shell.answer("Files only", keys.enter);
  await shell.waitFor("1. Yes");
  expect(project.read("notes.txt")).toBe("new\n");
  shell.type("y");
  await shell.waitFor(/Restored checkpoint[\s\S]*`\/undo` reverses/);
  expect(project.read("notes.txt")).toBe("old\n");
});
