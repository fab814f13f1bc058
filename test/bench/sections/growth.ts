// Each kind of input at a large size, and at ten times that.
import { join } from "node:path";
import { cadet } from "../agents.ts";
import { compareJobs, memoryMb, runCadet, weighed } from "../measure.ts";
import { options } from "../options.ts";
import { lines, repository, surroundings, writeFile } from "../places.ts";
import { answer, scriptedProvider } from "../provider.ts";
import { figure, printTable, verdict } from "../table.ts";
import { onTerminal } from "../terminal.ts";
import { inShell } from "./agents.ts";
import { continueSession, longSession, manySessions } from "./sessions.ts";

const lastWord = "Ω";
const section =
  "## Part\n\nSome **prose** with `code` in it.\n\n- a point\n\n```python\ndef f(n):\n    return n + 10000\n```\n\n";
const reply = (kb) => ({ text: section.repeat((kb * 1000) / section.length) + lastWord });
const listing = (kb) => ({ text: `\`\`\`ts\n${source(kb * 30)}\`\`\`\n\n${lastWord}` });
const paragraph = (kb) => ({ text: "some **more** words ".repeat(kb * 50) + lastWord });

const source = (count, changeEvery = 0) =>
  lines(
    count,
    (line) => `const value${line} = ${changeEvery && line % changeEvery === 0 ? "changed" : "compute"}(${line});`,
  );
const versions = (count, changeEvery = 10) =>
  repository("versions", { old: source(count), new: source(count, changeEvery) });

/** A job that runs cadet with these words, and weighs it. */
const job = (place, words, extra) => () => runCadet(place, words, { run: weighed, ...extra });

async function replyOnTerminal(place, script) {
  await using provider = scriptedProvider("chat", [], script);
  await using terminal = onTerminal(
    [...cadet.program(provider.url), "Describe the design"],
    surroundings(cadet, place),
  );
  return { ms: (await terminal.drawn(lastWord)) - terminal.startedAt };
}

async function timeReply(_launchMs, terminal) {
  const start = performance.now();
  terminal.type("\x15Describe the design\r");
  return { ms: (await terminal.drawn(lastWord)) - start, peakMb: memoryMb(terminal.child.pid, "VmHWM") };
}

const diffJob = (place) => job(place, ["diff", "old", "new"], { expect: "+const" });

function patchJob(count) {
  const place = versions(count);
  const diff = Bun.spawnSync(["diff", "-u", "--label=a/old", "--label=b/old", "old", "new"], {
    cwd: place.root,
  }).stdout;
  return () => {
    writeFile(join(place.root, "old"), source(count));
    return job(place, ["patch"], { stdin: diff, expect: "old" })();
  };
}

async function continueJob(steps) {
  const place = await longSession(steps);
  return () => continueSession(place, steps, { run: weighed });
}

const commandOutput = (kb) => ({
  steps: [{ call: cadet.shellCall(`yes 'a line of output' | head -c ${kb}000`), proof: "output\\na line" }],
});

const shellLines = (count) => ({
  stdin: Buffer.from(
    lines(count, (line) => `grep -n x${line} a.txt | sort > out${line} && make`).replaceAll("\n", "\0"),
  ),
  expect: "runs",
});

export async function growth() {
  const place = repository("empty");
  const stdin = (kb) => Buffer.from(source(kb * 30));
  /** Each is `[input, its smaller size, a function from a size to a job]`. */
  const inputs = [
    [
      "KB of reply, to a pipe",
      100,
      (kb) => job(place, ["Describe the design"], { script: reply(kb), expect: lastWord }),
    ],
    ["KB of reply, to a terminal", 100, (kb) => () => replyOnTerminal(place, reply(kb))],
    ["KB of reply, in the shell", 100, (kb) => () => inShell(cadet, place, timeReply, reply(kb))],
    ["KB of one code block, to a terminal", 100, (kb) => () => replyOnTerminal(place, listing(kb))],
    ["KB of one code block, in the shell", 100, (kb) => () => inShell(cadet, place, timeReply, listing(kb))],
    ["KB of one paragraph, to a terminal", 20, (kb) => () => replyOnTerminal(place, paragraph(kb))],
    ["KB of one paragraph, in the shell", 20, (kb) => () => inShell(cadet, place, timeReply, paragraph(kb))],
    ["KB on stdin", 200, (kb) => job(place, ["Check this input"], { stdin: stdin(kb), expect: answer })],
    [
      "KB on stdin, too much for the window",
      5000,
      (kb) => job(place, ["Check this input"], { stdin: stdin(kb), expect: answer }),
    ],
    ["KB of a command's output", 5000, (kb) => job(place, ["-y", "Run it"], commandOutput(kb))],
    ["lines to `diff`, a tenth changed", 5000, (count) => diffJob(versions(count))],
    ["lines to `diff`, all changed", 5000, (count) => diffJob(versions(count, 1))],
    ["lines to `patch`, a tenth changed", 5000, patchJob],
    ["matches of `grep`", 10_000, (count) => job(versions(count), ["grep", "value", "old"], { expect: "value1" })],
    ["lines for `policy -z`", 1000, (count) => job(place, ["-y", "policy", "-z"], shellLines(count))],
    ["sessions to list", 500, (count) => job(manySessions(count), ["session", "list"], { expect: `Task ${count}` })],
    ["steps to `--continue`", 200, continueJob],
  ];
  const rows = [];
  for (const [input, size, jobOf] of inputs) {
    const jobs = { [input]: await jobOf(size), [`ten times ${input}`]: await jobOf(size * 10) };
    const results = await compareJobs(jobs, { runs: Math.min(options.runs, 3) });
    const [small, large] = Object.keys(jobs).map((name) => results[name]);
    const ratio = large?.ms / small?.ms;
    const both = (key, unit) => [figure(small?.[key], unit), figure(large?.[key], unit)];
    rows.push([
      `${figure(size)} ${input}`,
      ...both("ms", " ms"),
      figure(ratio, "x"),
      ...both("peakMb", " MB"),
      verdict(ratio, 10),
    ]);
  }
  printTable(
    "Ten times the input, launch included",
    ["Input", "Time", "At 10x", "Growth", "Memory", "At 10x", "At most 10x"],
    rows,
  );
}
