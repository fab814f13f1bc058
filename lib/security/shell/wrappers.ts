import { type Arg, type Call, cannotRead, literal, raise, touch } from "./findings.ts";
import { hasOption, parseOptions, valuesOf } from "./options.ts";
import { noteAssignment } from "./variables.ts";

/** A program that runs the command in its arguments. */
interface Wrapper {
  /** See `parseOptions`. */
  options: string;
  /** How many operands of its own come before the command. */
  skip?: number;
  /** It has an effect of its own, such as a file written or a process left behind. */
  changes?: boolean;
}

const wrappers: Record<string, Wrapper> = {
  env: { options: "-i0 -uCS= --ignore-environment --unset= --chdir= --split-string=" },
  command: { options: "-pvV" },
  builtin: { options: "" },
  exec: { options: "-cl -a=", changes: true },
  time: { options: "-pvl -f=" },
  timeout: { options: "-v -sk= --signal= --kill-after= --foreground --preserve-status", skip: 1 },
  nice: { options: "-0123456789 -n= --adjustment=" },
  stdbuf: { options: "-ioe=" },
  xargs: { options: "-0rtxi -nLPIdsEa= --null --no-run-if-empty --max-args= --max-procs= --delimiter=" },
  busybox: { options: "", changes: true },
  nohup: { options: "", changes: true },
  setsid: { options: "-cfw", changes: true },
  ionice: { options: "-t -cn=", changes: true },
  taskset: { options: "-ac", skip: 1, changes: true },
  flock: { options: "-nsxuo -wE=", skip: 1, changes: true },
  caffeinate: { options: "-dimsu -tw=", changes: true },
  unshare: { options: "-fmnpruUi", changes: true },
  strace: { options: "-fcqtT -eops=", changes: true },
  watch: { options: "-dtegx -n=", changes: true },
  sshpass: { options: "-ev -pfd=", changes: true },
  // These run only under --full-access, where a deny rule or a forced push must still be seen behind them.
  sudo: { options: "-AbEHiknSs -ugpD= --preserve-env --login --user=", changes: true },
  doas: { options: "-ns -u=", changes: true },
  chroot: { options: "", skip: 1, changes: true },
};

export const joinWords = (words: Arg[]): Arg => ({
  text: words.map(({ text }) => text).join(" "),
  known: words.every(({ known }) => known),
});

const shellLine = (words: Arg[]): Arg[] => [literal("sh"), literal("-c"), joinWords(words)];

/** The command that a wrapper would start, which may be none. Undefined when the program is no wrapper. */
export function unwrap(call: Call): Arg[] | undefined {
  const { program, findings } = call;
  if (program === "su") return shellLine(valuesOf(parseOptions(call.args, "-cs= --command="), "-c --command"));
  if (!Object.hasOwn(wrappers, program)) return undefined;
  const wrapper = wrappers[program] as Wrapper;
  const parsed = parseOptions(call.args, wrapper.options, true);
  const command = parsed.operands.slice(wrapper.skip ?? 0);
  const asksWhere = program === "command" && hasOption(parsed, "-v -V");
  if (asksWhere) return [];
  if (!parsed.understood) cannotRead(findings, `The command that ${program} would start cannot be told.`);
  if (wrapper.changes) raise(call, "change");

  if (program === "watch") return shellLine(command);
  if (program === "flock" && command[0]?.text === "-c") return shellLine(command.slice(1));
  if (program === "xargs") {
    for (const file of valuesOf(parsed, "-a")) touch(call, file, "read");
    findings.reshapes = true;
    const marker = valuesOf(parsed, "-I")[0]?.text ?? (hasOption(parsed, "-i") ? "{}" : undefined);
    if (command.length === 0) return [];
    if (marker === undefined) return [...command, { text: "…", known: false }];
    return command.map((arg) => (arg.text.includes(marker) ? { ...arg, known: false } : arg));
  }
  if (program === "sudo")
    return command.slice(
      Math.max(
        0,
        command.findIndex(({ text }) => !/^\w+=/.test(text)),
      ),
    );
  if (program !== "env") return command;

  if (parsed.options.length > 0) raise(call, "change");
  if (hasOption(parsed, "-C --chdir")) call.scope = { ...call.scope, folders: [] };
  const split = valuesOf(parsed, "-S --split-string");
  if (split.length > 0) return shellLine([...split, ...command]);
  const start = command.findIndex(({ text }) => !text.includes("=") && text !== "-");
  for (const { text, known } of start === -1 ? command : command.slice(0, start)) {
    const [name = "", ...value] = text.split("=");
    noteAssignment(findings, name, known ? value.join("=") : undefined, true);
  }
  // Alone, it prints the environment.
  if (start === -1) raise(call, "change");
  return start === -1 ? [] : command.slice(start);
}
