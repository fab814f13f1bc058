import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { until } from "../support/project.ts";
import { say, scriptedProvider } from "../support/provider.ts";
import { bash, canIntercept, methods, tree, undoProject, write } from "./support.ts";

const name = fc.constantFrom(
  "a",
  "b.txt",
  "d",
  "d/a",
  "d/e",
  "d/e/f",
  "new/deep/g",
  "sp ace",
  "ünï",
  "link",
  "empty",
  "x.log",
);
const ignoredName = fc.constantFrom("data", "data/db", "data/new");
const content = fc.oneof(
  fc.constantFrom("", "one\n", "two\n", "x\r\ny\n").map(Buffer.from),
  fc.uint8Array({ maxLength: 20 }),
);
const octal = (bytes) => [...bytes].map((byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");

const commandOn = (path) =>
  fc.oneof(
    fc.tuple(path, content).map(([to, bytes]) => `mkdir -p "$(dirname '${to}')"; printf '${octal(bytes)}' > '${to}'`),
    path.map((each) => `echo more >> '${each}'`),
    path.map((each) => `rm -rf '${each}'`),
    path.map((each) => `rm -rf '${each}'; mkdir -p '${each}'`),
    path.map((each) => `sed -i s/o/0/ '${each}'`),
    fc.tuple(path, path).map(([from, to]) => `mv '${from}' '${to}'`),
    fc.tuple(path, path).map(([from, to]) => `cp -RP '${from}' '${to}'`),
    fc.tuple(path, path).map(([target, each]) => `rm -rf '${each}'; ln -s '${target}' '${each}'`),
    fc.tuple(fc.constantFrom("700", "755", "750"), path).map(([mode, each]) => `chmod ${mode} '${each}'`),
    fc.constantFrom(
      "git add -A",
      "git commit -qam step",
      "git stash -q",
      "git stash pop -q",
      "git reset -q --hard HEAD~1",
      "git checkout -qb side",
    ),
  );

/** The lines go in a script, where the screen cannot see them. */
const steps = (path) =>
  fc.array(
    fc.oneof(
      {
        weight: 3,
        arbitrary: fc.array(commandOn(path), { minLength: 1, maxLength: 4 }).map((lines) => lines.join("\n")),
      },
      { weight: 1, arbitrary: fc.record({ path, text: fc.constantFrom("", "written\n") }) },
    ),
    { minLength: 1, maxLength: 8 },
  );

function startingProject(method, git = true) {
  const files = {
    a: "one\n",
    "b.txt": "b\r\n",
    "d/a": "",
    "d/e/f": "f",
    ".gitignore": "data/\n*.log\ntheirs*\n",
    "data/db": "rows",
  };
  const project = undoProject(files, { method, git });
  project.sh(
    "echo 2 >> a; git commit -qam second; mkdir empty; ln -s d link; chmod 600 a; echo unsaved >> b.txt; echo old > x.log",
  );
  return project;
}

function repliesFor(project, chosen) {
  return chosen.map((step, index) => {
    if (typeof step !== "string") return write(step.path, step.text);
    project.write(`../tmp/${index}.sh`, `${step}\ntrue`);
    return bash(`bash ${project.tmp}/${index}.sh`);
  });
}

const gitState = (project) => project.sh("git symbolic-ref HEAD; git for-each-ref; git stash list; git ls-files -s");
const runs = { seed: Number(process.env.SEED ?? 3), numRuns: Number(process.env.RUNS ?? 10) };

describe.each(methods)("by %s", (method) => {
  // A scan does not look inside an ignored folder that no command names.
  const paths = method === "interception" ? fc.oneof(name, name, ignoredName) : name;

  test.each([
    ["in a repository", true],
    ["in a plain folder", false],
  ])(
    "any sequence of edits, scripts and git commands %s is undone exactly, and redone exactly",
    async (_where, git) => {
      const property = fc.asyncProperty(steps(paths), async (chosen) => {
        using project = startingProject(method, git);
        const look = () => [tree(project.root), gitState(project)];
        const start = look();
        await project.task(repliesFor(project, chosen));
        const end = look();
        expect(await project.undo("--git")).toMatchObject({ code: 0 });
        expect(look()).toEqual(start);
        expect(await project.redo()).toMatchObject({ code: 0 });
        expect(look()).toEqual(end);
      });
      await fc.assert(property, runs);
    },
    600_000,
  );
});

test.if(canIntercept)(
  "a second writer keeps its work, also when cadet is killed at a random instant",
  async () => {
    const killAt = fc.option(fc.record({ step: fc.nat(7), afterMs: fc.nat(12) }));
    const property = fc.asyncProperty(steps(fc.oneof(name, ignoredName)), killAt, async (chosen, kill) => {
      using project = startingProject("interception");
      const withoutTheirs = () => Object.entries(tree(project.root)).filter(([path]) => !path.startsWith("theirs"));
      const start = [Object.fromEntries(withoutTheirs()), gitState(project)];
      let written = 0;
      const writer = setInterval(() => project.write(`theirs${++written % 5}`, `${written}`), 2);
      const replies = [...repliesFor(project, chosen), say("Finished.")];
      await using provider = scriptedProvider((_body, index) => {
        if (kill && kill.step % replies.length === index) setTimeout(() => child.kill("SIGKILL"), kill.afterMs);
        return replies[index];
      });
      const child = project.spawn(["-y", "the task"], { provider });
      await child.exited;
      clearInterval(writer);
      // A script that outlives cadet can open nothing more for writing, but may be finishing a write.
      await until(() => !Bun.spawnSync(["ps", "-eo", "args"]).stdout.includes(project.tmp));
      const theirs = project.sh("cat theirs*");

      expect(await project.undo("--git")).toMatchObject({ code: 0 });
      expect([Object.fromEntries(withoutTheirs()), gitState(project)]).toEqual(start);
      expect(project.sh("cat theirs*")).toBe(theirs);
    });
    await fc.assert(property, runs);
  },
  600_000,
);
