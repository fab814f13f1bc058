import { expect, test } from "bun:test";
import { chmodSync, readdirSync } from "node:fs";
import { dirname } from "node:path";
import { JobScreen } from "../../lib/process/screen.ts";
import { isRunning, tempProject, until } from "../support/project.ts";
import { callCadet, callTool, say, scriptedProvider } from "../support/provider.ts";

/** Each step is a line for the `cadet` tool, a reply, or a function of the last result that gives one. */
async function play(project, steps, flags = ["-y"]) {
  const results = [];
  await using provider = scriptedProvider(async ({ messages }, index) => {
    if (index > 0 && index <= steps.length) results.push(messages.findLast(({ role }) => role === "tool").content);
    const step = typeof steps[index] === "function" ? await steps[index](results.at(-1)) : steps[index];
    return typeof step === "string" ? callCadet(step) : (step ?? say("Done."));
  });
  const outcome = await project.runJson([...flags, "do the work"], { provider });
  return { ...outcome, results };
}

const installer = `
  [ -t 0 ] && [ -t 1 ] && echo "a terminal of $(stty size)"
  read -r -p 'Name? ' name
  read -s -p 'Password: ' word </dev/tty; echo
  printf 'working\\r\\033[Kdone: %s %s\\n' "$name" "\${#word}"
  echo "$name" > chosen; exit 3`;

/** The wait is for a prompt, however slow the machine. */
const send = (text) => `job send j1 -t 30 ${text}`;
const shell = `job start --tty "PS1='$ ' bash --norc --noprofile"`;

test.each([[[]], [["--no-isolation", "--no-checkpoints"]]])(
  "an installer's prompts are answered, with %j",
  async (flags) => {
    using project = tempProject({ "install.sh": installer });
    const steps = ["job start --tty bash install.sh", send('f("x")'), send("secret"), "job output j1", send("more")];
    const { results } = await play(project, steps, ["-y", ...flags]);
    expect(results).toEqual([
      "Started j1.\na terminal of 40 120\nName?",
      'Name? f("x")\nPassword:',
      expect.stringMatching(/^done: f\("x"\) 6\nj1 failed with exit code 3/),
      expect.stringMatching(/^a terminal of 40 120\nName\? f\("x"\)\nPassword:\ndone: f\("x"\) 6\nj1 failed/),
      expect.stringContaining("Nothing was sent: j1 failed"),
    ]);
  },
);

test("text is typed with its own quotes and indentation, and Python's `!` is no history reference", async () => {
  using project = tempProject({ python3: 'while IFS= read -r -p "> " line; do echo "$line" >> typed; done' });
  chmodSync(project.path("python3"), 0o755);
  const lines = ["','.join(x)", '"a,b".split(",")', "    print(i)", "!x = 5"];
  const sent = lines.map((line) => `job send j1 ${line}`);
  const hasAll = () => until(() => project.exists("typed") && project.read("typed").includes("whole") && "job list");
  await play(project, ["job start --tty ./python3", ...sent, "job send j1 'the whole'", hasAll]);
  expect(project.read("typed").split("\n")).toEqual([...lines, "the whole", ""]);
});

test("keys reach a shell: Ctrl+C stops its command, Up recalls one, and stopping the job ends its children", async () => {
  using project = tempProject();
  const { results } = await play(
    project,
    [
      shell,
      "job send j1 -t 0.3 'touch began; sleep 300'",
      () => until(() => project.exists("began") && send("Ctrl+C")),
      send("echo $((6 * 7))"),
      send("Up Enter"),
      send("--literal Enter"),
      send("'sleep 300 & echo $! > pid'"),
      "job stop j1",
      () => until(() => !isRunning(project.read("pid").trim()) && "job list"),
    ],
    ["--full-access"],
  );
  expect(results[1]).toContain("j1 shows no prompt");
  expect(results[2]).toMatch(/\^C\n\$$/);
  expect(results.slice(3, 5)).toEqual(Array(2).fill("$ echo $((6 * 7))\n42\n$"));
  expect(results[5]).toContain("Enter: command not found");
  expect(results[7]).toContain("j1 was stopped");
});

test.each(["true", "stty raw"])("a job that never reads holds nothing up (%s)", async (setup) => {
  using project = tempProject();
  const flood = `job send j1 -t 0.1 '${`${"x".repeat(3000)}\n`.repeat(20)}'`;
  const { code, results } = await play(project, [
    `job start --tty '${setup}; echo $$ > pid; printf "> "; exec sleep 300'`,
    ...["Space", "Backspace", "Enter"].map((key) => `${flood} --key ${key}`),
    `job send j1 ${"x".repeat(5000)}`,
    "job stop j1",
  ]);
  expect(results[1]).toContain("x".repeat(100));
  expect([code, results[4], results[5]]).toEqual([
    0,
    expect.stringContaining("Put the text in a file"),
    expect.stringContaining("was stopped"),
  ]);
  await until(() => !isRunning(project.read("pid").trim()));
});

test("what is sent is screened as a command, also in pieces, and is undone with the task", async () => {
  using project = tempProject({ keep: "mine" }, { git: true });
  const { results } = await play(
    project,
    [shell, send("rm denied"), send("--no-enter 'git pu'"), send("sh"), send("Ctrl+U"), send("rm keep"), "job stop j1"],
    ["-y", "--deny", "bash(rm denied)"],
  );
  expect(results[1]).toStartWith("Refused");
  expect(results[3]).toMatch(/Nobody can be asked to approve: job git push/);
  expect(project.exists("keep")).toBe(false);
  await project.run(["undo", "-f"]);
  expect(project.read("keep")).toBe("mine");
});

test.each([
  ["a cursor key", ["'ouch made' -k Home", "t"]],
  ["a kill key", ["'touch made x' -k Ctrl+W -k Enter"]],
  ["history", ["Up Enter"]],
  ["a history search", ["Ctrl+R", "made"]],
  ["a history reference", ["'!tou'"]],
  ["completion", ["'touc\tmade'"]],
  ["history, with the cursor hidden", [`'printf "\\033[?25l"'`, "Up Up Enter"]],
])("-y does not cover a line that is built with %s", async (_name, sends) => {
  using project = tempProject({ "../home/.bash_history": "touch made\n" });
  const { results } = await play(project, [shell, ...sends.map(send)]);
  expect(results.join()).toContain("cadet cannot tell what the line says. -y does not cover it");
  expect(project.exists("made")).toBe(false);
});

test("a deny rule holds for a line that is edited, erased in part, or typed after a pager's key", async () => {
  using project = tempProject({ keep: "mine" });
  const sends = [
    ["'m keep' -k Home"],
    ["'rm keepx' -k Backspace -k Enter"],
    ["'rm \\'", "-k Ctrl+U x", "keep", "Ctrl+C"],
    [`"read -n 1 -p '? '"`, "--no-enter q", "'rm keep'"],
  ].flat();
  const { results } = await play(project, [shell, ...sends.map(send)], ["--full-access", "--deny", "bash(rm keep)"]);
  expect(results.flatMap((result, index) => (result.startsWith("Refused") ? index : []))).toEqual([1, 2, 5, 9]);
  expect(project.exists("keep")).toBe(true);
});

test("-y covers the keys of a menu, but not those after its Enter", async () => {
  const menu = `printf '\\033[?25lPick: '; read -r keys; printf '%s' "$keys" > picked`;
  using project = tempProject({ "menu.sh": menu });
  const { results } = await play(project, ["job start --tty sh menu.sh", send("Enter Up Enter"), send("Down Enter")]);
  expect([results[1], project.read("picked")]).toEqual([expect.stringContaining("After Up"), "\x1b[B"]);
});

test("a text that would be harmless in a shell still needs approval, and an interrupt does not", async () => {
  using project = tempProject();
  const steps = ["job start --tty cat", send("ls"), send("Enter"), send("Ctrl+C"), "job start cat", "job send j2 a"];
  const { results } = await play(project, steps, []);
  for (const result of results.slice(1, 3)) expect(result).toContain("Nobody can be asked");
  expect(results[3]).toContain("j1 failed with exit code 130");
  expect(results[5]).toContain("j2 has no terminal");
});

test("-y does not let a model type into the user's own, unconfined job", async () => {
  using project = tempProject({ script: "job start --tty -f 'read -p ? a'\nchat answer it\n" });
  await using provider = scriptedProvider([callCadet("job send j1 y"), say("Done.")]);
  await project.run(["-y", "-s", "script"], { provider });
  expect(provider.lastToolResult()).toContain("-y does not cover it");
});

test("a wait ends at a prompt, and a secret is redacted where the terminal wraps it", async () => {
  const secret = "Zq8mWv3LpT0xKc7RbN5yHd2G";
  const script = `read -p '1? '; until [ -e go ]; do sleep 0.05; done; printf '%110s%s\\n' . ${secret}; read -p '2? '`;
  using project = tempProject({ ".env": `API_TOKEN=${secret}\n`, "ask.sh": script });
  const { results, stdout } = await play(project, [
    "job start --tty bash ask.sh",
    "job send j1 -t 0.1",
    () => {
      project.write("go", "");
      return "job wait j1";
    },
  ]);
  expect(results[2]).toMatch(/\.\*\*\*redacted\*\*\*\n2\?\n\[job\] j1 running/);
  expect(stdout).not.toContain(secret.slice(0, 8));
});

test("the screen shows what is drawn: redrawn lines, a full-screen program, the end of a flood", async () => {
  const answers = [];
  const screen = new JobScreen((text) => answers.push(text), String);
  async function after(text) {
    screen.add(text);
    await screen.drawn();
    return screen.readChanges(3);
  }
  expect((await after("Pick\r\n> a\r\n  b")).text).toBe("Pick\n> a\n  b");
  expect((await after("\x1b[A\r  a\r\n> b\x1b[6n")).text).toBe("  a\n> b");
  expect(answers).toEqual(["\x1b[3;4R"]);
  expect((await after("\x1b[?1049h\x1b[H表 title\x1b[2;3Hbody")).text).toBe("表 title\n  body");
  expect((await after("\x1b[?1049l\x1b[H\x1b[2J\x1b[3J$")).text).toBe("$");
  for (let line = 0; line < 300_000; line++) screen.add(`\r\nline ${line}`);
  expect((await after("\r\nend")).text).toBe("line 299998\nline 299999\nend");
  expect(screen.read(200).text.split("\n")).toHaveLength(40);
});

const soon = ["-y", "-Dagent.commandSeconds=0.5"];
const slow = "echo early; until [ -e go ]; do sleep 0.05; done; echo late; rm keep";

test("a command that passes the default timeout goes on as a job, and its later changes can be undone", async () => {
  using project = tempProject({ keep: "mine" });
  const finish = () => {
    project.write("go", "");
    return "job wait j1";
  };
  const { results } = await play(project, [callTool("bash", { command: slow }), finish, "job output j1"], soon);
  expect(results[0]).toContain("Not finished after 500ms, so it goes on as job j1.");
  expect(results[1]).toContain("j1 succeeded");
  expect(results[0] + results[2]).toMatch(/early.*late/s);
  await project.run(["undo", "-f"]);
  expect(project.read("keep")).toBe("mine");
});

test("it is stopped if the model gave the timeout, or if eight jobs are running", async () => {
  using project = tempProject();
  const jobs = Array.from({ length: 8 }, (_, index) => `job start sleep 30${index}`);
  const steps = [callTool("bash", { command: slow, timeout: 1000 }), ...jobs, callTool("bash", { command: slow })];
  const { results } = await play(project, steps, soon);
  expect([results[0], results[9]]).toEqual([1, 500].map((time) => expect.stringContaining(`Stopped after ${time}`)));
});

test("output that was cut is in a file that the model can search, without its secrets", async () => {
  const secret = "Zq8mWv3LpT0xKc7RbN5yHd2G";
  const noisy = `seq 50000; echo needle ${secret}; seq 50000`;
  using project = tempProject({ ".env": `API_TOKEN=${secret}\n`, "noisy.sh": noisy });
  const paths = [];
  function search(result) {
    paths.push(/\S+output-\S+\.txt/.exec(result)[0]);
    return callTool("grep", { pattern: "needle", path: paths.at(-1) });
  }
  const steps = [
    callTool("bash", { command: "sh noisy.sh" }),
    search,
    "job start sh noisy.sh",
    "job wait j1",
    "job output j1",
    search,
  ];
  const { results } = await play(project, steps);
  expect(results[0]).not.toContain("needle");
  expect([results[1], results[5]]).toEqual(paths.map((path) => `${path}:50001:needle ***redacted***`));
  expect(paths.map(project.read).join()).not.toContain(secret);

  await project.run(["session", "prune", "--all", "-f"]);
  expect(readdirSync(dirname(paths[0]))).toEqual([]);
});
