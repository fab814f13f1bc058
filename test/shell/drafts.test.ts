// What Enter makes of a draft in the real shell: a message stays that message, however it came into the composer.
import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { tempProject } from "../support/project.ts";
import { say, scriptedProvider } from "../support/provider.ts";
import { keys, pixel } from "./harness.ts";
import { openShellProcess } from "./pty.ts";

const answering = () => scriptedProvider((_body, index) => say(`Answer ${index}.`));
const answered = (index) => new RegExp(`Answer ${index}\\.[\\s\\S]*Ask, or`);
const inDraft = (text) => new RegExp(`─ *\\n [›$] \\s?${RegExp.escape(text)}`);

async function rewindLast(shell) {
  await shell.send("/rewind");
  await shell.answer("which request?", keys.enter);
  await shell.waitFor("Rewound the conversation");
}

test.each(["!!! Build is broken", "/* header */", "// TODO", ":help me"])(
  "a paste that starts with %s stays a message through Ctrl+O, Ctrl+G, history and a rewind",
  async (first) => {
    const message = `${first}\ntouch ran`;
    using project = tempProject({ "ed.sh": 'printf "\\nedited" >> "$1"' });
    await using provider = answering();
    await using shell = openShellProcess(project, [], { provider, env: { EDITOR: "sh ed.sh" } });
    async function sendsAsMessage(index, text) {
      await shell.answer(inDraft(first), keys.enter);
      await shell.waitFor(answered(index));
      expect(provider.lastMessage().split("\n\n")[0]).toBe(text);
    }
    await shell.answer("local/m", keys.paste(message));
    await shell.answer("[#1: 2 lines]", keys.ctrl("o"));
    await sendsAsMessage(0, message);
    shell.type(keys.up);
    await sendsAsMessage(1, message);
    await rewindLast(shell);
    await sendsAsMessage(2, message);
    shell.type(keys.paste(message));
    await shell.answer("[#2: 2 lines]", keys.ctrl("g"));
    await sendsAsMessage(3, `${message}\nedited`);
    expect(project.exists("ran")).toBe(false);
  },
);

test("a rewound request keeps its dropped image, though the file is gone, and gets a mentioned one once", async () => {
  using project = tempProject({ "shot.png": pixel, "logo.png": pixel });
  await using provider = answering();
  await using shell = openShellProcess(project, [], { provider });
  await shell.answer("local/m", `is @logo.png in ${keys.paste(project.path("shot.png"))}`);
  await shell.answer("[#1: image shot.png]", keys.enter);
  await shell.waitFor(answered(0));
  rmSync(project.path("shot.png"));
  await rewindLast(shell);
  await shell.answer("[#2: image]", keys.enter);
  await shell.waitFor(answered(1));
  const [first, second] = provider.requests.map(({ messages }) => messages.at(-1).content);
  expect(first.filter(({ type }) => type === "image_url")).toHaveLength(2);
  expect(second.map(({ type }) => type)).toEqual(first.map(({ type }) => type));
});

test("a line that starts with a path is kept, with a hint on how to send it", async () => {
  using project = tempProject();
  await using provider = answering();
  await using shell = openShellProcess(project, [], { provider });
  await shell.send("/tmp is full");
  await shell.answer(/Unknown command: tmp[\s\S]*start it with \/\//, "/api/users returns 500");
  await shell.answer(inDraft("/api/users returns 500"), keys.enter);
  await shell.answer("Start with //", `${keys.ctrl("a")}/`);
  await shell.answer(inDraft("//api/users returns 500"), keys.enter);
  await shell.waitFor(answered(0));
  expect(provider.lastMessage()).toStartWith("/api/users returns 500");
});

test("Enter completes a mention only when it is plainly meant", async () => {
  using project = tempProject({ "src/application_service.ts": "THE SERVICE" });
  await using provider = answering();
  await using shell = openShellProcess(project, [], { provider });
  await shell.answer("local/m", "assign it to @alice");
  await shell.answer(/› src\/application_service\.ts[\s\S]*@alice/, keys.enter);
  await shell.answer(answered(0), "请看@appl");
  expect(provider.lastMessage()).toStartWith("assign it to @alice");
  await shell.answer(/› src\/application_service\.ts[\s\S]*@appl/, keys.enter);
  await shell.answer("@src/application_service.ts", keys.enter);
  await shell.waitFor(answered(1));
  expect(provider.lastMessage()).toContain("THE SERVICE");
});

test("a mention inside Chinese or Japanese text is attached, or warned about", async () => {
  using project = tempProject({ "a.go": "FIRST", "报告（一）.md": "SECOND" });
  await using provider = answering();
  await using shell = openShellProcess(project, [], { provider });
  await shell.send("@a.goを見て、请看@报告（一）.md，和@nosuch.go，发给张三@qq.com。");
  await shell.waitFor(/ @nosuch\.go is not attached[\s\S]*Answer 0/);
  expect(provider.lastMessage()).toMatch(/FIRST[\s\S]*SECOND/);
});
