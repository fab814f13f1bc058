import { expect, test } from "bun:test";
import { tempProject, until } from "../support/project.ts";
import { callCadet, scriptedProvider } from "../support/provider.ts";
import { openTerminal } from "../support/terminal.ts";

/** Runs several commands in one process. */
const script = (project, ...lines) => project.run(["execute", "-"], { stdin: lines.join("\n") });

test("a theme lasts one run unless it is saved, and reset removes the saved one", async () => {
  using project = tempProject();
  const unsaved = await script(project, "theme set Nord", "theme current", "theme list");
  expect(unsaved.stdout).toMatch(/^nord\n[\s\S]*^\* nord$/m);
  expect(unsaved.stderr).toContain("-s saves it");
  expect((await script(project, "theme current", "theme set dracula -s")).stdout).toStartWith("modern\n");
  const reset = await script(project, "settings ui.colorTheme", "theme reset -s", "theme current");
  expect(reset.stdout).toMatch(/^dracula\n.*\nmodern\n$/);
  expect(project.read(`${project.cadetHome}/config.json`)).not.toContain("colorTheme");
});

test("validate measures contrast, and a mistyped theme is refused with a suggestion", async () => {
  using project = tempProject();
  const { code, stdout, stderr } = await script(project, "theme validate matrix", "theme set drcula -s");
  expect(stdout).toMatch(/accent +15\.\d +1\.\d low/);
  expect(stderr).toContain("Did you mean dracula?");
  expect(code).toBe(1);
});

test("a preview is drawn in that theme's colours", async () => {
  using project = tempProject();
  await using terminal = openTerminal(project, ["theme", "preview", "dracula"]);
  await until(() => terminal.raw().includes("\x1b[38;2;189;147;249m#bd93f9"));
});

test.each([
  [["-i"], "needs a terminal"],
  [["preferences"], "cadet config"],
])("%j without a terminal fails at once and says what to do", async (args, advice) => {
  using project = tempProject();
  const { code, stderr } = await project.run(args);
  expect([code, stderr]).toEqual([1, expect.stringContaining(advice)]);
});

test("a model's quit ends only its own run", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([callCadet("quit")]);
  const { code, stdout } = await project.run(["execute", "-"], { provider, stdin: "chat hello\ntheme current" });
  expect([code, stdout]).toEqual([0, expect.stringContaining("modern")]);
});
