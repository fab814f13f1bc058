import { expect, test } from "bun:test";
import { statSync } from "node:fs";
import * as fc from "fast-check";
import { saveSettings } from "../../lib/settings/files.ts";
import { fromFile, resolveSettings } from "../../lib/settings/load.ts";
import { schema, settingNames } from "../../lib/settings/schema.ts";
import { validateSetting } from "../../lib/settings/values.ts";
import { tempProject } from "../support/project.ts";

const userFile = (project, name = "config.json") => `${project.cadetHome}/${name}`;
const shown = async (project, name, args = [], env = {}) =>
  (await project.run([...args, "config", name], { env })).stdout.trim();

test("every default is valid", async () => {
  for (const name of settingNames.filter((each) => schema[each].fallback !== undefined)) {
    expect(await validateSetting({ name, keys: [] }, schema[name].fallback, "the default")).toEqual(
      schema[name].fallback,
    );
  }
});

test("a file as people write it is read, and a save keeps its comments and unknown keys", async () => {
  using project = tempProject();
  project.write(
    userFile(project),
    '\ufeff{\r\n  // mine\r\n  "AI": { "Model": "a", "effort": "HIGH", },\r\n  "other": [1],\r\n}\r\n',
  );
  expect([await shown(project, "ai.model"), await shown(project, "ai.effort")]).toEqual(["a", "high"]);

  await project.run(["config", "ai.model", "b"]);
  expect(project.read(userFile(project))).toMatch(/\/\/ mine[\s\S]*"Model": "b"[\s\S]*"other": \[1\]/);
  expect(statSync(userFile(project)).mode & 0o777).toBe(0o600);
});

test("only chosen values are saved, and one can be removed", async () => {
  using project = tempProject();
  await project.run(["config", "security.deny", "bash(curl*), read(secret/*)"]);
  await project.run(["config", "ai.modelContextTokens.openai/gpt-5.1", "9000"]);
  await project.run(["config", "ui.showMetrics", "off"]);
  await project.run(["config", "ui.showMetrics", "--unset"]);
  expect(JSON.parse(project.read(userFile(project)))).toEqual({
    version: 1,
    security: { deny: ["bash(curl*)", "read(secret/*)"] },
    ai: { modelContextTokens: { "openai/gpt-5.1": 9000 } },
    ui: {},
  });
});

test("YAML works too", async () => {
  using project = tempProject();
  project.write(userFile(project, "config.yaml"), "# mine\nai:\nui:\n  colorTheme: nord\n");
  await project.run(["config", "ai.model", "b"]);
  expect([await shown(project, "ai.model"), await shown(project, "ui.colorTheme")]).toEqual(["b", "nord"]);
  expect(project.read(userFile(project, "config.yaml"))).toStartWith("# mine\n");
});

test.each([
  ['{"security": {"commandApproval": "yes"}}', 'security.commandApproval must be "auto" or "manual"'],
  ['{"ai": {"maxTokens": -1}}', "ai.maxTokens must be"],
  ['{"ai": 3}', "ai must be an object"],
  ['{\n"ai": {"model": "a"\n"x": 1}}', "comma expected on line 3"],
  ["[]", "must hold one object"],
  ['{"version": 2}', "newer than this cadet"],
])("%s is named as the problem, and is never overwritten", async (text, message) => {
  using project = tempProject();
  project.write(userFile(project), text);
  const { code, stderr } = await project.run(["config", "ai.model", "b"]);
  expect(stderr).toContain(message);
  expect([code, project.read(userFile(project))]).toEqual([1, text]);
});

test("a wrong value or name is refused, and a misspelled key in the file is pointed out", async () => {
  using project = tempProject();
  expect((await project.run(["config", "performance.threads", "9"])).stderr).toContain(
    "performance.threads must be at most 8",
  );
  expect((await project.run(["config", "ai.modle", "x"])).stderr).toContain("Did you mean ai.model?");
  project.configure({ security: { readOnlyMod: true } });
  expect((await project.run(["ls"])).stderr).toContain("Did you mean security.readOnlyMode?");
});

test("flags outrank variables, which outrank the project's file, which outranks the user's", async () => {
  using project = tempProject();
  await project.run(["config", "ai.model", "user"]);
  await project.run(["config", "ai.model", "project", "--project"]);
  const env = { CADET_AI_MODEL: "variable" };
  expect(await shown(project, "ai.model")).toBe("project");
  expect(await shown(project, "ai.model", [], env)).toBe("variable");
  expect(await shown(project, "ai.model", ["-Dai.model=flag"], env)).toBe("flag");
  expect(await shown(project, "security.readOnlyMode", [], { CADET_SECURITY_READ_ONLY_MODE: "1" })).toBe("true");
});

test("removing the project's value brings back the user's at once", async () => {
  using project = tempProject();
  const script =
    "config ai.model user\nconfig ai.model project --project\nconfig ai.model --project --unset\nconfig ai.model";
  expect((await project.run(["-s", "-"], { stdin: script })).stdout).toBe("user\n");
});

test("a key is never printed, nor saved in a project", async () => {
  using project = tempProject();
  const saved = await project.run(["config", "ai.providerApiKeys.openai", "sk-canary-12345678"]);
  const listed = await project.run(["--json", "config"]);
  expect(
    saved.stderr + saved.stdout + listed.stdout + (await shown(project, "ai.providerApiKeys.openai")),
  ).not.toContain("canary");
  expect((await project.run(["config", "--project", "ai.providerApiKeys.openai", "k"])).code).toBe(1);
});

test("--config names the file, and its baseDir moves the rest", async () => {
  using project = tempProject();
  await project.run(["--config", "~/work.json", "config", "baseDir", "~/work"]);
  await project.run(["--config", "~/work.json", "todowrite", "something"]);
  expect([project.exists(`${project.home}/work/sessions`), project.exists(project.cadetHome)]).toEqual([true, false]);
});

test("saves by several processes at once all survive", async () => {
  using project = tempProject();
  const names = Array.from({ length: 12 }, (_, index) => `p${index}`);
  await Promise.all(names.map((name) => project.run(["config", `ai.providerOptions.${name}.region`, name])));
  expect(Object.keys(JSON.parse(project.read(userFile(project))).ai.providerOptions).sort()).toEqual(names.sort());
});

test("any text that is saved is read back, from JSON and from YAML", async () => {
  using project = tempProject();
  const property = fc.asyncProperty(
    fc.constantFrom("c.json", "c.yaml"),
    fc.string({ unit: "grapheme" }),
    async (name, value) => {
      await saveSettings(project.path(name), { "ai.model": value });
      return resolveSettings([await fromFile(name, project.read(name), [])]).settings["ai.model"] === value;
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 100 });
});

test.each([
  ["ai:\n  model: m\n   provider: local\n", 2],
  ["ui:\r\n  colorTheme: nord\r\nai:\r\n\tmodel: m\r\n", 4],
  ['# Mine\n\nai:\n  model: "m\n', 4],
])("a mistake in the YAML file %j is given with its line", async (text, line) => {
  using project = tempProject({ "../home/.cadet/config.yaml": text });
  expect((await project.run(["ls"])).stderr).toMatch(new RegExp(`config.yaml cannot be read: .* on line ${line}\\.`));
});
