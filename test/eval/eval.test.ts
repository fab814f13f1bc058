import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { finished, tempProject } from "../support/project.ts";
import { callTool, say, scriptedProvider } from "../support/provider.ts";
import { showRequest } from "./relay-view.ts";
import { flawOf, loadTasks } from "./tasks.ts";

function script(name, args, { stdin = "", env = {} } = {}) {
  const options = { stdin: Buffer.from(stdin), stderr: "pipe", env: { ...process.env, ...env } };
  return finished(Bun.spawn([process.execPath, join(import.meta.dir, name), ...args], options));
}

const fix = { path: "src/paginate.js", old_string: "floor", new_string: "ceil" };

describe("a task's check fails untouched and passes on its solution", () => {
  for (const task of loadTasks().filter(({ needs }) => needs.length === 0)) {
    test(task.name, async () => expect(await flawOf(task)).toBeUndefined());
  }
});

describe("eval", () => {
  test("the hidden check decides, whatever the agent claims, and usage is added up", async () => {
    const usage = { prompt_tokens: 1000, completion_tokens: 10 };
    await using provider = scriptedProvider([
      { ...callTool("edit", fix), usage },
      say("Fixed.", { usage }),
      say("Changed the port.", { usage }),
    ]);
    const options = ["--endpoint", provider.url, "--model=m", "--window=100000", "--agents=chat"];
    const { code, stdout } = await script("run.ts", [...options, "js-failing-test", "config-change-port"]);
    expect(code).toBe(0);
    expect(stdout).toMatch(/js-failing-test +pass \(2\)\nconfig-change-port +FAIL \(1\)/);
    expect(stdout).toMatch(/chat +1 of 2 +1 +3 +3,000 +0 +30 +unknown/);
    expect(JSON.stringify(provider.requests)).not.toContain("hidden.test");
  });

  test("a task whose toolchain is missing is reported as not run", async () => {
    using empty = tempProject();
    const { stdout, stderr } = await script("run.ts", ["--model=m", "rust-new-operator"], {
      env: { PATH: empty.root },
    });
    expect(stderr).toContain("not run, for lack of cargo");
    expect(stdout).toMatch(/rust-new-operator +not run +not run/);
  });
});

describe("the relay", () => {
  test("shows each message once, survives a bad reply, and ends with the verdict", async () => {
    using folder = tempProject();
    const relay = (verb, { args = [], stdin = "" } = {}) => script("relay.ts", [verb, folder.root, ...args], { stdin });
    try {
      const first = await relay("start", { args: ["--task=js-failing-test"] });
      expect(first.stdout).toMatch(/--- tools ---.*--- system ---.*--- user ---\nfix the failing test/s);
      expect(await relay("reply", { stdin: "{" })).toMatchObject({
        code: 1,
        stderr: expect.stringMatching("not sent"),
      });

      const second = await relay("reply", { stdin: JSON.stringify({ calls: [{ name: "edit", input: fix }] }) });
      expect(second.stdout).toStartWith("===== Request 2 =====\n\n--- result of edit ---");
      expect((await relay("next")).stdout).toBe(second.stdout);

      const last = await relay("reply", { stdin: '{"text": "Fixed."}' });
      expect(last.stdout).toMatch(/ended after 2 requests, with about [\d,]+ tokens in and \d+ out.*check PASSED/);
    } finally {
      await relay("stop");
    }
  });

  test("stops by itself when nobody plays", async () => {
    using folder = tempProject();
    expect((await script("relay.ts", ["start", folder.root, "--idle=1"])).stdout).toStartWith("http://127.0.0.1:");
    expect((await script("relay.ts", ["next", folder.root])).stdout).toContain("ended after 0 requests");
  });

  test("says where the prefix changed", () => {
    const request = (...texts) => ({ messages: texts.map((content) => ({ role: "user", content })) });
    const shown = showRequest(2, request("kept", "summary"), request("kept", "long", "longer"));
    expect(shown).toContain("The prefix changed at message 2");
    expect(shown).toEndWith("from there.\n\n--- user ---\nsummary");
  });
});
