import { type Arg, type Call, listOf, literal, raise, touch } from "./findings.ts";

const plainTests = new Set(
  listOf(`( ) ! , -a -and -o -or -not -print -print0 -ls -prune -quit -empty -depth -xdev -mount -readable -writable
    -executable -true -false -daystart -nouser -nogroup`),
);
const testsWithValue = new Set(
  listOf(`-name -iname -path -ipath -wholename -regex -iregex -regextype -lname -type -xtype -maxdepth -mindepth -size
    -mtime -mmin -atime -amin -ctime -cmin -newermt -perm -user -group -links -inum -printf`),
);

/** Judges a call of find, and gives the commands that it would start. */
export function judgeFind(call: Call): Arg[][] {
  const args = call.args.filter(({ text }, index) => index > 0 || !/^-[PEHL]$/.test(text));
  if (/^-[HL]$/.test(call.args[0]?.text ?? "")) raise(call, "look");
  const firstTest = args.findIndex(({ text }) => /^(-(?![HL]$)|[(!]$)/.test(text));
  const starts = firstTest === -1 ? args : args.slice(0, firstTest);
  if (args.some(({ known }) => !known)) raise(call, "look");
  if (starts.some(({ text }) => text.startsWith("-"))) raise(call, "change");
  const folders = starts.length > 0 ? starts : [literal(".")];
  for (const folder of folders) touch(call, folder, "name");

  const commands: Arg[][] = [];
  const rest = args.slice(starts.length).values();
  let narrowed = false;
  for (const { text } of rest) {
    if (testsWithValue.has(text)) {
      narrowed ||= !/depth|type/.test(text);
      rest.next();
    } else if (text === "-newer") touch(call, rest.next().value ?? literal(""), "name");
    else if (/^-f(print0?|printf|ls)$/.test(text)) touch(call, rest.next().value ?? literal(""), "write");
    else if (text === "-delete") {
      for (const folder of folders)
        touch(call, folder, narrowed || args.some(({ text }) => text === "-empty") ? "write" : "remove");
    } else if (/^-(exec|ok)(dir)?$/.test(text)) {
      raise(call, text.startsWith("-ok") ? "change" : "look");
      const command: Arg[] = [];
      for (const arg of rest) {
        if (arg.text === ";" || (arg.text === "+" && command.at(-1)?.text === "{}")) break;
        command.push(arg.text.includes("{}") ? { ...arg, known: false } : arg);
      }
      commands.push(command);
    } else if (!plainTests.has(text)) raise(call, "change");
  }
  return commands;
}
