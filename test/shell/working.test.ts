// Working with a task in the real shell: steering, approvals, questions, and what is shown meanwhile.
import { expect, test } from "bun:test";
import { tempProject, until } from "../support/project.ts";
import { call, callCadet, callTool, callTools, httpError, say, scriptedProvider } from "../support/provider.ts";
import { keys } from "./harness.ts";
import { openShellProcess } from "./pty.ts";

const bash = (command) => callTool("bash", { command });
const waitForGo = "until [ -e go ]; do sleep 0.05; done";

test("a running task shows its checklist and last lines, and takes a message at its next step", async () => {
  using project = tempProject();
  const todo = (command) => call("cadet", { command: `todowrite ${command}` });
  await using provider = scriptedProvider([
    callTools(todo("add Build it -s in_progress"), todo("add Test it"), call("bash", { command: "sh build.sh" })),
    callTools(todo("update 1 -s completed"), todo("update 2 -s completed")),
    say("Built."),
    say("And that."),
  ]);
  project.write("build.sh", `seq 1 9; ${waitForGo}`);
  await using shell = openShellProcess(project, ["-y"], { provider });
  await shell.send("Build it");
  await shell.waitFor(/ 9 *\n/);
  await shell.send("use clang");
  await shell.send("never mind");
  shell.type(keys.up);
  await shell.answer("› never mind", `${keys.ctrl("u")}afterwards${keys.altEnter}`);
  await shell.waitFor(/afterwards +queued/);
  expect(shell.frame()).toMatchSnapshot();
  expect(shell.raw()).toContain("Working · project · cadet");

  project.write("go", "");
  await shell.waitFor("And that.");
  expect(provider.requests.slice(1).map(({ messages }) => messages.at(-1).content.split("\n")[0])).toEqual([
    "use clang",
    "1. [x] Build it",
    "afterwards",
  ]);
  expect(shell.screen().match(/Todo · .*done/g)).toEqual(["Todo · 2 of 2 done"]);
});

test("an approval leaves a draft alone, and its grant is narrow, shown and withdrawn", async () => {
  using project = tempProject({ "t.sh": "", "keep/a": "" });
  const typed = Promise.withResolvers();
  await using provider = scriptedProvider([
    () => typed.promise.then(() => bash("sh t.sh")),
    bash("sh t.sh again"),
    bash("rm -rf keep"),
    bash("sh t.sh"),
  ]);
  await using shell = openShellProcess(project, [], { provider });
  await shell.send("Test it");
  shell.type("hold on, ");
  await shell.waitFor("› hold on,");
  typed.resolve();
  await shell.answer("Run this command?", "a");
  await shell.answer("› hold on, a", "lso check");
  await shell.waitFor("› hold on, also check");
  expect(shell.frame()).toMatchSnapshot();
  expect(shell.raw()).toContain("Needs you · project");

  shell.type(keys.ctrl("u"));
  await shell.answer("enter select", "2");
  await shell.answer(/exactly `rm -rf keep`[\s\S]*ask first, except sh t\.sh/, keys.escape);
  await shell.idle();
  expect(project.exists("keep/a")).toBe(true);

  await shell.send("/permissions");
  await shell.answer(/sh t\.sh.*this session/, keys.enter);
  await shell.waitFor(/asks again about sh t\.sh[\s\S]*ask first \(/);
  await shell.send("Again");
  await shell.waitFor("Run this command?");
});

test("an edit is drawn the same way when it is asked about and when it is done", async () => {
  using project = tempProject({ "a.ts": "const a = 1;\nconst wait = 500;\nconst b = 2;\nconst c = 3;\n" });
  await using provider = scriptedProvider([
    callTool("edit", { path: "a.ts", old_string: "500", new_string: "250" }),
    say("Halved."),
  ]);
  await using shell = openShellProcess(project, [], { provider });
  await shell.send("Halve it");
  await shell.waitFor("Yes, once");
  expect(shell.frame()).toMatchSnapshot();
  shell.type("y");
  await shell.waitFor(/2 - const wait = 500;\s+2 \+ const wait = 250;\s+3 {3}const b = 2;\s+Halved\./);
});

test("the model's question is answered by a choice or in words", async () => {
  using project = tempProject();
  const ask = (question) => callCadet(`askuser "${question}" SQLite Postgres`);
  await using provider = scriptedProvider([ask("Which store?"), ask("And for tests?"), say("Noted.")]);
  await using shell = openShellProcess(project, [], { provider });
  await shell.send("Set it up");
  await shell.answer(/Which store\?[\s\S]*2\. Postgres/, "2");
  await shell.answer("╭─ And for tests?", "in memory");
  await shell.answer("› in memory", keys.enter);
  await shell.waitFor("Noted.");
  expect(provider.toolResults()).toEqual(["The user answered: Postgres", "The user answered: in memory"]);
});

test("a digit answers a question without choices as itself, and a path or a command's name is an answer", async () => {
  using project = tempProject();
  const answers = ["1", "/var/lib/app", "/log", "/help", "!important"];
  const questions = answers.map((_answer, index) =>
    callCadet(`askuser "Question ${index}?"${index % 2 ? " a b" : ""}`),
  );
  await using provider = scriptedProvider([...questions, say("Noted.")]);
  await using shell = openShellProcess(project, [], { provider });
  await shell.send("Set it up");
  for (const [index, answer] of answers.entries()) {
    await shell.waitFor(`╭─ Question ${index}?`);
    await shell.send(answer);
  }
  await shell.waitFor("Noted.");
  expect(provider.toolResults()).toEqual(answers.map((answer) => `The user answered: ${answer}`));
});

test.each([
  [40, 20],
  [40, 12],
  [100, 9],
  [30, 8],
])("at %i by %i, all of a command to approve and each option can be brought into view", async (cols, rows) => {
  using project = tempProject();
  const words = Array.from({ length: 40 }, (_, number) => `file${number}.txt`);
  await using provider = scriptedProvider([bash(`npm test ${words.join(" ")}`)]);
  await using shell = openShellProcess(project, [], { provider, cols, rows });
  await shell.answer("› Ask", "go");
  await shell.answer("› go", keys.enter);
  await shell.waitFor(/npm test[\s\S]*… \d+ more[\s\S]*› 1\. Yes, once/);
  const wordsShown = () => shell.screen().match(/file\d+\.txt/g);
  const seen = new Set(wordsShown());
  const scrolled = () => /… (\d+) lines? above/.exec(shell.screen())?.[1];
  while (!seen.has(words.at(-1))) {
    const before = scrolled();
    shell.type(keys.pageDown);
    await until(() => scrolled() !== before);
    for (const word of wordsShown()) seen.add(word);
  }
  expect([...seen]).toEqual(words);
  for (const option of ["2. Yes", "3. No", "4. Yes"]) {
    shell.type(keys.down);
    await shell.waitFor(`› ${option}`);
  }
});

test("a finished plan asks, and agreeing in words does not replace it", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([say("1. Add the flag"), say("I cannot edit yet."), say("Added.")]);
  await using shell = openShellProcess(project, ["--mode", "plan"], { provider });
  await shell.send("Add a flag");
  await shell.waitFor("Carry out this plan?");
  await shell.send("looks good, go ahead");
  await shell.answer(/I cannot edit yet[\s\S]*Carry out this plan\?/, "y");
  await shell.waitFor(/Added\.[\s\S]*● Agent/);
  expect(provider.lastMessage()).toContain("The plan:\n1. Add the flag");
});

test("a shell line and mentioned lines reach the model, without secrets", async () => {
  const lines = Array.from({ length: 20 }, (_, line) => `line ${line + 1}.`).join("\n");
  using project = tempProject({
    "show.sh": "cat .env",
    "a.go": lines,
    "b c.go": lines,
    ".env": "API_TOKEN=tok-1234567890-abcdef\n",
  });
  await using provider = scriptedProvider([say("Seen.")]);
  await using shell = openShellProcess(project, [], { provider });
  await shell.send("!sh show.sh; echo $((6 * 7)); exit 3");
  await shell.waitFor("Exit code 3");
  await shell.send('see @a.go:10-11, @a.go#L15 @"b c.go":20 @nosuch.go and @alice now');
  await shell.waitFor(/@nosuch\.go is not attached[\s\S]*Seen\./);
  const [, ran, asked] = provider.requests[0].messages.map(({ content }) => content);
  expect(ran).toMatch(/API_TOKEN=\*+redacted\*+\n42\nExit code 3/);
  expect(asked.match(/line \d+\./g)).toEqual(["line 10.", "line 11.", "line 15.", "line 20."]);
});

test("Ctrl+G edits the draft and its pastes, and a failing editor changes nothing", async () => {
  using project = tempProject({ "ed.sh": '[ ! -e done ] && [ -t 0 ] && sed -i s/two/three/ "$1" && touch done' });
  await using provider = scriptedProvider([say("Got it.")]);
  await using shell = openShellProcess(project, [], { provider, env: { EDITOR: "sh ed.sh" } });
  // By now cadet has started a command of its own, and must still leave the editor's exit to the shell.
  await shell.send("!touch made");
  await until(() => project.exists("made"));
  await shell.answer("› Ask, or", `see ${keys.paste("one\ntwo")}`);
  await shell.answer("[#1: 2 lines]", keys.ctrl("g"));
  await shell.answer(/› see one *\n +three/, keys.ctrl("g"));
  await shell.answer("the draft is unchanged", keys.enter);
  await shell.waitFor("Got it.");
  expect(provider.lastMessage()).toStartWith("see one\nthree");
});

test("a draft is built from a completed name, an edited paste and the history", async () => {
  using project = tempProject({ "my docs/road map.md": "THE MAP" });
  await using provider = scriptedProvider([say("First."), say("Second.")]);
  await using shell = openShellProcess(project, [], { provider });
  await shell.answer("local/m", "read @roadm");
  await shell.answer("› my docs/road map.md", `${keys.tab}${keys.paste("gone\ngone")}`);
  await shell.answer("[#1: 2 lines]", `${keys.backspace}${keys.paste("one\ntwo")}`);
  await shell.answer("[#2: 2 lines]", `${keys.ctrl("o")}!`);
  await shell.answer("two!", keys.enter);
  await shell.answer(/First\.[\s\S]*Ask, or/, keys.ctrl("r"));
  expect(provider.lastMessage()).toMatch(/^read @"my docs\/road map\.md" one\ntwo!\n[\s\S]*THE MAP/);
  await shell.answer("╭─ History", `road${keys.enter}`);
  await shell.answer(/─ *\n › read @/, keys.enter);
  await shell.waitFor("Second.");
});

test("Ctrl+F finds text inside a closed step, and /copy copies the last answer", async () => {
  using project = tempProject();
  const answer = Array.from({ length: 60 }, (_, line) => `- **point** ${line}`).join("\n");
  await using provider = scriptedProvider([bash("echo NEE''DLE"), say(answer)]);
  await using shell = openShellProcess(project, ["-y"], { provider });
  await shell.send("Go");
  await shell.answer("point 59", keys.ctrl("f"));
  await shell.answer("Find in the transcript", "needle");
  await shell.answer(/▾ bash.*\n +NEEDLE/, keys.enter);
  await shell.answer("none above", keys.escape);
  await shell.idle();
  await shell.send("/copy");
  await shell.waitFor("Asked the terminal to copy 60 lines");
  await until(() => shell.raw().includes(btoa(answer)));
});

test("the bell calls back a user who is in another window, and only then", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([say("One."), say("Two.")]);
  await using shell = openShellProcess(project, [], { provider });
  let rings = 0;
  shell.emulator.onBell(() => rings++);
  await shell.answer("local/m", "\x1b[I");
  await shell.send("Watched");
  await shell.answer("One.", "Away");
  await shell.answer("› Away", `${keys.enter}\x1b[O`);
  await shell.waitFor("Two.");
  await until(() => rings > 0);
  expect(rings).toBe(1);
});

test("in tmux with default settings, a drag copies and a double Esc rewinds", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([say("Copy these words")]);
  const socket = `${project.tmp}/tmux`;
  const tmux = (...args) => Bun.spawnSync(["tmux", "-S", socket, ...args], { env: project.env }).stdout.toString();
  const wrap = (cadet) => `exec tmux -u -f /dev/null -S '${socket}' new-session ${cadet}`;
  await using shell = openShellProcess(project, [], { provider, wrap });
  using _server = { [Symbol.dispose]: () => tmux("kill-server") };
  await shell.waitFor("local/m");
  await shell.send("Say it");
  await shell.waitFor(/Copy these words[\s\S]*Ask, or/);
  const y =
    shell
      .screen()
      .split("\n")
      .findIndex((line) => line.includes("Copy these")) + 1;
  shell.type(`\x1b[<0;4;${y}M\x1b[<32;13;${y}M\x1b[<0;13;${y}m`);
  await shell.waitFor("Copied 10 characters to tmux's paste buffer");
  expect(tmux("show-buffer")).toBe("Copy these");
  shell.type("\x1b");
  await shell.answer(/Ask, or/, "\x1b\x1b\x1b");
  await shell.waitFor("Rewind to before");
});
test("a rate limit's wait is counted down, also for the request after Esc", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([httpError(429, "Slow down", { "retry-after": "50" })]);
  await using shell = openShellProcess(project, [], { provider });
  await shell.send("One");
  await shell.answer(/Waiting for the provider, \d+s left/, keys.escape);
  await shell.idle();
  await shell.send("Two");
  await shell.waitFor(/› Two[\s\S]*Waiting for the provider, \d+s left/);
});
