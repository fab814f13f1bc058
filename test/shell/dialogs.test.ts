import { describe, expect, spyOn, test } from "bun:test";
import { keys, testShell } from "./harness.ts";

const never = new AbortController().signal;
const request = { title: "Run this command?", detail: "npm test", format: "plain", tool: "bash", scope: "bash" };

describe("approval", () => {
  test.each([
    [["y"], { choice: "once" }],
    [["1"], { choice: "once" }],
    [[keys.enter], { choice: "once" }],
    [["A", keys.enter], { choice: "session" }],
    [["4"], { choice: "project" }],
    [["2"], { choice: "session" }],
    [[keys.tab, keys.enter], { choice: "session" }],
    [[keys.escape], { choice: "no" }],
    [["n", keys.enter, keys.enter], { choice: "no" }],
    [[keys.down, keys.down, keys.enter, "yarn, always", keys.enter], { choice: "no", instruction: "yarn, always" }],
    [[keys.ctrl("t"), keys.shiftTab, keys.enter], { choice: "once" }],
  ])("%j answers %j and changes nothing else", async (reads, approval) => {
    await using ui = await testShell();
    const answer = ui.asker.approve(request, never);
    await ui.see("npm test");
    await ui.type(...reads);
    expect(await answer).toEqual(approval);
    expect(ui.runtime).toMatchObject({ mode: "agent", autoApprove: false });
    expect(ui.shell.composer.text).toBe("");
  });

  test("a question that must be asked every time cannot be approved for the session", async () => {
    await using ui = await testShell();
    const answer = ui.asker.approve({ ...request, tool: undefined, scope: undefined }, never);
    expect(await ui.see("2. No")).not.toContain("again");
    await ui.type("2", keys.enter, keys.enter);
    expect(await answer).toEqual({ choice: "no" });
  });

  test("shows fourteen lines, counts the rest, and can show them, control characters included", async () => {
    await using ui = await testShell({ height: 50 });
    const lines = Array.from({ length: 24 }, (_, line) => `echo ${line + 1}.`);
    void ui.asker.approve({ ...request, detail: [...lines, "ls \x1b[8m\u202e; rm x"].join("\n") }, never);
    expect(await ui.see(/echo 14\..*\n.*11 more lines/)).not.toContain("echo 15.");
    await ui.type(keys.pageDown);
    await ui.see("echo 20.");
    await ui.type(keys.ctrl("o"));
    expect(await ui.see("ls \\u{1b}[8m\\u{202e}; rm x")).toContain("echo 1.");
  });

  test.each([
    ["hold on, ", ["a", "lso check"]],
    ["hold on, ", ["y"]],
    ["", ["a", "lso check"]],
    ["", ["yes, but wait"]],
    ["", ["2 things"]],
    ["", [keys.paste("y")]],
  ])("after the draft %j, %j goes on with it and answers nothing", async (draft, reads) => {
    await using ui = await testShell();
    await ui.type(draft);
    const answer = ui.asker.approve(request, never);
    await ui.see("npm test");
    await ui.type(...reads);
    expect(ui.shell.composer.text).toBe(draft + Bun.stripANSI(reads.join("")));
    await ui.type(keys.escape);
    expect(await answer).toEqual({ choice: "no" });
  });

  test("Enter sends a draft as steering, and answers only after an arrow", async () => {
    await using ui = await testShell();
    await ui.send("go");
    const answer = ui.asker.approve(request, never);
    await ui.see("npm test");
    await ui.type("be careful", keys.enter, "more");
    await ui.see(/be careful +next step/);
    expect(Bun.peek.status(answer)).toBe("pending");
    await ui.type(keys.down, keys.enter);
    expect([await answer, ui.shell.composer.text]).toEqual([{ choice: "once" }, "more"]);
  });

  test("an Enter that closely follows an Enter or an answer is no answer, and neither is a held one", async () => {
    await using ui = await testShell();
    let now = performance.now();
    using _clock = spyOn(performance, "now").mockImplementation(() => now);
    await ui.send("go");
    await ui.type("be careful", keys.enter);
    for (const detail of ["touch ok", "rm -rf keep"]) {
      const answer = ui.asker.approve({ ...request, detail }, never);
      await ui.see(detail);
      for (const gap of [390, 30, 30]) {
        now += gap;
        await ui.type(keys.enter);
      }
      expect(Bun.peek.status(answer)).toBe("pending");
      now += 500;
      await ui.type(keys.enter);
      expect(await answer).toEqual({ choice: "once" });
    }
  });

  test("closes as a refusal when the run is interrupted", async () => {
    await using ui = await testShell();
    await ui.send("go");
    const answer = ui.asker.approve(request, ui.sent[0].signal);
    await ui.see("npm test");
    await ui.type(keys.f2);
    expect(await answer).toEqual({ choice: "no" });
    expect(await ui.screen()).not.toContain("npm test");
  });
});

describe("questions", () => {
  test.each([
    [true, keys.enter, true],
    [undefined, keys.enter, false],
    [undefined, "y", true],
    [true, keys.escape, false],
  ])("with the default %p, %j confirms: %p", async (byDefault, key, confirmed) => {
    await using ui = await testShell();
    const answer = ui.asker.confirm("Try again?", { byDefault, detail: "503 Service Unavailable" }, never);
    await ui.see("503 Service Unavailable");
    await ui.type(key);
    expect(await answer).toBe(confirmed);
  });

  test("a choice is searched by every word typed", async () => {
    await using ui = await testShell();
    const choices = Array.from({ length: 500 }, (_, number) => ({ value: `v${number}`, label: `Model ${number}` }));
    const answer = ui.asker.choose("Which model?", choices, never);
    await ui.see("1/500");
    await ui.type("zzz", keys.enter);
    await ui.see("Nothing matches");
    await ui.type(keys.ctrl("u"), "431 mod", keys.enter);
    expect(await answer).toBe("v431");
  });

  test("a fallback is offered when the search finds nothing", async () => {
    await using ui = await testShell();
    const choices = [
      { value: "a", label: "Listed" },
      { value: "own", label: "Type one", fallback: true },
    ];
    const answer = ui.asker.choose("Which model?", choices, never);
    await ui.see("Listed");
    await ui.type("zzz", keys.enter);
    expect(await answer).toBe("own");
  });

  test("a key is masked, typed or pasted", async () => {
    await using ui = await testShell();
    const answer = ui.asker.text("API key", { masked: true }, never);
    await ui.see("API key");
    await ui.type("sk-", keys.paste("secret\n"));
    expect(await ui.see("› •••••••••")).not.toMatch(/sk-|secret/);
    await ui.type(keys.enter);
    expect(await answer).toBe("sk-secret");
  });
});

test("a sign-in address is copied, and shown whole with nothing beside it", async () => {
  await using ui = await testShell();
  const copy = spyOn(ui.renderer, "copyToClipboardOSC52").mockReturnValue(true);
  const link = `https://example.test/authorize?${"scope=x&".repeat(60)}end`;
  void ui.asker.text("Paste the address that you were sent to", { masked: true, link }, never);
  expect((await ui.see("clipboard")).replaceAll("\n", "")).toContain(link);
  expect(copy.mock.calls).toEqual([[link]]);
});

test("a command's warning shows in the dialog that follows it", async () => {
  await using ui = await testShell();
  await ui.send("/auth");
  ui.emit({ type: "notice", level: "warning", text: "The sign-in was declined." });
  void ui.asker.choose("Which provider?", [{ value: "a", label: "A" }], never);
  await ui.see("│ The sign-in was declined.");
});

test("a dialog leaves the banner whole, and the composer invites no typing under it", async () => {
  await using ui = await testShell({ height: 30 });
  await ui.send("/auth");
  void ui.asker.text("Server address", { initial: "http://localhost" }, never);
  const screen = await ui.see("ctrl+u clear");
  expect(screen).toContain("F1 help");
  expect(screen).not.toContain("Type to queue");
});
