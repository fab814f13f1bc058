import { afterAll, expect, test } from "bun:test";
import * as fc from "fast-check";
import { parse } from "unbash";
import { screenShell } from "../../lib/security/shell/screen.ts";
import { expandWord, startingScope } from "../../lib/security/shell/words.ts";
import { openWorkspace } from "../../lib/workspace/workspace.ts";
import { tempProject } from "../support/project.ts";

// The lines that run here are built from harmless words, and name nothing outside this project.
const project = tempProject(
  { a: "1\n", b: "2\n", "a b": "", "[a]": "", "d/a": "3\n", "d/.h": "", "d/e/b": "" },
  { git: true },
);
const workspace = openWorkspace(project.root, project.cadetHome);
afterAll(() => project[Symbol.dispose]());

const seed = 3;
const bash = (line) =>
  Bun.spawnSync(["bash", "-c", line], { cwd: project.root, env: project.env, timeout: 20_000 }).stdout.toString();
const joined = (pieces, separator, maxLength) =>
  fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength }).map((parts) => parts.join(separator));

test("any text gets a verdict, and never an exception", async () => {
  const pieces = [
    ..."'\"`$(){}[]<>|&;\n\\*?~!#= -/",
    "$(",
    "${",
    "<<",
    "((",
    "[[ ",
    "cat ",
    "cd ",
    "git ",
    "eval ",
    "for x in ",
    "do ",
    "done",
    "find ",
    "-exec ",
    "constructor",
    "x",
    "..",
  ];
  const holds = (line) => Array.isArray(screenShell(line, workspace).commands);
  await fc.assert(fc.property(fc.oneof(joined(pieces, "", 20), fc.string({ unit: "binary" })), holds), {
    seed,
    numRuns: 5000,
  });
});

test("a word that the screen claims to know expands as it does in bash", async () => {
  const pieces = [
    "a",
    "b",
    "d/",
    "*",
    "?",
    "[ab]",
    "[!a]",
    "[",
    "]",
    "{a,b}",
    "{,a}",
    "{1..3}",
    "{",
    "}",
    ",",
    "' '",
    '"*"',
    "\\*",
    "\\\n",
    "''",
    "$v",
    '"$v"',
    '"[$v]"',
    "$w",
    '"$w"',
    "$'\\x61'",
    "!",
    "=",
  ];
  const scope = startingScope(project.root);
  scope.variables.set("v", "a").set("w", "a *");
  const known = (await fc.sample(joined(pieces, "", 4), { seed, numRuns: 3000 }))
    .map((text) => ({ text, args: parse(`: ${text}`).commands[0].command.args }))
    .map(({ text, args }) => ({ text, args: args.flatMap((word) => expandWord(word, scope, { budget: 1000 })) }))
    .filter(({ args }) => args.every((arg) => arg.known));
  project.write(
    "../words.sh",
    `v=a; w='a *'\n${known.map(({ text }) => `for x in ${text} ; do printf '<%s>' "$x"; done; echo`).join("\n")}`,
  );
  const printed = bash("LC_ALL=C bash ../words.sh").split("\n");
  expect(known.length).toBeGreaterThan(1000);
  expect(known.map(({ text, args }) => `${text} ${args.map((arg) => `<${arg.text}>`).join("")}`)).toEqual(
    known.map(({ text }, index) => `${text} ${printed[index]}`),
  );
});

test("a line that is proved read-only changes nothing when bash runs it", async () => {
  const programs = [
    "cat",
    "sort",
    "uniq",
    "sed",
    "awk",
    "find",
    "echo",
    "touch",
    "tee",
    "git diff",
    "git branch",
    "env",
    "eval",
    "bash -c",
    "printf",
    "test",
    "x=b;",
    "cd d;",
  ];
  const words = [
    "a",
    "b",
    "new",
    "$x",
    "*",
    "-o",
    "-i",
    "-n",
    "-e",
    "--",
    "--output=new",
    "-fprint",
    "p",
    "'w new'",
    "s/1/2/",
    "'s/1/2/w new'",
    "'{print}'",
    "'{print > \"new\"}'",
    "> new",
    "2>&1",
    ">& new",
    "$(touch new)",
    "'$(touch new)'",
    "'touch new'",
    "sort",
    "#",
    "\\",
  ];
  const command = fc.tuple(fc.constantFrom(...programs), joined(words, " ", 4)).map((parts) => parts.join(" "));
  const line = fc.oneof(
    command,
    fc.tuple(command, fc.constantFrom(";", "|", "&&", "||", "\n"), command).map((parts) => parts.join(" ")),
  );
  const proved = (await fc.sample(line, { seed, numRuns: 4000 })).filter((text) => {
    const { commands, dangerous, unreadable } = screenShell(text, workspace);
    return !dangerous && !unreadable && commands.every(({ effect }) => effect === "read");
  });
  expect(proved.length).toBeGreaterThan(300);
  for (const text of proved.slice(0, 500)) bash(text);
  expect(project.git("status", "--porcelain") + project.git("branch")).toBe("* main\n");
});
