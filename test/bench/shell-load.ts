// Measures the shell on a real pty: launch, idle cost, and typing and scrolling after 10,000 steps. Linux only.
//   CADET_TEST_BINARY=dist/cadet bun test/bench/shell-load.ts [steps]
import { readFileSync } from "node:fs";
import { cadetCommand, tempProject, until } from "../support/project.ts";
import { call, callTools, say, scriptedProvider } from "../support/provider.ts";

const steps = Number(process.argv[2] ?? 10_000);
const stepsPerReply = 50;
const lines = Array.from(
  { length: steps + 20 },
  (_, line) => `export const value${line} = compute(${line}, "padding");`,
);

/** Watches the raw bytes. A terminal emulator in this process would add its own delay to every figure. */
function launch(project, flags) {
  let waiting = null;
  const shell = {
    startedAt: performance.now(),
    type: (text) => child.terminal.write(text),
    /** Milliseconds from now until this text is drawn. */
    timeUntil(text) {
      const from = performance.now();
      return new Promise((resolve) => {
        waiting = { text, tail: "", done: () => resolve(performance.now() - from) };
      });
    },
    memoryMb: () => Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))[1]) / 1024,
    cpuMs() {
      const [user, system] = readFileSync(`/proc/${child.pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11);
      return (Number(user) + Number(system)) * 10;
    },
    async [Symbol.asyncDispose]() {
      child.kill("SIGKILL");
      await child.exited;
      child.terminal.close();
    },
  };
  const child = Bun.spawn([...cadetCommand, ...flags], {
    cwd: project.root,
    env: { ...project.env, TERM: "xterm-256color", COLORTERM: "truecolor" },
    terminal: {
      cols: 120,
      rows: 40,
      data(_terminal, bytes) {
        if (!waiting) return;
        const seen = waiting.tail + Buffer.from(bytes).toString();
        waiting.tail = seen.slice(-100);
        if (seen.includes(waiting.text)) waiting.done();
      },
    },
  });
  return shell;
}

function spread(samples) {
  const at = (share) => samples.toSorted((a, b) => a - b)[Math.floor(share * (samples.length - 1))].toFixed(1);
  return `median ${at(0.5)} ms, 95th percentile ${at(0.95)} ms, best ${at(0)} ms`;
}

/** Each key is a letter that nothing else on the screen holds. */
async function keystrokes(shell) {
  const samples = [];
  for (let key = 0; key < 100; key++) {
    const letter = String.fromCodePoint(0x100 + key);
    shell.type(letter);
    samples.push(await shell.timeUntil(letter));
    await Bun.sleep(20 + (key % 17));
  }
  shell.type("\x15");
  return samples;
}

function endlessAnswer() {
  const paragraph = "Some **prose** with `code` in it, long enough to wrap at least once in a window of this width.";
  const words = `${paragraph}\n\n\`\`\`python\ndef streaming(n):\n    return n + 1\n\`\`\`\n\n`.split(/(?<= )/);
  async function* body() {
    for (let word = 0; ; word++) {
      yield `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content: words[word % words.length] } }] })}\n\n`;
      await Bun.sleep(5);
    }
  }
  return new Response(body(), { headers: { "content-type": "text/event-stream" } });
}

let sent = 0;
let streaming = false;
await using provider = scriptedProvider(
  ({ tools }) => {
    if (!tools?.length) return say("The agent read parts of big.ts.");
    streaming = sent >= steps;
    if (streaming) return endlessAnswer();
    const read = () => call("read", { path: "big.ts", offset: ++sent, limit: 20 });
    return callTools(...Array.from({ length: stepsPerReply }, read));
  },
  { keepRequests: false },
);
using project = tempProject({ "big.ts": lines.join("\n") }, { git: true });
project.configure({ ai: { provider: "local", model: "m" } });

const launches = [];
for (let run = 0; run <= 20; run++) {
  await using shell = launch(project, provider.flags);
  // Until the shell takes the terminal, the kernel would echo the key itself.
  await shell.timeUntil("\x1b[?1049h");
  shell.type("Ā");
  await shell.timeUntil("Ā");
  if (run > 0) launches.push(performance.now() - shell.startedAt);
}
console.log(`Launch until typing shows: ${spread(launches)}`);

await using shell = launch(project, provider.flags);
await shell.timeUntil("local/m");
await Bun.sleep(3000);
const cpuBefore = shell.cpuMs();
await Bun.sleep(10_000);
const idleMb = shell.memoryMb();
console.log(`Idle: ${idleMb.toFixed(1)} MB, ${((shell.cpuMs() - cpuBefore) / 100).toFixed(1)}% CPU over 10 s`);
console.log(`Keystroke, empty: ${spread(await keystrokes(shell))}`);

shell.type("Read it all\r");
while (!streaming) {
  const before = sent;
  await until(() => streaming || sent > before);
}
await Bun.sleep(3000);
console.log(`Keystroke, ${steps} steps and an answer streaming: ${spread(await keystrokes(shell))}`);

const scrolls = [];
for (let page = 0; page < 100; page++) {
  const letter = String.fromCodePoint(0x1e00 + page);
  shell.type(`\x1b[5~${letter}`);
  scrolls.push(await shell.timeUntil(letter));
  await Bun.sleep(20 + (page % 17));
}
console.log(`PageUp: ${spread(scrolls)}`);
console.log(
  `Memory then: ${shell.memoryMb().toFixed(1)} MB, ${(shell.memoryMb() / idleMb).toFixed(2)} times the idle shell's`,
);
