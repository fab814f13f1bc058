import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { type Arg, type Call, literal, raise, touch, type Use } from "./findings.ts";
import { hasOption, parseOptions, valuesOf } from "./options.ts";

/** How a program that changes files names them. */
interface Writer {
  /** The options that take a value. See `parseOptions`. */
  options?: string;
  /** What it does with its operands. */
  operands: Use;
  /** The last operand, or the value of `-t`, is where the others go. */
  hasTarget?: boolean;
  /** The options whose value is a file that it writes. */
  outputs?: string;
}

const target = "-tS= --target-directory= --suffix=";

const writers: Record<string, Writer> = {
  rm: { operands: "remove" },
  rmdir: { operands: "remove" },
  unlink: { operands: "remove" },
  shred: { operands: "write", options: "-ns=" },
  tee: { operands: "write" },
  touch: { operands: "add", options: "-dtr=" },
  mkdir: { operands: "write", options: "-m=" },
  truncate: { operands: "write", options: "-sr=" },
  chmod: { operands: "add" },
  chown: { operands: "add" },
  chgrp: { operands: "add" },
  cp: { operands: "read", options: target, hasTarget: true },
  install: { operands: "read", options: `${target} -mog=`, hasTarget: true },
  ln: { operands: "mention", options: target, hasTarget: true },
  mv: { operands: "remove", options: target, hasTarget: true },
  curl: { operands: "mention", options: "-odHXuAeFTw= --output=", outputs: "-o --output" },
  wget: { operands: "mention", options: "-OP= --output-document=", outputs: "-O -P --output-document" },
  tar: { operands: "mention", options: "-Cf= --exclude=" },
};

/** Options with which a program takes its settings or its key from a file, and does not print it. */
const loadingOption =
  /^--?([\w-]*env-?file[\w-]*|env-?path|dotenv[\w-]*|(ssl|tls|client|private)?-?(key|cert)(-?file)?|cacert|CA(key|file)?|(sign|in)key|kubeconfig|userconfig|netrc-file|defaults(-extra)?-file|keystore|credentials(-file)?|state)$/;
const loadingLetter = /^(ssh|scp|sftp|ssh-copy-id) -i$|^(dotenv|dotenvx|env-cmd|godotenv|foreman|honcho) -[ef]$/;

/** Notes every word that could be a file, including the values in `--file=x`, `@x` and `if=x`. */
export function noteMentions(call: Call): void {
  const launched = /^(npx|bunx|pnpx)$/.test(call.program) ? call.args[0]?.text : call.program;
  let isExcluded = false;
  for (const [index, arg] of call.args.entries()) {
    // zip leaves out every name from `-x` to the next option.
    if (arg.text.startsWith("-")) isExcluded = call.program === "zip" && /^(-x|--exclude)$/.test(arg.text);
    const previous = call.args[index - 1]?.text ?? "";
    const option = /^-[\w-]+(?==)/.exec(arg.text)?.[0] ?? (previous.includes("=") ? "" : previous);
    if (isExcluded || /^--(exclude|ignore)/.test(option)) continue;
    const isLoaded = loadingOption.test(option) || loadingLetter.test(`${launched} ${option}`);
    const wrapping = call.program === "socat" ? /^\w+:|,.*/g : /^([\w-]+=)?@?/;
    touch(call, { ...arg, text: arg.text.replace(wrapping, "") }, isLoaded ? "load" : "mention");
  }
}

function noteTarget(call: Call, destination: Arg, sources: Arg[]): void {
  const use = call.program === "cp" ? "add" : "write";
  touch(call, destination, use);
  const isFolder = call.scope.folders.some((folder) => existsSync(`${resolve(folder, destination.text)}/`));
  if (!destination.known || !isFolder) return;
  for (const { text, known } of sources) if (known) touch(call, literal(`${destination.text}/${basename(text)}`), use);
}

/** Notes the files that a well-known program would change. False when it is no such program. */
export function judgeWriter(call: Call): boolean {
  const { program, args } = call;
  if (program === "dd") {
    for (const arg of args) if (arg.text.startsWith("of=")) touch(call, { ...arg, text: arg.text.slice(3) }, "write");
  }
  if (!Object.hasOwn(writers, program)) return false;
  raise(call, "change");
  const writer = writers[program] as Writer;
  const parsed = parseOptions(args, writer.options ?? "");
  const setsMode = program.startsWith("ch");
  const operands = parsed.operands.slice(setsMode && parsed.operands.length > 1 ? 1 : 0);
  if (writer.hasTarget) {
    const [named] = valuesOf(parsed, "-t --target-directory");
    const destination = named ?? (operands.length > 1 ? operands.pop() : literal("."));
    if (destination) noteTarget(call, destination, operands);
  }
  for (const output of valuesOf(parsed, writer.outputs ?? "")) touch(call, output, "write");
  if (writer.operands === "mention") noteMentions(call);
  else {
    const sweeps = (operand: Arg) => setsMode && hasOption(parsed, "-R --recursive") && operand.text !== ".";
    const use = program === "tee" && hasOption(parsed, "-a --append") ? "add" : writer.operands;
    for (const operand of operands) touch(call, operand, sweeps(operand) ? "remove" : use);
  }
  return true;
}
