import { expect, test } from "bun:test";
import { utimesSync } from "node:fs";
import { outsideTemporaryFolders, tempProject } from "../support/project.ts";
import { callCadet, httpError, say, scriptedProvider } from "../support/provider.ts";
import { addHook, lastCommit, status } from "./support.ts";

test("commit takes what is staged, and with -a all but a new credential file", async () => {
  using project = tempProject({ a: "0", b: "0" }, { git: true });
  for (const name of ["a", "b", "sub/new", ".env"]) project.write(name, "1");
  expect((await project.run(["commit", "Early"])).stderr).toContain("Nothing is staged");
  project.git("add", "a");
  expect((await project.run(["commit", "Fix $(a) #1"])).stdout).toMatch(/^Committed 1 file as \w+ on main: Fix/);
  expect(lastCommit(project)).toEqual(["Fix $(a) #1", "a"]);
  expect((await project.run(["commit", "-a", "-m", "Rest"], { cwd: "sub" })).stderr).toContain("credentials: .env");
  expect(lastCommit(project)).toEqual(["Rest", "b", "sub/new"]);
});

test("the user's system configuration, hooks and environment apply, and -n skips the hooks", async () => {
  using project = tempProject({ "../system": "[core]\ncommentChar = %\n[commit]\ncleanup = strip" }, { git: true });
  addHook(project, "pre-commit", 'echo "refused with [$PREFIX$LOCAL_GIT_DIRECTORY]"; exit 1');
  project.write("a", "");
  expect(await project.run(["commit", "-a", "One"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("refused with []"),
  });
  await project.run(["commit", "-n", "%dropped\nTwo"], { env: { GIT_CONFIG_SYSTEM: project.path("../system") } });
  expect(lastCommit(project)).toEqual(["Two", "a"]);
});

test("a commit is signed as the user has set it up", async () => {
  const signer = `#!/bin/sh\ncat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo 'the signature'`;
  using project = tempProject({}, { git: true });
  addHook(project, "signer", signer);
  project.git("config", "commit.gpgSign", "true");
  project.git("config", "gpg.program", project.path(".git/hooks/signer"));
  project.write("a", "");
  await project.run(["commit", "-a", "Signed"]);
  expect(project.git("cat-file", "commit", "HEAD")).toContain("gpgsig the signature");
});

test("with no message the model writes one from the diff, which shows no credential file", async () => {
  using project = tempProject({ a: "old\n", ".env": "" }, { git: true });
  project.write("a", "fresh line\n");
  project.write(".env", "private-setting");
  await using provider = scriptedProvider([httpError(401), say("```\nRefresh a\n```")]);
  expect((await project.run(["commit", "-a"], { provider })).code).toBe(69);
  expect(status(project)).toEqual([" M .env", " M a"]);

  await project.run(["commit", "-a"], { provider });
  expect(provider.lastMessage()).toContain("+fresh line");
  expect(provider.lastMessage()).not.toContain("private-setting");
  expect(lastCommit(project)).toEqual(["Refresh a", ".env", "a"]);
});

test("the model is shown a change of the same size that was made in the second of the last git add", async () => {
  using project = tempProject({ a: "old\n" }, { git: true });
  const backdate = (name) => utimesSync(project.path(name), 1_000_000_000, 1_000_000_000);
  project.git("config", "core.trustctime", "false");
  backdate("a");
  project.git("add", "a");
  project.write("a", "new\n");
  for (const name of ["a", ".git/index"]) backdate(name);
  await using provider = scriptedProvider([say("Renew a")]);
  await project.run(["commit", "-a"], { provider });
  expect(lastCommit(project)).toEqual(["Renew a", "a"]);
});

test("a model's commit needs approval, holds no credential file, and works in a linked work tree", async () => {
  using project = tempProject({ ".npmrc": "" }, { git: true });
  project.git("worktree", "add", "-q", "../linked");
  for (const name of ["a", ".npmrc", ".env"]) project.write(`../linked/${name}`, "1");
  const script = [callCadet("commit -a Add a"), say("done")];
  await using provider = scriptedProvider([...script, ...script]);
  expect((await project.run(["save it"], { provider, cwd: "../linked" })).code).toBe(77);
  await project.run(["-y", "save it"], { provider, cwd: "../linked" });
  expect(lastCommit(project, "-C", "../linked")).toEqual(["Add a", "a"]);
});

test("the hooks of a model's commit are confined", async () => {
  using project = tempProject({}, { git: true, under: outsideTemporaryFolders() });
  addHook(project, "pre-commit", "touch ../outside; touch inside");
  project.write("a", "");
  await using provider = scriptedProvider([callCadet("commit -a Add a"), say("done")]);
  const { stderr } = await project.run(["-y", "save it"], { provider });
  expect([project.exists("inside"), project.exists("../outside")]).toEqual([true, stderr.includes("cannot confine")]);
});

test("a first commit, and one inside a submodule, go to the right repository", async () => {
  using project = tempProject({ a: "", "../lib/code": "" });
  for (const cwd of [".", "../lib"]) {
    project.git("-C", cwd, "init", "-q");
    expect((await project.run(["commit", "-a", "First"], { cwd })).code).toBe(0);
  }
  project.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", "../lib", "lib");
  project.write("lib/code", "new");
  await project.run(["commit", "-a", "Inner"], { cwd: "lib", env: { GIT_INDEX_FILE: project.path(".git/index") } });
  expect([lastCommit(project), lastCommit(project, "-C", "lib")]).toEqual([
    ["First", "a"],
    ["Inner", "code"],
  ]);
});

test.each([
  [["--no-git", "commit", "x"], true, "Git is turned off"],
  [["--no-git", "undo", "-e"], true, "Git is turned off"],
  [["--read-only", "commit", "x"], true, "Read-only"],
  [["push"], true, "git remote add"],
  [["push", "-b", "nope"], true, 'no branch "nope"'],
  [["undo", "-c", "-f"], true, "also the first"],
  [["commit", "x"], false, "git init"],
])("%j is refused with its cause", async (args, git, cause) => {
  using project = tempProject({}, { git });
  expect(await project.run(args)).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
});
