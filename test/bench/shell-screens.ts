// Measures the shell's large screens on a real pty, and what a streamed token costs early and late in a reply. Linux only.
//   CADET_TEST_BINARY=dist/cadet bun test/bench/shell-screens.ts
import { readdirSync, readFileSync } from "node:fs";
import { addToHistory } from "../../lib/session/history.ts";
import { createSession } from "../../lib/session/session.ts";
import { openWorkspace } from "../../lib/workspace/workspace.ts";
import { cadetCommand, tempProject } from "../support/project.ts";
import { callTool, say, scriptedProvider } from "../support/provider.ts";
import { onTerminal } from "./terminal.ts";

const launches = 7;
const median = (samples) => samples.toSorted((a, b) => a - b)[samples.length >> 1].toFixed(0);

async function openShell(project, provider) {
  const env = { ...project.env, TERM: "xterm-256color", COLORTERM: "truecolor" };
  const shell = onTerminal([...cadetCommand, ...provider.flags, "-y"], { cwd: project.root, env });
  await shell.drawn("local/m");
  return shell;
}

/** The milliseconds from Enter after a line until some text is drawn. */
async function timeLine(shell, line, shown) {
  shell.type(line);
  await Bun.sleep(300);
  const [drawn, from] = [shell.drawn(shown), performance.now()];
  shell.type("\r");
  return (await drawn) - from;
}

async function sessionList(count) {
  using project = tempProject({}, { git: true });
  const workspace = openWorkspace(project.root, project.cadetHome);
  for (let number = 0; number < count; number++) {
    const session = createSession(workspace, (text) => text);
    const task = { id: `t${number}`, session: session.id, title: `Fix the bug ${number}`, time: Date.now(), start: 0 };
    addToHistory(workspace, task);
    addToHistory(workspace, { ...task, status: "done" });
    session.close();
  }
  await using provider = scriptedProvider([]);
  const samples = [];
  for (let run = 0; run < launches; run++) {
    await using shell = await openShell(project, provider);
    samples.push(await timeLine(shell, "/resume", `bug ${count - 1}`));
  }
  console.log(`/resume on ${count} sessions, first use in a shell: ${median(samples)} ms`);
}

/** Every fourth line of each file changes, and counts as one removed and one added. */
async function review(files, changedLines) {
  const line = (number) => `export const ${number % 4 ? "kept" : "old"}${number} = compute(${number}, "padding");\n`;
  const text = Array.from({ length: (2 * changedLines) / files }, (_, number) => line(number)).join("");
  const samples = [];
  for (let run = 0; run < launches; run++) {
    const sources = Array.from({ length: files }, (_, file) => [`src/f${file}.ts`, `// ${file}\n${text}`]);
    using project = tempProject(Object.fromEntries(sources), { git: true });
    await using provider = scriptedProvider([
      callTool("bash", { command: "sed -i s/old/fresh/ src/*" }),
      say("Changed."),
    ]);
    await using shell = await openShell(project, provider);
    await timeLine(shell, "Change them", "to review");
    samples.push(await timeLine(shell, "/diff", "fresh0"));
  }
  console.log(`/diff on ${changedLines} lines in ${files} files, first use in a shell: ${median(samples)} ms`);
}

/** Streams 300 tokens slowly at two points of one reply, with 200 KB in between. */
async function streaming(name, token) {
  const costs = [];
  let cpuMs = () => 0;
  let count = 0;
  const chunk = (content, finish_reason = null) =>
    `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content }, finish_reason }] })}\n\n`;
  async function* body() {
    for (const bytes of [5000, 200_000]) {
      for (let sent = 0; sent < bytes; sent += token(count).length) yield chunk(token(count++));
      await Bun.sleep(2000);
      const before = cpuMs();
      for (let slow = 0; slow < 300; slow++) yield await Bun.sleep(30).then(() => chunk(token(count++)));
      costs.push(((cpuMs() - before) / 300).toFixed(2));
    }
    yield chunk("\n\nFINISHED", "stop");
  }
  using project = tempProject();
  await using provider = scriptedProvider([
    () => new Response(body(), { headers: { "content-type": "text/event-stream" } }),
  ]);
  await using shell = await openShell(project, provider);
  // Every thread counts, since the garbage collector has its own.
  const threads = `/proc/${shell.child.pid}/task`;
  const nanoseconds = (thread) => Number(readFileSync(`${threads}/${thread}/schedstat`, "utf8").split(" ")[0]);
  cpuMs = () => readdirSync(threads).reduce((sum, thread) => sum + nanoseconds(thread), 0) / 1e6;
  await timeLine(shell, "Write", "FINISHED");
  console.log(`A token of ${name}: ${costs[0]} ms of CPU after 5 KB, ${costs[1]} ms after 200 KB`);
}

const sections = {
  sessions: () => sessionList(5000),
  diff: () => review(200, 5000),
  async stream() {
    await streaming("prose", (number) => (number % 60 ? `word${number} ` : "**end**.\n\n"));
    await streaming("one list", (number) => (number % 8 ? `word${number} ` : "\n- "));
    await streaming("one paragraph", (number) => `word${number} `);
    const heading = "|a|b|c|d|\n|-|-|-|-|\n|";
    await streaming("one table", (number) => (number === 0 ? heading : `cell${number}|${number % 4 ? "" : "\n|"}`));
    await streaming("one code block", (number) => (number === 0 ? "```ts\n" : number % 8 ? `x${number} + ` : "1;\n"));
  },
};
const wanted = process.argv.slice(2);
for (const [name, measure] of Object.entries(sections))
  if (wanted.length === 0 || wanted.includes(name)) await measure();
