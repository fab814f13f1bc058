import { describe, expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { isAlive } from "../../lib/process/groups.ts";
import { sourceRoot, tempProject, until } from "../support/project.ts";
import { call, callTool, callTools, httpError, say, scriptedProvider } from "../support/provider.ts";
import { keys } from "./harness.ts";
import { openShellProcess, savedSettings } from "./pty.ts";

const hang = () => new Promise(() => {});

test("a first run goes through setup, an approval, an interrupt, a queue, a resize, a paste, undo and resume", async () => {
  using project = tempProject({ "notes.txt": "old\n" }, { git: true });
  await using provider = scriptedProvider([
    callTool("edit", { path: "notes.txt", old_string: "old", new_string: "new" }),
    say("I **changed** the notes."),
    hang,
    say("The queued answer."),
    say("Got the paste."),
    say("Still here."),
  ]);
  await using shell = openShellProcess(project, [], { rows: 40 });
  await shell.answer("Use your own provider", keys.enter);
  await shell.answer("Local server", `local${keys.enter}`);
  await shell.answer("Server address", `${keys.ctrl("u")}${provider.url}${keys.enter}`);
  await shell.answer("API key", "sk-typed-in-setup");
  await shell.answer("•••••••••••••••••", keys.enter);
  await shell.answer("Model id", `m${keys.enter}`);
  await shell.waitFor("Save this connection?");
  expect(project.exists(`${project.cadetHome}/config.json`)).toBe(false);
  shell.type("y");
  await shell.waitFor("cadet now uses local/m");
  expect(savedSettings(project).ai).toMatchObject({
    provider: "local",
    providerApiKeys: { local: "sk-typed-in-setup" },
  });
  expect(shell.raw()).not.toContain("typed-in");

  await shell.send("Update the notes");
  await shell.waitFor(/1 - old.*\n.*1 \+ new[\s\S]*Yes, once/);
  expect(project.read("notes.txt")).toBe("old\n");
  shell.type("y");
  await shell.waitFor(/edit notes\.txt {2}\+1 -1 {2}.*approved[\s\S]*I changed the notes\./);
  expect(project.read("notes.txt")).toBe("new\n");

  await shell.send("Think for ever");
  await until(() => provider.requests.length === 3);
  await shell.send("Then this");
  await shell.answer(/Then this +next step/, keys.escape);
  await shell.answer(/Stopped\.[\s\S]*─ *\n › Then this/, keys.enter);
  await shell.waitFor(/Stopped\.[\s\S]*The queued answer\./);

  shell.resize(60, 50);
  await shell.waitFor(/^ ─{58} ?$/m);
  expect(shell.screen().match(/I changed the notes/g)).toHaveLength(1);

  shell.type(keys.paste("first line\nsecond line"));
  await shell.answer("[#1: 2 lines]", keys.enter);
  await shell.waitFor("Got the paste.");
  expect(provider.lastMessage()).toContain("first line\nsecond line");

  await shell.send("/undo");
  await shell.answer("1. Yes", "y");
  await until(() => project.read("notes.txt") === "old\n");
  await shell.idle();

  shell.type(keys.ctrl("c"));
  await shell.answer("Ctrl+C again", keys.ctrl("c"));
  expect(await shell.child.exited).toBe(0);
  await shell.restored();
  await shell.waitFor(/cadet --resume\s+\S+/);
  expect(readdirSync(project.tmp)).toEqual([]);

  const session = /--resume(\S+)/.exec(shell.screen().replace(/\s/g, ""))[1];
  await using resumed = openShellProcess(project, ["--resume", session], { rows: 40 });
  await resumed.waitFor(/› Update the notes[\s\S]*Got the paste\./);
  await resumed.send("Are you there?");
  await resumed.waitFor("Still here.");
  expect(JSON.stringify(provider.requests.at(-1))).toContain("The queued answer.");
});

test("`cadet auth` leaves when setup is discarded, and saves nothing", async () => {
  using project = tempProject();
  await using shell = openShellProcess(project, ["auth"]);
  await shell.answer("Use your own provider", keys.enter);
  await shell.answer("Hosted provider", keys.escape);
  await shell.answer("Use your own provider", keys.escape);
  expect(await shell.child.exited).toBe(130);
  await shell.restored();
  await shell.waitFor("Setup was discarded");
  expect(project.exists(`${project.cadetHome}/config.json`)).toBe(false);
});

test("quit names the jobs that it stops", async () => {
  using project = tempProject();
  project.configure({ ai: { provider: "local", model: "m" } });
  await using shell = openShellProcess(project, []);
  await shell.send("/job start -f sleep 600");
  await shell.waitFor("Started j1");
  shell.type(keys.ctrl("q"));
  expect(await shell.child.exited).toBe(0);
  await shell.restored();
  await shell.waitFor("Stopping job j1: sleep 600");
});

test("a failed request is offered another try, and a refusal's instruction reaches the model", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([
    httpError(503),
    callTool("bash", { command: "touch x" }),
    say("Understood."),
  ]);
  await using shell = openShellProcess(project, ["-Dai.maxAttempts=1"], { provider });
  await shell.send("Go");
  await shell.answer("Try again?", keys.enter);
  await shell.answer("Yes, once", "n");
  await shell.answer("What should cadet do instead?", `use make${keys.enter}`);
  await shell.waitFor(/declined[\s\S]*Understood\./);
  expect(provider.lastToolResult()).toContain("use make");
  expect(project.exists("x")).toBe(false);
});

describe("the terminal is restored", () => {
  test.each(["SIGTERM", "SIGHUP"])("after %s, and the running command is stopped", async (signal) => {
    using project = tempProject();
    await using provider = scriptedProvider([callTools(call("bash", { command: "echo $$ > pid; exec sleep 600" }))]);
    await using shell = openShellProcess(project, ["-y"], { provider });
    await shell.send("Go");
    const pid = await until(() => project.exists("pid") && Number(project.read("pid")));
    shell.child.kill(signal);
    expect(await shell.child.exited).toBe(130);
    await shell.restored();
    await until(() => !isAlive(pid));
  });

  test("while suspended, and the draft is there afterwards", async () => {
    using project = tempProject();
    const wrap = (cadet) => `set -m; ${cadet}; stty -a | grep -o ' icanon'; read -r; fg; stty -a | grep -o ' echo '`;
    await using shell = openShellProcess(project, ["--provider", "local"], { wrap });
    await shell.answer("Ask, or describe", "my draft");
    await shell.answer("› my draft", keys.ctrl("z"));
    await shell.restored();
    await shell.answer(/^ icanon/m, keys.enter);
    await shell.answer("› my draft", `${keys.ctrl("u")}/quit${keys.enter}`);
    expect(await shell.child.exited).toBe(0);
    await shell.restored();
  });

  test("after a crash, which is reported in a sentence", async () => {
    using project = tempProject({
      "fault.ts": 'process.on("SIGUSR2", () => setTimeout(() => { throw new Error("A fault."); }));',
    });
    // Only the source can be given a fault to preload.
    const wrap = () => `exec '${process.execPath}' --preload ./fault.ts '${sourceRoot}/cmd/main.ts' --provider local`;
    await using shell = openShellProcess(project, [], { wrap });
    await shell.idle();
    shell.child.kill("SIGUSR2");
    expect(await shell.child.exited).toBe(1);
    await shell.restored();
    await shell.waitFor(/^A fault\.$/);
  });

  test("when the runtime cannot open, and the reason is printed", async () => {
    using project = tempProject();
    project.write(`${project.cadetHome}/config.json`, "{ broken");
    await using shell = openShellProcess(project, []);
    expect(await shell.child.exited).toBe(1);
    await shell.restored();
    await shell.waitFor(/config\.json cannot be read/);
  });
});

test("what is typed before the shell is up becomes the draft", async () => {
  using project = tempProject();
  await using shell = openShellProcess(project, ["--provider", "local"]);
  shell.type("typed ahead");
  await shell.waitFor("› typed ahead");
});

test("the shell exits when its terminal disappears", async () => {
  using project = tempProject();
  await using shell = openShellProcess(project, ["--provider", "local"]);
  await shell.idle();
  shell.child.terminal.close();
  await until(() => shell.child.exitCode !== null || shell.child.signalCode !== null);
});

test.each([
  [{ NO_COLOR: "1" }, /\[[34]8;/],
  [{ COLORTERM: "" }, /\[[34]8;2;/],
])("with %j no colour beyond the terminal's is sent", async (env, forbidden) => {
  using project = tempProject();
  await using shell = openShellProcess(project, ["--provider", "local"], { env });
  await shell.send("/theme preview nord");
  await shell.waitFor("#88c0d0");
  expect(shell.raw()).not.toMatch(forbidden);
});
