import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { findEdits } from "../../lib/workspace/edit-blocks.ts";
import { tempProject } from "../support/project.ts";
import { callTool, say, scriptedProvider } from "../support/provider.ts";

const block = (path, search, replace) => `${path}\n<<<<<<< SEARCH\n${search}=======\n${replace}>>>>>>> REPLACE\n`;
const diff = "```diff\n--- a/b.txt\n+++ b/b.txt\n@@ -1 +1 @@\n-two\n+2\n```\n";

test("edit applies blocks and diffs together, keeping a file's endings, and can be undone", async () => {
  using project = tempProject({ "a.txt": "one\r\nlast", "b.txt": "two\n" });
  const answer = `Done.\n\n${block("**a.txt**", "one\n", "1\nuno\n")}${block("", "last\n", "end\n")}${block("`new/c.txt`", "", "three\n")}${diff}`;
  await using provider = scriptedProvider([say(answer)]);
  const { result } = await project.runJson(["-y", "edit", "use digits"], { provider });
  expect(["a.txt", "b.txt", "new/c.txt"].map(project.read)).toEqual(["1\r\nuno\r\nend", "2\n", "three\n"]);
  expect(result.changedFiles).toEqual(["a.txt", "b.txt", "new/c.txt"]);
  await project.run(["undo", "-f"]);
  expect(project.read("a.txt")).toBe("one\r\nlast");
});

test("edits that do not apply change nothing, and a repeated reply gets a unique note and then ends the run", async () => {
  using project = tempProject({ "a.txt": "one\n", "b.txt": "two\n" });
  await using provider = scriptedProvider(() => say(block("a.txt", "one more\n", "1\n") + diff));
  expect((await project.run(["-y", "refactor", "a.txt"], { provider })).code).toBe(1);
  const notes = provider.requests.slice(1).map(({ messages }) => messages.at(-1).content);
  expect(notes).toEqual([
    expect.stringContaining("1\tone"),
    expect.stringContaining("very reply"),
    expect.stringContaining("very reply"),
  ]);
  expect([new Set(notes).size, project.read("b.txt")]).toEqual([3, "two\n"]);
});

test.each([
  [["-y", "--mode", "plan", "edit", "x"], 1],
  [["-y", "--read-only", "refactor", "a.txt"], 1],
  [["-y", "-Dsecurity.allowedActions=read", "edit", "x"], 1],
  [["edit", "x"], 77],
  [["-y", "explain", "a.txt"], 0],
  [["-y", "review a.txt"], 0],
])("%j changes no file, and exits %d", async (args, code) => {
  using project = tempProject({ "a.txt": "one\n" });
  await using provider = scriptedProvider([say(block("a.txt", "one\n", "1\n"))]);
  expect([(await project.run(args, { provider })).code, project.read("a.txt")]).toEqual([code, "one\n"]);
});

test("explain, analyze and suggest show the file within the limits, and can only read", async () => {
  using project = tempProject({ "a.ts": "l1\nl2\nl3\n", "STYLE.md": "house style", ".env": "KEY=1" });
  project.configure({ context: { maxLinesPerFile: 2, priorityFiles: ["STYLE.md"] } });
  await using provider = scriptedProvider(({ messages }) =>
    messages.length === 2 ? callTool("write", { path: "x", content: "" }) : say("fine"),
  );
  for (const args of [
    ["explain", "a.ts"],
    ["analyze", "a.ts"],
    ["suggest", "tests", "a.ts"],
  ]) {
    expect((await project.run(["-y", ...args], { provider })).stdout).toBe("fine\n");
    const { messages, tools } = provider.requests.at(-1);
    expect(messages[0].content).toContain("house style");
    expect(messages[1].content).toContain('<file path="a.ts">\nl1\nl2\n</file>\n(a.ts has 1 more line');
    expect(tools.map((tool) => tool.function.name)).toEqual(["read", "grep", "glob"]);
  }
  expect(project.exists("x")).toBe(false);
  expect((await project.run(["explain", ".env"], { provider })).stderr).toContain("cannot be sent");
  expect((await project.run(["suggest", "jokes"], { provider })).stderr).toContain('"tests"');
});

test("edit is shown the files that the index finds, up to context.maxFiles", async () => {
  using project = tempProject({
    "cart.ts": "export function cartTotal() {}\n",
    "use.ts": "cartTotal();\n",
    "other.ts": "nothing\n",
  });
  await using provider = scriptedProvider([say(block("use.ts", "cartTotal();\n", "\n"))]);
  await project.run(["-y", "-Dcontext.maxFiles=1", "edit", "cartTotal"], { provider });
  expect(provider.lastMessage().match(/<file path="[^"]*"/g)).toEqual(['<file path="cart.ts"']);
});

test("any blocks that are written out are found again, whatever prose and fences surround them", async () => {
  const lines = fc
    .array(fc.stringMatching(/^[\w `#*(){}.-]{0,12}$/), { maxLength: 4 })
    .map((all) => all.map((line) => `${line}\n`).join(""));
  const blocks = fc.array(
    fc.record({ path: fc.stringMatching(/^[a-z]{1,5}\/\w{1,5}\.ts$/), search: lines, replace: lines }),
    { maxLength: 4 },
  );
  const property = fc.property(blocks, fc.boolean(), (expected, crlf) => {
    const text = expected
      .map(({ path, search, replace }) => `And then this:\n\n${block(`${path}\n\`\`\`ts`, search, replace)}\`\`\`\n`)
      .join("\n");
    expect(findEdits(crlf ? text.replaceAll("\n", "\r\n") : text)).toEqual({ blocks: expected, diff: "" });
  });
  await fc.assert(property, { seed: 4, numRuns: 300 });
});

test("an override replaces a prompt, an empty one removes it, and a broken one is named", async () => {
  using project = tempProject({ "mine.txt": "\ufeffAnswer in French.\r\n" });
  await using provider = scriptedProvider(() => say("ok"));
  const systemPrompt = async () =>
    (await project.run(["say hi"], { provider })) && provider.requests.at(-1).messages[0].content;
  await project.run(["prompt", "edit", "chat", "-f", "mine.txt"]);
  await project.run(["prompt", "edit", "system", "-c", ""]);
  expect(await systemPrompt()).toStartWith("Answer in French.\n\nYou are in");
  expect((await project.run(["prompt"])).stdout).toMatch(/chat +yours/);

  await project.run(["prompt", "reset", "system"]);
  expect(await systemPrompt()).toStartWith((await project.run(["prompt", "show", "system"])).stdout);
  project.write(`${project.cadetHome}/prompts/chat.json`, "{}");
  expect((await project.run(["prompt", "reload"])).stderr).toContain('chat.json needs a "content"');
});

test("uber mode leaves `edit` alone, so its edits are applied once", async () => {
  using project = tempProject({ "a.txt": "one\n" });
  await using provider = scriptedProvider(() => say(block("a.txt", "one\n", "one\ntwo\n")));
  const { code } = await project.run(["-y", "-Dai.uberMode", "edit", "add two"], { provider });
  expect([code, project.read("a.txt"), provider.requests.length]).toEqual([0, "one\ntwo\n", 1]);
});

test("an edit that fails its check does not claim that nothing was changed", async () => {
  using project = tempProject({ "a.txt": "one\n" });
  await using provider = scriptedProvider((_body, index) => say(index ? "I cannot" : block("a.txt", "one\n", "1\n")));
  const { code, stderr } = await project.run(["-y", "--check", "false", "edit", "use digits"], { provider });
  expect([code, project.read("a.txt"), stderr]).toEqual([1, "1\n", expect.stringContaining("check fails")]);
});

test.each([
  ['{"type": ["null", "Object"]}', '"Object" is not a type'],
  ['{"items": {"minimum": "n/a"}}', "minimum must be a number"],
])("the schema %s is refused", async (schema, cause) => {
  using project = tempProject({ "s.json": schema });
  await using provider = scriptedProvider(() => say("{}"));
  expect((await project.run(["--schema", "s.json", "list them"], { provider })).stderr).toContain(cause);
});

test("a schema's own references, annotations and fields named like keywords are accepted", async () => {
  const schema = {
    $id: "https://example.com/car",
    properties: { type: { $ref: "#/$defs/name" }, pattern: { $ref: "#name" }, parts: { items: { $ref: "#" } } },
    $defs: { name: { $anchor: "name", type: "string" } },
    example: { type: "car", pattern: "(" },
    default: { type: "car" },
  };
  using project = tempProject({ "s.json": JSON.stringify(schema) });
  await using provider = scriptedProvider([say('{"type":"van"}')]);
  expect((await project.run(["--schema", "s.json", "name one"], { provider })).stdout).toBe('{"type":"van"}\n');
});
