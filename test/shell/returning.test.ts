// Going back in the real shell: saved sessions, rewinding, reviewing changes, and the peers' names for commands.
import { expect, test } from "bun:test";
import { tempProject, until } from "../support/project.ts";
import { call, callTool, callTools, say, scriptedProvider } from "../support/provider.ts";
import { keys } from "./harness.ts";
import { openShellProcess } from "./pty.ts";

const hang = () => new Promise(() => {});
const requestsIn = ({ messages }) =>
  messages.filter(({ role }) => role === "user").map(({ content }) => content.split("\n")[0]);

/** Sends each line, and waits until it has been answered. */
async function converse(shell, ...exchanges) {
  for (const [line, shown] of exchanges) {
    await shell.send(line);
    await shell.waitFor(shown);
    await shell.idle();
  }
}

test("--resume lists each session once by its first request or its name, and a search finds later requests", async () => {
  using project = tempProject();
  await using provider = scriptedProvider((_body, index) => say(`Answer ${index}.`));
  for (const args of [
    ["fix the parser"],
    ["-c", "now the lexer"],
    ["write the docs"],
    ["session", "rename", "Docs day"],
  ])
    await project.run(args, { provider });
  await using shell = openShellProcess(project, ["--resume"], { provider });
  await shell.waitFor(/Resume a session[\s\S]*Docs day/);
  expect(shell.frame()).toMatchSnapshot();
  shell.type("lexer");
  await until(() => !shell.screen().includes("Docs day"));
  shell.type(keys.enter);
  await shell.waitFor(/› fix the parser[\s\S]*Answer 1\.[\s\S]*conversation of 2 requests[\s\S]*context \d+% full/);
  await converse(shell, ["go on", "Answer 3."]);
  expect(requestsIn(provider.requests.at(-1))).toEqual(["fix the parser", "now the lexer", "go on"]);
  expect((await project.run(["--resume"])).stderr).toContain("session list");
});

test("a long session comes back whole, with its steps, also past a compaction", async () => {
  using project = tempProject({ "a.txt": "text" });
  await using provider = scriptedProvider((_body, index) =>
    index === 0 ? callTool("read", { path: "a.txt" }) : say("Fine."),
  );
  const script = Array.from({ length: 25 }, (_, number) => `chat request number ${number + 1}.`);
  await project.run(["execute", "-"], { provider, stdin: [...script, "compact now"].join("\n") });
  await using shell = openShellProcess(project, ["-c"], { provider });
  await shell.answer(/number 25\.[\s\S]*conversation of 25 requests/, keys.ctrlHome);
  await shell.waitFor(/request number 1\.[\s\S]*read a\.txt/);
});

test("a resumed session shows each step's diff without secrets, and a failure wrapped between words", async () => {
  const secret = "Zq8mWv3LpT0xKc7RbN5yHd2G";
  using project = tempProject({ "a.txt": `old ${secret}\n`, ".env": `API_TOKEN=${secret}\n` });
  await using provider = scriptedProvider([
    callTools(call("edit", { path: "a.txt", old_string: "old", new_string: "new" }), call("read", { path: "a.txt" })),
    callTool("bash", { command: "echo made > b.txt" }),
    callTool("bash", { command: "seq 100000 > large" }),
    callTool("bash", { command: "printf 'unbreakable %.0s' $(seq 20); false" }),
    say("Fine."),
  ]);
  await project.run(["-y", "change them"], { provider });
  await using shell = openShellProcess(project, ["-c"], { provider });
  await shell.waitFor("conversation of 1 request");
  expect(shell.frame()).toMatch(/1 - old \*+redacted\*+\s+1 \+ new [^+]*read a\.txt\s+▸ bash[^✗]*1 \+ made/);
  expect(shell.frame()).toMatch(/> large +1 file changed[\s\S]*(\s+unbreakable){20}/);
  expect(JSON.stringify(provider.requests)).not.toContain("@@ -");
});

test("/resume offers a run that was just interrupted, and never restarts a forgotten one", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([hang, say("Other.")]);
  await using shell = openShellProcess(project, [], { provider });
  await shell.send("delete the ring package");
  await until(() => provider.requests.length === 1);
  shell.type(keys.escape);
  await shell.idle();
  await shell.send("/resume");
  await shell.answer("› Carry on: delete the ring package", keys.escape);
  await shell.idle();
  await converse(shell, ["something else", "Other."]);
  await shell.send("/resume");
  await shell.waitFor("Resume a session");
  expect(shell.screen()).not.toContain("Carry on:");
  shell.type(keys.escape);
  await shell.idle();
  await shell.send("/resume run");
  await shell.waitFor("Other requests have come since");
});

test("the peers' commands do what their users expect", async () => {
  using project = tempProject({ ".cadet/workflows/init.md": "My own start" });
  const usage = { prompt_tokens: 1200, completion_tokens: 34 };
  await using provider = scriptedProvider((_body, index) => say(`Answer ${index}.`, { usage }));
  await using shell = openShellProcess(project, [], { provider, rows: 40 });
  await converse(shell, ["/review the parser", "Answer 0."]);
  expect(provider.lastMessage()).toStartWith("Review the parser.");
  await converse(
    shell,
    ["/cost", /Input +1,200 tokens/],
    ["/context", /of 100,000 tokens are in use[\s\S]*Tool definitions/],
    ['/rename It\'s "mine" $HOME', 'now called "It\'s "mine" $HOME"'],
    ["/clear", "the conversation is kept"],
    ["/compact", /as short as|Shortened/],
    ["/new", "Started a new session"],
    ["/init", /Answer \d\./],
  );
  expect(requestsIn(provider.requests.at(-1))).toHaveLength(1);
  expect(provider.lastMessage()).toContain("My own start");
  shell.type(`/exit${keys.enter}`);
  expect(await shell.child.exited).toBe(0);
});

test("the model picker sets the effort for this session alone", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([say("Hard."), say("Usual.")]);
  await using shell = openShellProcess(project, [], { provider });
  await shell.send("/model");
  await shell.answer("Which provider?", keys.enter);
  await shell.answer("Which model", keys.enter);
  await shell.answer("How much effort?", `high${keys.enter}`);
  await shell.waitFor(/local\/m · high effort[\s\S]*Ask, or/);
  await converse(shell, ["Think", "Hard."], ["/effort default", "the model's own"], ["Again", "Usual."]);
  expect(provider.requests.map((request) => request.reasoning_effort)).toEqual(["high", undefined]);
  expect(project.exists(`${project.cadetHome}/config.json`)).toBe(false);
});

const edit = (path, from, to) => call("edit", { path, old_string: from, new_string: to });

/** Two tasks that change a.ts in turn. The second also changes files through the shell. */
async function afterTwoTasks(project, ...later) {
  const provider = scriptedProvider([
    callTools(edit("a.ts", "one", "two")),
    say("First done."),
    callTools(edit("a.ts", "two", "three"), call("bash", { command: "echo made; echo hi >new.txt; rm old.md" })),
    say("Second done."),
    ...later,
  ]);
  const shell = openShellProcess(project, ["-y"], { provider, cols: 110, rows: 40 });
  await converse(shell, ["first change", "First done."], ["second change", "Second done."]);
  const close = () => shell[Symbol.asyncDispose]().then(provider[Symbol.asyncDispose]);
  return { ...shell, provider, [Symbol.asyncDispose]: close };
}
const sources = { "a.ts": 'const keep = 1;\nconst name = "one";\n', "old.md": "# Old\n" };

test("/diff shows the task's or the session's changes, and one key takes a file back", async () => {
  using project = tempProject(sources, { git: true });
  await using shell = await afterTwoTasks(project);
  expect(shell.screen()).toMatch(/bash echo made.*\+1 -1[\s\S]*new\.txt[\s\S]*1 \+ hi/);
  await shell.send("/diff");
  await shell.waitFor(/Last task[\s\S]*"three"/);
  expect(shell.frame().replace(/(^ │ +│ +│\n)+/m, "")).toMatchSnapshot();
  shell.type(keys.left);
  await shell.answer("- # Old", "u");
  await shell.answer("old.md is taken back", "s");
  expect([project.read("old.md"), project.exists("new.txt")]).toEqual(["# Old\n", true]);
  await shell.answer(/This session · 2 files[\s\S]*- const name = "one"/, "u");
  await shell.answer("a.ts is taken back", keys.escape);
  expect(project.read("a.ts")).toBe(sources["a.ts"]);
  await shell.idle();
  await shell.send("/redo -f");
  await until(() => project.read("a.ts").includes("three"));
});

test("/diff marks what is undone, whichever way it was, until it is redone", async () => {
  using project = tempProject(sources, { git: true });
  await using shell = await afterTwoTasks(project);
  async function diffShows(shown) {
    await shell.idle();
    await shell.send("/diff");
    await shell.answer(shown, keys.escape);
    await shell.idle();
  }
  await shell.send("/diff");
  await shell.answer("Last task", "u");
  await shell.answer("a.ts is taken back", keys.escape);
  await diffShows(/1 undone[\s\S]*a\.ts +undone/);
  await shell.send("/redo -f");
  await diffShows(/Last task · 3 files[-+\d ]*─/);
  await shell.send("/undo -f");
  await diffShows("3 undone");
  await shell.send("/redo -f");
  await shell.idle();
  await shell.send("/rewind");
  await shell.answer("which request?", `first${keys.enter}`);
  await shell.answer("What should go back?", "3");
  await shell.answer("1. Yes", "y");
  await shell.answer(/─ *\n › first change/, keys.ctrl("u"));
  await diffShows("3 undone");
});

test("/compact takes a focus, and the context meter follows it, a resume, a rewind and /new", async () => {
  using project = tempProject();
  await using provider = scriptedProvider(({ messages }, index) => {
    if (!messages.at(-1).content.startsWith("request")) return say("The notes.");
    const usage = { prompt_tokens: 15_000 * (index + 1), completion_tokens: 0 };
    return say(`${"word ".repeat(4000)}End ${index}.`, { usage });
  });
  await using shell = openShellProcess(project, ["-Dcompaction.keepTailEntries=2"], { provider });
  await converse(shell, ...[0, 1, 2].map((index) => [`request ${index}`, `End ${index}.`]));
  await shell.waitFor("context 45% full");
  await converse(shell, ["/compact focus on the user's tests", /context \d% full/]);
  expect(provider.requests.at(-1).messages[0].content).toEndWith(": focus on the user's tests");
  await converse(shell, ["/new", "Started a new session"]);
  expect(shell.screen()).not.toContain("% full");
  await shell.send("/resume");
  await shell.answer("› request 0", keys.enter);
  await shell.waitFor(/context \d% full/);
  await shell.idle();
  await shell.send("/rewind");
  await shell.answer("which request?", keys.enter);
  await shell.waitFor("context 30% full");
});

test("/diff takes back nothing that the user has changed since", async () => {
  using project = tempProject(sources, { git: true });
  await using shell = await afterTwoTasks(project);
  project.write("a.ts", "mine\n");
  await shell.send("/diff");
  await shell.answer("Last task", "u");
  await shell.waitFor("Nothing was restored");
  expect(project.read("a.ts")).toBe("mine\n");
});

test.each([
  ["1", "two", ["first change", "second change"]],
  ["2", "three", ["first change", "second change"]],
  ["3", "two", ["first change", "second change", "second change"]],
])("Esc twice rewinds, and choice %s leaves the file at %s", async (choice, word, requests) => {
  using project = tempProject(sources, { git: true });
  await using shell = await afterTwoTasks(project, say("Again done."));
  shell.type(keys.escape);
  await shell.answer("Esc again", keys.escape);
  await shell.answer(/› second change +3 files changed[\s\S]*first change/, keys.enter);
  await shell.answer("What should go back?", choice);
  if (choice !== "2") await shell.answer(/restore +a\.ts[\s\S]*1\. Yes/, "y");
  await shell.answer(/─ *\n › second change/, keys.enter);
  await shell.waitFor("Again done.");
  expect(project.read("a.ts")).toContain(word);
  expect(requestsIn(shell.provider.requests.at(-1)).filter((text) => text.endsWith("change"))).toEqual(requests);

  // What came before the branch can still be reviewed, and rewound to.
  await shell.idle();
  await shell.send("/diff");
  await shell.answer(new RegExp(`This session[\\s\\S]*"one"[\\s\\S]*"${word}"`), keys.escape);
  await shell.idle();
  await shell.send("/rewind");
  await shell.waitFor(/which request\?[\s\S]*first change/);
});
