import { expect, test } from "bun:test";
import { tempProject } from "../support/project.ts";
import { call, callTool, callTools, chatStream, httpError, say, scriptedProvider } from "../support/provider.ts";
import { openTerminal } from "../support/terminal.ts";

const write = (path) => call("write", { path, content: `${path}\n` });

test("a piped run asks on the terminal: once, then for the session", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([callTools(write("a"), write("b"), write("c")), say("done")]);
  await using terminal = openTerminal(project, [], { provider, wrap: (cadet) => `echo "write them" | ${cadet} > out` });
  await terminal.waitFor(/\+a\n.*1 yes/);
  terminal.type("y\n");
  await terminal.waitFor(/\+b\n.*1 yes/);
  terminal.type("2\n");
  expect(await terminal.child.exited).toBe(0);
  expect(["a", "b", "c", "out"].map(project.read)).toEqual(["a\n", "b\n", "c\n", "done\n"]);
});

test("no with an instruction goes back to the model and skips the rest; a bare no exits 130", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([callTools(write("a"), write("b")), callTools(write("c"))]);
  await using terminal = openTerminal(project, ["write them"], { provider });
  await terminal.waitFor("1 yes");
  terminal.type("3\n");
  await terminal.waitFor("instead?");
  terminal.type("use c\n");
  await terminal.waitFor(/\+c\n.*1 yes/);
  terminal.type("n\n");
  await terminal.waitFor(/instead\?[\s\S]*instead\?/);
  terminal.type("\n");
  expect(await terminal.child.exited).toBe(130);
  expect(provider.toolResults()).toEqual([expect.stringContaining("use c"), expect.stringContaining("Not run")]);
  expect(["a", "b", "c"].filter(project.exists)).toEqual([]);
});

test("a file that changes while the question waits is not overwritten", async () => {
  using project = tempProject({ a: "old\n" });
  await using provider = scriptedProvider([callTools(write("a")), say("done")]);
  await using terminal = openTerminal(project, ["write it"], { provider });
  await terminal.waitFor("1 yes");
  project.write("a", "the user's\n");
  terminal.type("y\n");
  await terminal.child.exited;
  expect(project.read("a")).toBe("the user's\n");
  expect(provider.lastToolResult()).toContain("changed meanwhile");
});

test("one more try is offered when the retries are spent", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([httpError(503), say("back again")]);
  await using terminal = openTerminal(project, ["-Dai.maxAttempts=1", "say something"], { provider });
  await terminal.waitFor("Try again? [Y/n]");
  terminal.type("\n");
  await terminal.waitFor("back again");
  expect(await terminal.child.exited).toBe(0);
});

test("Markdown is drawn as it streams, once, with its escape sequences made harmless", async () => {
  using project = tempProject();
  const answer = `# Title\n\nSome **bold** ${"words ".repeat(40)}\x1b]0;owned\x07&#27;[2J\n\nThe end.`;
  const rest = Promise.withResolvers();
  const events = (await chatStream({ text: answer }).text()).split(/(?<=\n\n)/);
  async function* slowly() {
    yield events[0];
    await rest.promise;
    yield events.slice(1).join("");
  }
  await using provider = scriptedProvider([
    () => new Response(slowly(), { headers: { "content-type": "text/event-stream" } }),
  ]);
  await using terminal = openTerminal(project, ["say something"], { provider, cols: 60 });
  await terminal.waitFor("Some bold words");
  rest.resolve();
  await terminal.waitFor("1 request");
  expect(terminal.screen().match(/Title|bold|The end/g)).toEqual(["Title", "bold", "The end"]);
  expect(terminal.screen().match(/words/g)).toHaveLength(40);
  for (const sequence of ["\x1b]0;", "\x1b[2J"]) expect(terminal.raw()).not.toContain(sequence);
});

test("colour follows the terminal, NO_COLOR and --no-color", async () => {
  using project = tempProject();
  async function isColored(args, env) {
    await using terminal = openTerminal(project, [...args, "read", "missing"], { env });
    await terminal.waitFor("does not exist");
    return terminal.raw().includes("\x1b[38;");
  }
  expect([
    await isColored([], {}),
    await isColored([], { NO_COLOR: "1" }),
    await isColored(["--no-color"], {}),
  ]).toEqual([true, false, false]);
});

test("markers fall back to ASCII, and messages wrap only where there is a width", async () => {
  using project = tempProject();
  const errorOf = async (env) => (await project.run(["/nonsense"], { env })).stderr;
  expect(await errorOf({ LANG: "C" })).toBe("[ERR] Unknown command: nonsense. `help` lists them all.\n");
  expect(await errorOf({ COLUMNS: "34" })).toMatch(/^✗ Unknown command: nonsense\. ?\n {2}`help` lists them all\.\n$/);
});

test("a step shows the head of its output, or all of it on request", async () => {
  using project = tempProject();
  await using provider = scriptedProvider(({ messages }) =>
    messages.at(-1).role === "tool" ? say("ok") : callTool("bash", { command: "seq 10" }),
  );
  const progress = async (...args) => (await project.run([...args, "count up"], { provider })).stderr;
  expect(await progress()).toMatch(
    /• ~[\d,]+ in .* out\/s[\s\S]* {4}3\n {4}… 7 more lines\n✓ \[1\] ok {2}\(10 lines\)[\s\S]*2 requests/,
  );
  expect(await progress("-Dcadet.showCommandOutput=true", "-Dcadet.metrics.show=false")).toMatch(
    /^▸ bash seq 10\n(?: {4}\d+\n){10}✓ \[1\] ok {2}\(10 lines\)\n$/,
  );
  expect(await progress("--verbose")).toContain("• Iteration 2: local/m");
  expect(await progress("-Dlogging.consoleLoggingEnabled=false")).toBe("");
});
