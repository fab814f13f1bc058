import { expect, test } from "bun:test";
import { defaultSettings } from "../../lib/settings/schema.ts";
import { repositoryContext } from "../../lib/workspace/git/context.ts";
import { openWorkspace } from "../../lib/workspace/workspace.ts";
import { tempProject } from "../support/project.ts";
import { say, scriptedProvider } from "../support/provider.ts";

const both = { "git.includeBranches": true, "git.includeCommitHistory": true };
const contextOf = (project, chosen) =>
  repositoryContext({
    workspace: openWorkspace(project.root, project.cadetHome),
    settings: { ...defaultSettings(), ...chosen },
  });

test("branches and recent commits are told only as the settings say", async () => {
  using project = tempProject({}, { git: true });
  project.git("switch", "-qc", "fix-login");
  project.git("commit", "-q", "--allow-empty", "-m", "Second");
  expect(await contextOf(project, {})).toBe("");
  expect(await contextOf(project, { ...both, "git.enabled": false })).toBe("");
  expect(await contextOf(project, { "git.includeCommitHistory": true })).toMatch(/^Recent.*\n\w+ Second\n\w+ Start$/);
  expect(await contextOf(project, { ...both, "git.maxCommitHistory": 1 })).toMatch(
    /fix-login\n.*: main\n.*\n\w+ Second$/,
  );
});

test("a repository with no commits has a branch to tell the model", async () => {
  using project = tempProject();
  project.git("init", "-q", "-b", "trunk");
  project.configure({ git: { includeBranches: true, includeCommitHistory: true } });
  await using provider = scriptedProvider([say("ok")]);
  await project.run(["where are we"], { provider });
  expect(provider.lastMessage()).toBe("where are we\n\nCurrent git branch: trunk");
});
