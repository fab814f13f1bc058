import { describe, expect, spyOn, test } from "bun:test";
import { readdirSync } from "node:fs";
import { noUsage } from "../../lib/events.ts";
import { tempProject, until } from "../support/project.ts";
import { keys, step, testShell } from "./harness.ts";

const requestStart = { type: "request_start", iteration: 1, provider: "local", model: "m", estimatedTokens: 900 };
const usage = { ...noUsage(), requests: 1, inputTokens: 40_000, outputTokens: 10_000 };
const requestEnd = { type: "request_end", usage, total: usage, durationMs: 900, window: 100_000, plan: false };
const delta = (text) => ({ type: "text_delta", text });
const manySteps = (count) =>
  Array.from({ length: count }, (_, id) => step(id, `bash job-${id}.`, { text: `out-${id}.` })).flat();

async function running(options = {}) {
  const ui = await testShell(options);
  await ui.send("go");
  return ui;
}

describe("answers", () => {
  test("stream as Markdown before a line ends, and show once", async () => {
    await using ui = await running();
    ui.emit(requestStart, delta("## Plan\n\n- **first** ite"));
    await ui.see(/ Plan\n\n {3}• first ite\n/);
    ui.emit(delta("m"), requestEnd);
    ui.finish({ text: "## Plan\n\n- **first** item", format: "markdown" });
    expect((await ui.screen()).match(/first item/g)).toHaveLength(1);
  });

  test("text from a failed attempt is withdrawn", async () => {
    await using ui = await running();
    ui.emit(
      requestStart,
      delta("half an ans"),
      { type: "retry", attempt: 1, delayMs: 500, until: 0, reason: "503" },
      delta("whole"),
    );
    expect(await ui.see("whole")).not.toContain("half");
  });

  test("reasoning is counted as it comes, and its text, where it is given, ends up in a closed step", async () => {
    await using ui = await running();
    ui.shell.running.activity.startedAt -= 2000;
    ui.emit(requestStart, { type: "reasoning" }, { type: "reasoning_delta", chars: 400, text: "Weighing it" });
    await ui.see(/Weighing it[\s\S]*Reasoning · esc to interrupt · \ds · ~100 tokens/);
    ui.emit(delta("Hello"), requestEnd);
    expect(await ui.see("▸ Reasoned")).not.toContain("Weighing");
    await ui.mockMouse.click(...(await ui.find("▸ Reasoned")));
    await ui.see("Weighing it");
  });
});

describe("steps", () => {
  test("are closed until clicked, and program output is shown as printed", async () => {
    await using ui = await running();
    ui.emit(
      step(1, "bash one", { text: "# not a heading\n- **kept**\x1b]0;title\x07\x1b[2J" }),
      step(2, "bash two", { text: "hidden" }),
    );
    expect(await ui.screen()).not.toContain("kept");
    await ui.mockMouse.click(...(await ui.find("bash one")));
    expect(await ui.see(/# not a heading\n +- \*\*kept\*\*\n/)).not.toMatch(/hidden|title/);
    await ui.mockMouse.click(...(await ui.find("bash one")));
    expect(await ui.screen()).not.toContain("kept");
  });

  test("show their last lines while they run", async () => {
    await using ui = await running();
    const [start, end] = step(1, "bash make");
    ui.emit(start, { type: "output", id: "1", text: [..."abcdefg"].map((name) => `cc ${name}.c\n`).join("") });
    expect((await ui.see("Running bash make")).match(/\w\.c/g)).toEqual(["c.c", "d.c", "e.c", "f.c", "g.c"]);
    ui.emit(end);
    expect(await ui.screen()).not.toContain("cc ");
  });

  test("a command that changed files shows its output and its diff", async () => {
    await using ui = await running();
    const changes = [{ path: "a.c", added: 1, removed: 0, diff: "@@ -0,0 +1 @@\n+int a;" }];
    ui.emit(step(1, "bash make gen", { text: "generated", changes }));
    await ui.type(keys.tab);
    await ui.see(/generated\n +a\.c {2}\+1 -0\n +1 \+ int a;/);
  });

  test("a failure stays visible", async () => {
    await using ui = await running();
    ui.emit(step(1, "bash make", { ok: false, text: "a.c:3: missing semicolon", durationMs: 2500 }));
    await ui.see(/✗ bash make {2}2\.5s\n +a\.c:3: missing semicolon/);
  });

  test("a large edit shows its counts and files, and its diffs when focused", async () => {
    await using ui = await running();
    const change = (path, added) => ({ path, added, removed: 1, diff: `@@ -1 +1 @@\n-old ${path}\n+new ${path}\n` });
    ui.emit(step(1, "patch", { changes: [change("a.ts", 1), change("b.ts", 40)] }));
    await ui.see(/patch {2}\+41 -2\n +a\.ts, b\.ts\n/);
    await ui.type(keys.tab);
    await ui.see(/b\.ts {2}\+40 -1\n +1 - old b\.ts\n +1 \+ new b\.ts/);
  });

  test("Tab visits workers and then results; Shift+Tab never leaves them; Esc does, and interrupts nothing", async () => {
    await using ui = await running();
    const start = (worker) => ({ type: "worker_start", worker, task: `review part ${worker}`, of: 2 });
    ui.emit(manySteps(1), start(1), start(2), { ...delta("still looking"), worker: 2 });
    ui.emit({ type: "worker_end", worker: 1, status: "done", text: "all clear" });
    expect(await ui.see("1/2 workers done")).not.toMatch(/still looking|all clear/);
    for (const shown of ["all clear", "still looking", "out-0."]) {
      await ui.type(keys.tab);
      await ui.see(shown);
    }
    await ui.type(keys.shiftTab, keys.shiftTab, keys.shiftTab);
    await ui.see("worker 1 done");
    await ui.type(keys.escape);
    expect(await ui.screen()).not.toContain("all clear");
    expect([ui.runtime.autoApprove, ui.sent[0].signal.aborted]).toEqual([false, false]);
  });
});

describe("scrolling", () => {
  test("keeps the reader's place through new output, an opened step and a resize", async () => {
    await using ui = await running();
    ui.emit(manySteps(200));
    await ui.type(keys.pageUp, keys.pageUp);
    const place = await ui.find("job-160.");
    ui.emit(delta("new text\n\n".repeat(30)));
    await ui.mockMouse.click(...place);
    ui.resize(60, 24);
    await ui.see("out-160.");
    expect(await ui.find("job-160.")).toEqual(place);
    await ui.type(keys.ctrlEnd);
    expect(await ui.see("new text")).not.toContain("scrolled");
  });

  test("the wheel, the scrollbar and Ctrl+Home reach old output, which leaves no file behind", async () => {
    await using ui = await running();
    ui.emit(manySteps(1000));
    await ui.screen();
    await ui.mockMouse.scroll(10, 5, "up");
    expect(await ui.see("scrolled")).not.toContain("job-999.");
    await ui.mockMouse.click(79, 9);
    await ui.see(/job-4\d\d\./);
    await ui.type(keys.ctrlHome);
    await ui.mockMouse.click(...(await ui.find("job-0.")));
    await ui.see("out-0.");
    expect(readdirSync(ui.project.cadetHome).join()).not.toContain("transcript");
  });

  test("Ctrl+L clears what is finished and keeps what runs", async () => {
    await using ui = await running();
    ui.emit(manySteps(3), requestStart, delta("going"));
    await ui.type(keys.ctrl("l"));
    ui.emit(delta(" on"));
    expect(await ui.see("going on")).not.toContain("job-");
  });
});

describe("selection", () => {
  const clipboard = (ui) => spyOn(ui.renderer, "copyToClipboardOSC52").mockReturnValue(true).mock.calls;

  test("copies code without margins or wrapping, and Ctrl+C copies it again", async () => {
    await using ui = await running({ width: 40 });
    const code = `def f():\n    return "${"日本".repeat(18)}" + end`;
    ui.finish({ text: `\`\`\`python\n${code}\n\`\`\``, format: "markdown" });
    const copies = clipboard(ui);
    await ui.mockMouse.drag(...(await ui.find("def")), 36, (await ui.find("end"))[1]);
    await ui.see("Asked the terminal to copy 2");
    await ui.type(keys.ctrl("c"));
    await until(() => copies.length === 2);
    expect(copies).toEqual([[code], [code]]);
  });

  test("grows while the pointer is held at an edge", async () => {
    await using ui = await running();
    ui.emit(manySteps(40));
    const copies = clipboard(ui);
    await ui.mockMouse.pressDown(40, (await ui.find("job-39."))[1]);
    await ui.mockMouse.moveTo(5, 0);
    await ui.see("› go");
    await ui.mockMouse.release(5, 0);
    await until(() => copies.length > 0);
    expect(copies[0][0].match(/job-/g)).toHaveLength(40);
  });

  test("in select mode a click opens nothing", async () => {
    await using ui = await running();
    ui.emit(manySteps(1));
    await ui.type(keys.f4);
    await ui.mockMouse.click(...(await ui.find("job-0.")));
    expect(await ui.see("selecting")).not.toContain("out-0.");
  });
});

describe("frame", () => {
  test("names what is switched on, the restrictions, the model and the usage", async () => {
    await using ui = await running({ width: 120, settings: { "ai.uberMode": true, "security.readOnlyMode": true } });
    ui.runtime.usage = { ...usage, cost: 0.42 };
    ui.emit(
      requestEnd,
      { type: "background", kind: "timers", count: 2 },
      { type: "background", kind: "jobs", count: 1 },
    );
    await ui.see(
      /uber · 1 job · 2 timers · local\/m\n[\s\S]*read-only mode[\s\S]*━━━━──── context 50% full · \$0\.4200 spent/,
    );
    ui.emit({ ...requestEnd, plan: true });
    expect(await ui.see("ChatGPT plan")).not.toContain("$");
  });

  test.each([
    [80, /Responding · esc to interrupt · \ds · ~\d+ tokens written/],
    [42, /Responding · esc to interrupt · \ds\n/],
    [35, /Responding · esc to interrupt\n/],
    [24, /Responding\n/],
  ])("at %d columns the status row keeps %s", async (width, status) => {
    await using ui = await running({ width });
    ui.emit(requestStart, delta("word ".repeat(9)));
    ui.shell.running.activity.startedAt -= 2000;
    await ui.see(status);
  });

  test("Shift+Tab toggles approval at once, and a switch of mode waits for the run", async () => {
    await using ui = await running();
    await ui.type(keys.shiftTab, keys.ctrl("t"));
    await ui.see(/● Agent ○ Plan.*auto-approve/);
    expect(ui.runtime).toMatchObject({ autoApprove: true, mode: "agent" });
    ui.finish();
    await until(() => ui.runtime.mode === "plan");
    await ui.see("○ Agent ● Plan");
  });

  test("the branch follows what a request did", async () => {
    using project = tempProject({}, { git: true });
    await using ui = await running({ project });
    await ui.see("project · main");
    project.git("switch", "-qc", "fix/retry");
    ui.finish();
    await ui.see("project · fix/retry");
  });

  test("a terminal without UTF-8 gets only ASCII", async () => {
    await using ui = await running({ unicode: false });
    ui.emit(manySteps(30), step(31, "bash x", { ok: false }), delta("> quote\n\n- [x] a\n\n|a|\n|-|\n|b|"), requestEnd);
    expect(await ui.screen()).toMatch(/^\p{ASCII}+$/u);
    await ui.type(keys.f1);
    expect(await ui.see("Keys")).toMatch(/^\p{ASCII}+$/u);
  });

  test("every size of window draws, with and without a dialog", async () => {
    await using ui = await running();
    ui.emit(manySteps(3), delta("|a|b|\n|-|-|\n|日本語|text|"));
    const request = { title: "Apply?", detail: "@@ -1 +1 @@\n-a\n+日本語", format: "diff", scope: "file edits" };
    for (const key of ["/", keys.ctrl("p"), keys.escape]) {
      if (key === keys.escape) void ui.asker.approve(request, ui.sent[0].signal);
      await ui.type(key);
      if (key === keys.escape) await ui.see("Apply?");
      for (const [width, height] of [
        [1, 1],
        [19, 30],
        [20, 8],
        [21, 9],
        [300, 8],
        [80, 24],
      ]) {
        ui.resize(width, height);
        await ui.screen();
      }
    }
    expect(Bun.peek.status(ui.ended)).toBe("pending");
  });
});

test("advice names a command with its slash, and an answer stays as written", async () => {
  await using ui = await testShell();
  await ui.send("go");
  ui.emit({ type: "notice", level: "info", text: "Try `job list`, not `git status`." });
  ui.finish({ text: "Call `resume` here.", note: "`act` carries it out." });
  await ui.see(/`\/job list`, not `git status`[\s\S]*Call `resume` here[\s\S]*`\/act` carries/);
  await ui.send("/raed");
  ui.finish({ status: "failed", text: "`help` lists them." });
  await ui.see("`/help` lists them.");
});

test("the status row says when workers are running", async () => {
  await using ui = await testShell();
  await ui.send("/workers a b");
  ui.emit({ type: "worker_start", worker: 1, task: "a", of: 2 });
  await ui.see("Running workers");
});
