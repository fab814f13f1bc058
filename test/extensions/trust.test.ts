import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { acceptFiles, gatedFiles, keepingTrust, trustedText, untrustedFiles } from "../../lib/security/trust.ts";
import { openWorkspace } from "../../lib/workspace/workspace.ts";
import { tempProject } from "../support/project.ts";

const settings = ".cadet/config.json";

test("a file counts only while it has the content that was accepted", async () => {
  using project = tempProject({ [settings]: "{}" });
  const workspace = openWorkspace(project.root, project.cadetHome);
  expect(trustedText(workspace, settings, false)).toBeUndefined();
  expect(trustedText(workspace, settings, true)).toBe("{}");

  await acceptFiles(workspace, gatedFiles(workspace));
  expect(trustedText(workspace, project.path(settings), false)).toBe("{}");
  expect(untrustedFiles(workspace)).toEqual([]);

  project.write(settings, '{"a":1}');
  expect(trustedText(workspace, settings, false)).toBeUndefined();
  expect(gatedFiles(workspace)).toMatchObject([{ path: settings, state: "changed" }]);
});

test("only files that can run code or change permissions wait for trust", () => {
  using project = tempProject({
    ".claude/settings.json": '{"model":"x"}',
    ".claude/settings.local.json": '{"hooks":{}}',
    ".cadet/plugins/p/.mcp.json": "{}",
    "AGENTS.md": "hello",
  });
  symlinkSync("/dev/zero", project.path(".mcp.json"));
  expect(untrustedFiles(openWorkspace(project.root, project.cadetHome))).toEqual([
    ".claude/settings.local.json",
    ".cadet/plugins/p/.mcp.json",
  ]);
});

test("the user's own settings need no trust when the project is the home folder", () => {
  using project = tempProject();
  project.configure({});
  expect(untrustedFiles(openWorkspace(project.home, project.cadetHome))).toEqual([]);
});

test("a change made through cadet keeps trust, and never grants it to content that had none", async () => {
  using project = tempProject({ ".mcp.json": "{}" });
  const workspace = openWorkspace(project.root, project.cadetHome);
  for (const path of [settings, ".mcp.json"]) {
    await keepingTrust(workspace, path, async () => project.write(path, "{ }"));
  }
  expect(untrustedFiles(workspace)).toEqual([".mcp.json"]);
});

test("every command but trust itself says which files are ignored", async () => {
  using project = tempProject({ ".mcp.json": "{}" });
  expect((await project.run(["skills"])).stderr).toContain("Ignoring .mcp.json");
  expect((await project.run(["trust", "-f"])).stderr).not.toContain("Ignoring");
});
