import { describe, expect, test } from "bun:test";
import { pathToFileURL } from "node:url";
import { tempProject, until } from "../support/project.ts";
import { keys, pixel, testShell } from "./harness.ts";

describe("editing", () => {
  test.each([
    ["Ctrl+W deletes a word", ["one two", keys.ctrl("w"), "three"], "one three"],
    ["Ctrl+U clears the draft", ["one two", keys.left, keys.ctrl("u"), "three"], "three"],
    ["Ctrl+Left crosses a word", ["one two", keys.ctrlLeft, "and "], "one and two"],
    ["Alt+B crosses a word", ["one two", "\x1bb", "and "], "one and two"],
    ["Ctrl+J and Shift+Enter break the line", ["a", "\n", "b", "\x1b[13;2u", "c"], "a\nb\nc"],
    ["a draft cleared by Esc can be undone", ["keep me", keys.escape, "\x1f"], "keep me"],
    ["a character split across reads stays whole", [[0xe6, 0x97], [0xa5], "本語", keys.backspace], "日本"],
    ["a backslash and Enter break the line", ["a\\", keys.enter, "b"], "a\nb"],
    ["a colon starts a command", [":help me"], "/help me"],
    ["a smiley is no command", [":) thanks"], ":) thanks"],
  ])("%s", async (_name, reads, line) => {
    await using ui = await testShell();
    await ui.type(...reads, keys.enter);
    expect(ui.lines()).toEqual([line]);
  });

  test("the real cursor sits at the caret, counted in cells", async () => {
    await using ui = await testShell();
    await ui.type("日本語", keys.left);
    const [x, y] = await ui.find("日");
    expect(ui.renderer.getCursorState()).toMatchObject({ x: x + 4 + 1, y: y + 1, visible: true });
  });

  test("a long draft wraps, and all of it shows", async () => {
    await using ui = await testShell({ width: 40 });
    await ui.type(`first ${"word ".repeat(20)}last`);
    expect(await ui.screen()).toMatch(/› first word[^─]*\n[^─]*\n[^─]*last\n/);
  });
});

describe("history", () => {
  test("is shared between shells, and browsing keeps the draft", async () => {
    using project = tempProject();
    await using first = await testShell({ project });
    await using second = await testShell({ project });
    await first.send("from the first");
    await until(() => second.shell.composer.history.recent().length === 1);
    await second.type("unsent", keys.up);
    await second.see("› from the first");
    await second.type(keys.down);
    await second.see("› unsent");
    await second.type(keys.up, keys.enter);
    expect(second.lines()).toEqual(["from the first"]);
    expect(second.shell.composer.text).toBe("unsent");
  });

  test("keeps no credential, and neither does the screen", async () => {
    await using ui = await testShell({ settings: { "ai.providerApiKeys": { openai: "known-secret-123456" } } });
    await ui.send("/config ai.providerApiKeys.groq brand-new-value");
    await ui.send("why does known-secret-123456 fail");
    await until(() => ui.shell.composer.history.recent().length === 2);
    const kept = ui.project.read(`${ui.project.cadetHome}/history.jsonl`) + (await ui.screen());
    expect(kept).toContain("ai.providerApiKeys.groq");
    expect(kept).not.toMatch(/brand-new-value|known-secret/);
    expect(ui.lines()).toEqual(["/config ai.providerApiKeys.groq brand-new-value"]);
  });

  test.each([keys.ctrl("r"), keys.f3])("%j searches it, past a damaged line", async (key) => {
    await using ui = await testShell();
    const lines = ['{"v":1,"text":"fix the parser"}', '{"v":1,"te', '{"v":1,"text":"add a test"}', ""];
    ui.project.write(`${ui.project.cadetHome}/history.jsonl`, lines.join("\n"));
    await ui.type(key);
    await ui.see("add a test");
    await ui.type("pars", keys.enter);
    await ui.see("› fix the parser");
    expect(ui.sent).toEqual([]);
  });
});

describe("queue", () => {
  test("holds eight requests and runs them in order; a ninth stays in the draft", async () => {
    await using ui = await testShell();
    for (let number = 0; number <= 9; number++)
      await ui.type(`task ${number}`, number > 0 ? keys.altEnter : keys.enter);
    await ui.see("8 requests are already waiting");
    expect(ui.shell.composer.text).toBe("task 9");
    for (let number = 0; number < 8; number++) {
      ui.finish();
      await until(() => ui.sent.length === number + 2);
    }
    expect(ui.lines()).toEqual(Array.from({ length: 9 }, (_, number) => `task ${number}`));
  });

  test.each([keys.escape, keys.f2, keys.ctrl("c")])(
    "%j sends no waiting message, and a queued command still runs",
    async (key) => {
      await using ui = await testShell();
      await ui.send("first");
      await ui.send("steering");
      await ui.type("for later", keys.altEnter);
      await ui.send("/todoread");
      await ui.type("draft", key);
      await until(() => ui.sent.length === 2);
      expect(ui.lines()).toEqual(["first", "/todoread"]);
      expect(ui.sent.map(({ signal }) => signal.aborted)).toEqual([true, false]);
      expect(ui.shell.composer.text).toBe("steering\nfor later\ndraft");
    },
  );

  test("waiting messages that start like commands come back as the messages that they were", async () => {
    await using ui = await testShell();
    await ui.send("first");
    await ui.type(keys.paste("!one\nmore"), keys.ctrl("o"), keys.enter, keys.up, keys.enter);
    await ui.send("//two");
    expect(ui.sent[0].inbox.map(({ text }) => text)).toEqual(["!one\nmore", "/two"]);
    await ui.type(keys.escape);
    await until(() => ui.shell.composer.text !== "");
    await ui.type(keys.enter);
    expect(ui.lines()).toEqual(["first", " !one\nmore\n/two"]);
  });

  test("a message typed during a command keeps its place among those that wait", async () => {
    await using ui = await testShell();
    for (const line of ["!sleep 1", "/todoread", "hello"]) await ui.send(line);
    expect(ui.shell.queue.map(({ label }) => label)).toEqual(["/todoread", "hello"]);
  });

  test("Up takes back the last waiting message, and one that the task never took runs next", async () => {
    await using ui = await testShell();
    for (const line of ["first", "one", "two"]) await ui.send(line);
    await ui.type(keys.up);
    expect([ui.shell.composer.text, ui.sent[0].inbox.map(({ text }) => text)]).toEqual(["two", ["one"]]);
    ui.finish();
    await until(() => ui.sent.length === 2);
    expect(ui.lines()).toEqual(["first", "one"]);
  });
});

describe("completion", () => {
  test("a command is predicted as far as it is certain, and Right accepts that", async () => {
    await using ui = await testShell();
    const commands = ["commit", "compact", "completions"].map((name) => ({ name, summary: `About ${name}` }));
    ui.shell.dispatcher.commands = () => [{ title: "All", commands }];
    await ui.type("/com");
    await ui.see("› /com  3 matches");
    await ui.type("m");
    await ui.see(/› \/commit\n/);
    expect(ui.shell.composer.text).toBe("/comm");
    await ui.type(keys.right);
    expect(ui.shell.composer.text).toBe("/commit");
    await ui.type(keys.enter);
    expect(ui.lines()).toEqual(["/commit"]);
  });

  test("arrows move a six-row window, also during a run, and Tab inserts without sending", async () => {
    await using ui = await testShell();
    ui.runtime.groups = [
      { title: "All", commands: [..."abcdefgh"].map((letter) => ({ name: `z${letter}`, summary: "About" })) },
    ];
    await ui.send("work");
    await ui.type("/z", ...Array(6).fill(keys.down));
    expect((await ui.screen()).match(/\w(?= +About)/g)).toEqual([..."bcdefg"]);
    await ui.type(keys.tab);
    expect(ui.shell.composer.text).toBe("/zg ");
    expect(ui.shell.queue).toEqual([]);
  });

  test("@ finds files by scattered letters, hidden ones too, and skips generated ones", async () => {
    const names = ["src/user-service.ts", "src/other.ts", ".usrsvc.yml", "node_modules/usrsvc.js"];
    await using ui = await testShell({ files: Object.fromEntries(names.map((name) => [name, ""])) });
    await ui.type("explain @usrsvc");
    expect(await ui.see(/\.usrsvc\.yml\n +src\/user-service\.ts/)).not.toMatch(/other|node_modules/);
    await ui.type(keys.down, keys.enter, "please", keys.enter);
    expect(ui.lines()).toEqual(["explain @src/user-service.ts please"]);
  });

  test("@ goes into a folder, and quotes a name with spaces", async () => {
    await using ui = await testShell({ files: { "my docs/road map.md": "", "a.txt": "" } });
    await ui.type("read @docs");
    await ui.see("› my docs/");
    await ui.type(keys.tab);
    await ui.see(/› my docs\/\n +my docs\/road map\.md\n.*\n.*read @"my docs\/"/);
    await ui.type(keys.down, keys.tab, keys.enter);
    expect(ui.lines()).toEqual(['read @"my docs/road map.md"']);
  });

  test("a command's name by itself is pointed out, and a sentence that starts with one is not", async () => {
    await using ui = await testShell();
    await ui.send("explain what you saw");
    ui.finish();
    await ui.send("undo");
    expect((await ui.see("type /undo")).match(/To run the command/g)).toHaveLength(1);
    expect(ui.lines()).toEqual(["explain what you saw", "undo"]);
  });
});

describe("pastes", () => {
  test.each([
    [keys.paste("one\r\ntwo\r\n"), "[#1: 2 lines]", "one\ntwo\n"],
    ["one\rtwo\rthree\r", "[#1: 3 lines]", "one\ntwo\nthree\n"],
    [keys.paste("x".repeat(201)), "[#1: 201 characters]", "x".repeat(201)],
    [keys.paste("short $& \x1b[31mred"), "short $& red", "short $& red"],
  ])("%j shows as %s and is sent whole", async (read, shown, text) => {
    await using ui = await testShell();
    await ui.type("see ", read);
    await ui.see(`› see ${shown}`);
    expect(ui.sent).toEqual([]);
    await ui.send(".");
    expect(ui.lines()).toEqual([`see ${text}.`]);
    await ui.see(`› see ${shown}.`);
  });

  test.each([
    ["Backspace", [keys.backspace], "see"],
    ["Ctrl+W", [keys.ctrl("w")], "see"],
    ["Delete", [keys.left, keys.delete], "see"],
    ["typing beside it", [keys.left, "<", keys.right, ">"], "see <one\ntwo>"],
    ["opening it", [keys.ctrl("o"), keys.backspace, "ice"], "see one\ntwice"],
  ])("%s leaves no part of a marker", async (_name, reads, line) => {
    await using ui = await testShell();
    await ui.type("see ", keys.paste("one\ntwo"), ...reads, keys.enter);
    expect(ui.lines()).toEqual([line]);
  });

  test("a paste that starts with ! is a message, never a shell line", async () => {
    await using ui = await testShell();
    await ui.type(keys.paste("!rm x\nmore"), keys.enter);
    expect(ui.lines()).toEqual([" !rm x\nmore"]);
  });

  test("a paste that starts with a slash is a message, never a command", async () => {
    await using ui = await testShell();
    await ui.type(keys.paste("/bash rm x\nmore"), keys.enter);
    expect(ui.lines()).toEqual(["//bash rm x\nmore"]);
  });

  test.each([
    ["bare", (path) => path],
    ["quoted", (path) => `'${path}' `],
    ["escaped", (path) => path.replaceAll(" ", "\\ ")],
    ["a URL", (path) => pathToFileURL(path).href],
  ])("a dropped file, %s, shows its name and reaches a command as one word", async (_form, dropped) => {
    await using ui = await testShell({ files: { "my notes.txt": "" } });
    const path = ui.project.path("my notes.txt");
    await ui.type("/read ", keys.paste(dropped(path)));
    await ui.see("[#1: my notes.txt]");
    await ui.type(keys.enter);
    expect(ui.lines()).toEqual([`/read '${path}'`]);
  });

  test("a dropped image is sent, unless its marker is deleted", async () => {
    await using ui = await testShell({ files: { "shot.png": pixel } });
    const drop = keys.paste(ui.project.path("shot.png"));
    await ui.type(drop);
    await ui.see("[#1: image shot.png]");
    await ui.type(keys.enter, drop, keys.ctrl("u"), "no image", keys.enter);
    await until(() => ui.sent.length === 1);
    ui.finish();
    await until(() => ui.sent.length === 2);
    expect(ui.sent.map(({ images }) => images.map(({ mediaType }) => mediaType))).toEqual([["image/png"], []]);
  });

  test("a marker from another shell is not sent without a warning", async () => {
    await using ui = await testShell();
    await ui.send("fix [#4: 9 lines]");
    await ui.see("is no longer held");
    expect(ui.sent).toEqual([]);
    await ui.type(keys.enter);
    expect(ui.lines()).toEqual(["fix [#4: 9 lines]"]);
  });
});
