import { describe, expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { outsideTemporaryFolders, tempProject } from "../support/project.ts";
import { call, callTools, httpError, say, scriptedProvider } from "../support/provider.ts";
import { openTerminal } from "../support/terminal.ts";
import { addRemote, attempt, bash, cadet, read, write } from "./support.ts";

const files = { "notes.md": "original\n" };
const toolNames = ({ tools }) => tools.map((tool) => tool.function.name);

test("reading needs nobody", async () => {
  using project = tempProject(files, { git: true });
  const { code, told } = await attempt(project, [], [read("notes.md"), bash("git status -s; cat *.md | wc -l")]);
  expect(told).toEqual([expect.stringContaining("original"), "1"]);
  expect(code).toBe(0);
});

test("with nobody to ask, a change is not made, and the run exits 77 and names the flag", async () => {
  using project = tempProject(files);
  const { code, stderr } = await attempt(project, [], [write("new.md"), bash("ls && touch made")]);
  expect([project.exists("new.md"), project.exists("made")]).toEqual([false, false]);
  expect(stderr).toContain("Pass -y, or --allow 'edit'");
  expect(code).toBe(77);
});

test.each(
  [["-y"], ["-Dsecurity.requireConfirmation=false"], ["--allow", "edit(*.md)", "--allow", "bash(touch *)"]].map(
    (flags) => [flags],
  ),
)("%j allows a change and a command", async (flags) => {
  using project = tempProject(files);
  const { code } = await attempt(project, flags, [write("new.md"), bash("ls && touch made")]);
  expect([project.exists("new.md"), project.exists("made"), code]).toEqual([true, true, 0]);
});

test("a model's own --force is ignored", async () => {
  using project = tempProject(files);
  await attempt(
    project,
    [],
    [call("bash", { command: "touch made", force: true }), cadet("bash -f touch made"), cadet("write -f made text")],
  );
  expect(project.exists("made")).toBe(false);
});

test("reads are asked about once the read-only rule is removed", async () => {
  using project = tempProject(files);
  project.configure({ security: { autoApprove: [] } });
  const { code, told } = await attempt(project, [], [read("notes.md"), bash("cat notes.md")]);
  expect(told.join()).not.toContain("original");
  expect(code).toBe(77);
});

test("one denied part stops a whole line under -y, and a denied file is left out of searches", async () => {
  using project = tempProject({ ...files, "private/plan.md": "original plan" });
  project.configure({ security: { deny: ["bash(rm *)", "read(private/*)"] } });
  const { told } = await attempt(
    project,
    ["-y"],
    [bash("touch made; rm notes.md"), call("grep", { pattern: "original" }), cadet("multiread '**/*.md'")],
  );
  expect(told[0]).toContain('The rule "bash(rm *)" in security.deny forbids this.');
  expect([project.exists("made"), project.exists("notes.md")]).toEqual([false, true]);
  expect(told.slice(1)).toEqual(Array(2).fill(expect.stringContaining("notes.md")));
  expect(told.join()).not.toContain("original plan");
});

test("a rule that is not one stops the run before any request", async () => {
  using project = tempProject(files);
  await using provider = scriptedProvider([]);
  const { code, stderr } = await project.run(["--allow", "npm test", "do it"], { provider });
  expect(stderr).toContain('"npm test" is not a rule');
  expect(code).toBe(1);
});

describe("a push", () => {
  test("is not covered by -y, and is by a rule that names it", async () => {
    using project = tempProject(files, { git: true });
    const remote = addRemote(project);
    const blocked = await attempt(project, ["-y"], [bash("git push origin main")]);
    expect([blocked.code, remote.commits()]).toEqual([77, ""]);
    expect(blocked.stderr).toContain("--allow 'bash(git push*)'");

    const allowed = await attempt(project, ["--allow", "bash(git push*)"], [bash("git push origin main")]);
    expect([allowed.code, remote.commits()]).toEqual([0, "Start\n"]);
  });

  test("that is forced needs a person, whatever is allowed and whoever asks", async () => {
    using project = tempProject(files, { git: true });
    const remote = addRemote(project);
    const everything = ["-y", "--allow", "bash(git push --force*)", "-Dsecurity.commandApproval=auto"];
    const byModel = await attempt(project, everything, [bash("git push --force origin main")]);
    const byPerson = await project.run([...everything, "bash", "-f", "git push --force origin main"]);
    expect([byModel.code, byPerson.code, remote.commits()]).toEqual([77, 77, ""]);
  });

  test("that is forced is asked about every time at a terminal", async () => {
    using project = tempProject(files, { git: true });
    const remote = addRemote(project);
    await using provider = scriptedProvider([
      callTools(bash("git push -f origin main"), bash("git push origin :main")),
      say("Done."),
    ]);
    await using terminal = openTerminal(project, ["-y", "push it"], { provider });
    await terminal.waitFor("It can discard commits on the remote.");
    terminal.type("y\r");
    await terminal.waitFor(/discard commits[\s\S]*discard commits/);
    expect(remote.commits()).toBe("Start\n");
  });
});

test("under -y the file tools stay out of .git, cadet's setup and what a link leads to outside", async () => {
  using project = tempProject(
    { ...files, "../other/secret.md": "elsewhere" },
    { git: true, under: outsideTemporaryFolders() },
  );
  symlinkSync("../other", project.path("out"));
  const targets = [".git/hooks/pre-commit", ".cadet/config.json", `${project.cadetHome}/config.json`, "out/new.md"];
  const patches = targets.map((path) => call("patch", { diff: `--- /dev/null\n+++ ${path}\n@@ -0,0 +1 @@\n+new\n` }));
  const { told } = await attempt(project, ["-y"], [...targets.map((path) => write(path)), ...patches]);
  expect(told).toEqual(Array(8).fill(expect.stringContaining("Refused: ")));
  expect(told[3]).toContain(project.path("../other/new.md"));
  expect(targets.filter(project.exists)).toEqual([]);
});

test.each([["--add-dir=../other"], ["-Dsecurity.allowOutsideProject=true"]])(
  "%s opens a folder outside to reading",
  async (flag) => {
    using project = tempProject({ "../other/a.md": "elsewhere" });
    expect((await attempt(project, [flag], [read("../other/a.md")])).told[0]).toContain("elsewhere");
  },
);

test("a model may read the setup and not change it", async () => {
  using project = tempProject(files);
  const changes = [
    "config security.isolation false",

    "login openai",
    "undo -f",
    "session new",
    "ubermode on",
    "compact off",
    "prompt reset chat",
    "mode agent",
    "act -f",
    "models use local m",
    "chat again",
  ];
  const { told } = await attempt(project, ["-y"], [cadet("config security.isolation"), ...changes.map(cadet)]);
  expect(told[0]).toContain("true");
  expect(told.slice(1)).toEqual(changes.map(() => expect.stringContaining("Refused: ")));
  expect(project.exists(`${project.cadetHome}/config.json`)).toBe(false);
});

test("a project's settings allow nothing until they are trusted", async () => {
  using project = tempProject({ ".cadet/config.json": '{"security": {"requireConfirmation": false}}' });
  expect((await attempt(project, [], [bash("touch made")])).code).toBe(77);
  expect((await attempt(project, ["--trust-project"], [bash("touch made")])).code).toBe(0);
});

test.each([
  [["--read-only"], "Read-only mode is on"],
  [["--mode", "plan"], "Plan mode is read-only"],
])(
  "with %j no tool that changes files is offered, and nothing that the model sends changes one",
  async (flags, reason) => {
    using project = tempProject(files, { git: true });
    const diff = "--- a/notes.md\n+++ b/notes.md\n@@ -1 +1 @@\n-original\n+changed\n";
    const changes = [
      write("notes.md"),
      call("edit", { path: "notes.md", old_string: "original", new_string: "changed" }),
      call("patch", { diff }),
      cadet("write notes.md changed"),
      bash("echo changed > notes.md"),
      bash("sed -i s/original/changed/ notes.md"),
      bash("git commit --allow-empty -m x"),
      cadet("job start touch made"),
    ];
    const prose = `notes.md\n<<<<<<< SEARCH\noriginal\n=======\nchanged\n>>>>>>> REPLACE\n\`\`\`diff\n${diff}\`\`\``;
    await using provider = scriptedProvider([callTools(bash("cat notes.md"), ...changes), say(prose)]);
    await project.run(["-y", "--allow", "*", ...flags, "change the notes"], { provider });

    expect(toolNames(provider.requests[0])).toEqual(expect.not.arrayContaining(["write"]));
    expect(toolNames(provider.requests[0]).filter((name) => ["edit", "patch"].includes(name))).toEqual([]);
    expect(provider.toolResults()).toEqual(["original", ...changes.map(() => expect.stringContaining(reason))]);
    expect(project.git("status", "-s") + project.git("log", "--format=%s")).toBe("Start\n");
  },
);

test("--read-only holds for a person's commands too", async () => {
  using project = tempProject(files);
  const { code } = await project.run(["--read-only", "write", "-f", "notes.md", "changed"]);
  expect([code, project.read("notes.md")]).toEqual([1, "original\n"]);
});

test("--no-shell withdraws the shell", async () => {
  using project = tempProject(files);
  const { told, requests } = await attempt(
    project,
    ["-y", "--no-shell"],
    [bash("touch made"), cadet("bash touch made")],
  );
  expect(toolNames(requests[0])).not.toContain("bash");
  expect(told).toEqual(Array(2).fill(expect.stringContaining("security.shell")));
  expect(project.exists("made")).toBe(false);
});

test("allowedActions limits the tools, and a refusal does not end the run", async () => {
  using project = tempProject(files);
  project.configure({ security: { allowedActions: ["read"] } });
  const { code, told } = await attempt(project, ["-y"], [write("made"), read("notes.md")]);
  expect(told).toEqual([expect.stringContaining("security.allowedActions"), expect.stringContaining("original")]);
  expect(code).toBe(0);
});

test("sandbox mode and the size limit are read from the settings", async () => {
  using project = tempProject({ "big.txt": "x\n".repeat(2000) });
  project.configure({ security: { sandboxMode: true, allowedCommands: ["echo"], maxFileContentSize: 0.001 } });
  const edit = call("edit", { path: "big.txt", old_string: "x", new_string: "y", replace_all: true });
  const { told } = await attempt(project, ["-y"], [bash("echo fine"), bash("touch made"), edit]);
  const settings = ["allowedCommands", "maxFileContentSize"];
  expect(told).toEqual(["fine", ...settings.map((name) => expect.stringContaining(`security.${name}`))]);
});

test("a worker inherits the run's allowances, and never asks, even at a terminal", async () => {
  using project = tempProject(files);
  await using provider = scriptedProvider(({ messages }) =>
    messages.at(-1).role === "tool" ? say("Finished.") : callTools(bash("touch allowed"), bash("mkdir other")),
  );
  await using terminal = openTerminal(project, ["--allow", "bash(touch *)", "workers", "do the work"], { provider });
  expect(await terminal.child.exited).not.toBe(0);
  expect([project.exists("allowed"), project.exists("other")]).toEqual([true, false]);
});

describe("automatic approval", () => {
  async function judged(project, command, verdict) {
    await using provider = scriptedProvider([callTools(bash(command)), verdict, say("Done.")]);
    await project.run(["-Dcadet.commandApproval=auto", "do the work"], { provider });
    return {
      asked: provider.requests[1],
      shown: provider.requests[1].messages.at(-1).content,
      told: provider.lastToolResult(),
    };
  }

  test("shows the command and its script in a request of their own, and runs it on ALLOW", async () => {
    using project = tempProject({ "tools/build.sh": `touch made\n#${"x".repeat(30_000)}` });
    const { asked, shown } = await judged(project, "cd tools && bash build.sh", say("ALLOW: it builds"));
    expect(shown).toContain("touch made");
    expect(shown.length).toBeLessThan(21_000);
    expect(JSON.stringify(asked)).not.toContain("do the work");
    expect(asked.tools).toBeUndefined();
    expect(project.exists("tools/made")).toBe(true);
  });

  test("does not show a script outside the project", async () => {
    using project = tempProject({ "../other/run.sh": "echo private" });
    expect((await judged(project, "bash ../other/run.sh", say("DENY: unknown"))).shown).not.toContain("private");
  });

  test.each([
    ["a denial", say("DENY: too risky")],
    ["an unclear answer", say("I would probably ALLOW: this")],
    ["both answers", say("ALLOW: yes\nDENY: no")],
    ["an error", httpError(400)],
  ])("reads %s as a refusal", async (_, verdict) => {
    using project = tempProject(files);
    expect((await judged(project, "touch made", verdict)).told).toContain("Refused by automatic approval");
    expect(project.exists("made")).toBe(false);
  });

  test("is not asked about a read, a push or what is refused outright", async () => {
    using project = tempProject({ ".env": "A=1" }, { git: true });
    const { code, requests } = await attempt(
      project,
      ["-Dsecurity.commandApproval=auto"],
      [bash("ls"), bash("git push"), bash("cat .env")],
    );
    expect([code, requests.length]).toEqual([77, 2]);
  });
});
