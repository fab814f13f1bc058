/* `job send`: types at a job's terminal, and shows what the program answered. */

import { type } from "arktype";
import { findJob, isRunning, type Job, jobState } from "../../lib/agent/jobs.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import { keyList, keyNamed } from "../../lib/process/keys.ts";
import { followTyping, type Keystrokes } from "../../lib/process/typed-line.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { formatCount } from "../../lib/support/text.ts";
import { answerOf } from "./job-screen.ts";

const input = type({
  id: "string",
  "text?": "string",
  "key?": "string[]",
  "enter?": "boolean",
  "literal?": "boolean",
  "timeout?": "0 < number <= 3600",
  "force?": "boolean",
});

/** Unless a program edits lines itself, the kernel drops what is past this much of one. */
const maxLineBytes = process.platform === "darwin" ? 1000 : 4000;

function requireKey(written: string): string {
  const key = keyNamed(written);
  if (!key) throw new CadetError(`There is no key ${written}. Name one such as ${keyList}.`);
  return key;
}

/** A text that is only names of keys means those keys. They need a capital, since `up` and `end` are also commands. */
function keystrokesOf({ text = "", key = [], enter, literal }: typeof input.infer): Keystrokes {
  const words = text.split(/\s+/).filter(Boolean);
  const isKey = (word: string) => keyNamed(word) && !/^[a-z]+\d*$/.test(word);
  if (!literal && words.length > 0 && words.every(isKey)) return { text: "", keys: [...words, ...key].map(requireKey) };
  if (/[^\P{Cc}\t\r\n]/u.test(text)) throw new CadetError(`Send a control character as a key, such as ${keyList}.`);
  if (text.split(/[\r\n]/).some((line) => Buffer.byteLength(line) > maxLineBytes)) {
    throw new CadetError(`A terminal takes lines of up to ${formatCount(maxLineBytes)} bytes. Put the text in a file.`);
  }
  const pressesEnter = enter ?? (key.length === 0 && !text.endsWith("\n"));
  return { text: text.replace(/\r\n?/g, "\n"), keys: [...key.map(requireKey), ...(pressesEnter ? ["Enter"] : [])] };
}

function terminalOf(job: Job) {
  if (!job.terminal)
    throw new CadetError(`${job.id} has no terminal. Start the program again with \`job start --tty\`.`);
  if (!isRunning(job))
    throw new CadetError(`Nothing was sent: ${job.id} ${jobState(job)}. See \`job output ${job.id}\`.`);
  return job.terminal;
}

export const send = defineCommand({
  input,
  args: {
    id: { help: "A job that was started with --tty", positional: true },
    text: { help: "Text, which Enter follows; or keys, such as Ctrl+C or Down Down Enter", positional: "shell" },
    key: { help: "A key to press after the text, in place of Enter. Repeatable", alias: "k" },
    enter: { help: "Press Enter after the text, unless --no-enter" },
    literal: { help: "Type the text even if it is a key's name" },
    timeout: { help: "Seconds to wait for the next prompt", alias: "t" },
    force: { help: "Send without asking" },
  },
  about: "Type at a job's terminal, and show what it answers",
  access(given, context) {
    const job = findJob(context, given.id);
    const { unfinishedLine, confined, screen } = terminalOf(job);
    const { text, keys } = keystrokesOf(given);
    // Interrupting a job is as free as stopping it.
    if (text === "" && keys.every((key) => key === "Ctrl+C")) return [];
    const { typed, editedWith } = followTyping(unfinishedLine, { text, keys }, screen.showsMenu, job.command);
    const isPlainLine = typed !== "" && keys.every((key) => key === "Enter");
    const command = isPlainLine ? typed : `${typed}\n# keys: ${keys.join(" ")}`.trim();
    const typedInto = { command: job.command, confined, editedWith };
    // A program may have used up what came before, as a pager does its `q`, so the new text may be a line by itself.
    const readings = unfinishedLine.text !== "" && text.trim() !== "" ? [command, text.trim()] : [command];
    return readings.map((command) => ({ kind: "shell", command, forced: given.force, typedInto }));
  },
  async run(given, context) {
    const job = findJob(context, given.id);
    const terminal = terminalOf(job);
    const { text, keys } = keystrokesOf(given);
    await terminal.recordFor(context.recording);
    terminal.unfinishedLine = followTyping(
      terminal.unfinishedLine,
      { text, keys },
      terminal.screen.showsMenu,
      job.command,
    ).unfinished;
    const { typeAt } = await import("../../lib/agent/job-terminal.ts");
    const since = await typeAt(terminal, text, keys, context.signal);
    return answerOf(job, terminal.screen, { since, seconds: given.timeout }, context);
  },
});
