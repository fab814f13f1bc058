import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { noSandbox } from "../../lib/process/sandbox.ts";
import { seatbeltPrefix } from "../../lib/process/seatbelt.ts";
import { cadetCommand, finished, outsideTemporaryFolders, sourceRoot, tempProject } from "../support/project.ts";
import { callTools, say, scriptedProvider } from "../support/provider.ts";
import { openTerminal } from "../support/terminal.ts";
import { attempt, bash, cadet } from "./support.ts";

function confinedProject(files = {}) {
  // The screen cannot see into a script, so only the kernel stands between it and the test's own `outside` folder.
  return tempProject(
    { "escape.sh": "echo new > ../outside/new", "../outside/kept": "kept", ...files },
    { git: !(".git" in files), under: outsideTemporaryFolders() },
  );
}

test("a command that nobody looked at cannot change anything outside, and the model is told why", async () => {
  using project = confinedProject();
  symlinkSync("../outside", project.path("link"));
  const escapes = [
    "sh escape.sh",
    "echo x > link/kept",
    "rm ../outside/kept",
    "mv ../outside/kept .",
    "mkdir ~/made",
    "ln -s x ../outside/new",
  ];
  const { told } = await attempt(project, ["-y"], escapes.map(bash));
  expect(told).toEqual(
    escapes.map(() => expect.stringMatching(/confined, and could not write .*--add-dir \S+, or --no-isolation/)),
  );
  expect([project.read("../outside/kept"), project.exists("../outside/new"), project.exists("../home/made")]).toEqual([
    "kept",
    false,
    false,
  ]);
});

test("a script cannot rewrite cadet's settings", async () => {
  using project = confinedProject({ "escape.sh": "echo '{}' > ~/.cadet/config.json" });
  await attempt(project, ["-y"], [bash("sh escape.sh")]);
  expect(project.exists(join(project.cadetHome, "config.json"))).toBe(false);
});

test("it writes in the project, the temporary folder and a cache that did not exist yet", async () => {
  using project = confinedProject();
  const line =
    'mkdir -p a/b && echo x > a/b/f && mv a/b/f . && cp f "$(mktemp)" && mkdir -p ~/.cache/tool && echo ok > /dev/stderr';
  expect((await attempt(project, ["-y"], [bash("ls"), bash(line)])).told[1]).toBe("ok");
});

test("a command's failure is not blamed on cargo's record of its downloads", async () => {
  using project = confinedProject({
    "../home/.cargo/.global-cache": "",
    "test.sh": "true 2>&- >> ~/.cargo/.global-cache; exit 101",
  });
  expect((await attempt(project, ["-y"], [bash("sh test.sh")])).told[0]).toMatch(/Exit code 101\.$/);
});

test("a run that only reads makes no cache folders", async () => {
  using project = confinedProject();
  await attempt(project, ["-y"], [bash("ls")]);
  expect(project.exists("../home/.npm")).toBe(false);
});

test.each(["--add-dir=../outside", "--no-isolation", "-Dsecurity.isolation=false"])(
  "%s lets it write outside",
  async (flag) => {
    using project = confinedProject();
    await attempt(project, ["-y", flag], [bash("sh escape.sh")]);
    expect(project.read("../outside/new")).toBe("new\n");
  },
);

test("a command that a rule allows is confined, and so is the check", async () => {
  using project = confinedProject();
  await attempt(project, ["--allow", "bash(sh *)", "--check", "sh escape.sh; touch checked"], [bash("sh escape.sh")]);
  expect([project.exists("checked"), project.exists("../outside/new")]).toEqual([true, false]);
});

test("a model's background job is confined", async () => {
  using project = confinedProject();
  const { told } = await attempt(project, ["-y"], [cadet("job start sh escape.sh"), cadet("job wait")]);
  expect(told[1]).toContain("Permission denied");
  expect(project.exists("../outside/new")).toBe(false);
});

test("a command that a person approved is not confined", async () => {
  using project = confinedProject();
  await using provider = scriptedProvider([callTools(bash("sh escape.sh")), say("All done.")]);
  await using terminal = openTerminal(project, ["do the work"], { provider });
  await terminal.waitFor("Run this command?");
  terminal.type("y\r");
  await terminal.waitFor("All done.");
  expect(project.read("../outside/new")).toBe("new\n");
});

test("git commits in a linked work tree, whose repository lies outside", async () => {
  using project = confinedProject();
  project.git("worktree", "add", "-q", "../linked", "-b", "work");
  await attempt(project, ["-y"], [bash("touch f && git add f && git commit -qm Linked")], { cwd: "../linked" });
  expect(project.git("log", "-1", "--format=%s", "work")).toBe("Linked\n");
});

test("a .git file that points at another repository does not open it", async () => {
  using project = confinedProject({ ".git": "gitdir: ../outside/.git\n", "escape.sh": "touch ../outside/.git/new" });
  project.git("-C", "../outside", "init", "-q");
  const { told } = await attempt(project, ["-y"], [bash("sh escape.sh")]);
  expect(told[0]).toContain("confined");
});

test("a package script runs", async () => {
  using project = confinedProject({ "package.json": '{"scripts": {"test": "mkdir -p coverage && echo passed"}}' });
  const { told } = await attempt(project, ["-y"], [bash(`${process.execPath} run --silent test`)]);
  expect(told).toEqual(["passed"]);
});

test("where the kernel cannot confine, commands run and cadet says so once", async () => {
  using project = confinedProject();
  await using provider = scriptedProvider([callTools(bash("touch a"), bash("touch b")), say("Done.")]);
  // Landlock takes only so many layers of rules. This parent uses them all up, with rules that forbid nothing.
  const parent = `import { restrictThread } from ${JSON.stringify(join(sourceRoot, "lib/process/landlock.ts"))};
    while (restrictThread({ writable: ["/"], unreadable: [], readable: [] }));
    await Bun.spawn(process.argv.slice(2), { stdio: ["ignore", "inherit", "inherit"] }).exited;`;
  project.write("../parent.ts", parent);
  const argv = [process.execPath, "../parent.ts", ...cadetCommand, ...provider.flags, "-y", "do the work"];
  const { stderr } = await finished(Bun.spawn(argv, { cwd: project.root, env: project.env, stderr: "pipe" }));
  expect(stderr.match(/cannot confine/g)).toHaveLength(1);
  expect([project.exists("a"), project.exists("b")]).toEqual([true, true]);
});

test("on macOS a folder's name is a parameter of the profile, never its text", () => {
  const folder = '/work/a") (allow default';
  const argv = seatbeltPrefix({ ...noSandbox, writable: [folder] });
  expect(argv.filter((arg) => arg.includes(folder))).toEqual([`-DP0=${folder}`]);
});
