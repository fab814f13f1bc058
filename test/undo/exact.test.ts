import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { resolvePath } from "../../lib/workspace/workspace.ts";
import { untilSettled } from "../support/project.ts";
import { ballast, recorded, tree } from "./support.ts";

const name = fc.constantFrom("a", "b.txt", "d", "d/a", "d/e", "d/e/f", "new/deep/g", "sp ace", "ünï", "link", "empty");
const content = fc.oneof(
  fc.constantFrom("", "one\n", "two\n", "x\r\ny\n").map(Buffer.from),
  fc.uint8Array({ maxLength: 20 }),
);
const octal = (bytes) => [...bytes].map((byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");
const command = fc.oneof(
  fc.tuple(name, content).map(([to, bytes]) => `mkdir -p "$(dirname '${to}')"; printf '${octal(bytes)}' > '${to}'`),
  name.map((path) => `echo more >> '${path}'`),
  name.map((path) => `rm -rf '${path}'`),
  name.map((path) => `rm -rf '${path}'; mkdir -p '${path}'`),
  fc.tuple(name, name).map(([from, to]) => `mv '${from}' '${to}'`),
  fc.tuple(name, name).map(([from, to]) => `cp -RP '${from}' '${to}'`),
  fc.tuple(name, name).map(([target, path]) => `rm -rf '${path}'; ln -s '${target}' '${path}'`),
  fc.tuple(fc.constantFrom("700", "755", "750"), name).map(([mode, path]) => `chmod ${mode} '${path}'`),
);
const action = fc.oneof(
  fc.array(command, { minLength: 1, maxLength: 3 }).map((lines) => ({ shell: lines.join("; ") })),
  fc.record({ path: name, content: fc.option(content, { nil: undefined }) }),
);

test.each([
  ["in a repository", true],
  ["in a plain folder", false],
])("any sequence of edits and commands %s is undone exactly, and redone exactly", async (_where, git) => {
  const property = fc.asyncProperty(fc.array(action, { minLength: 1, maxLength: 8 }), async (actions) => {
    await using project = recorded({ a: "one\n", "b.txt": "b\r\n", "d/a": "", "d/e/f": "f" }, { git });
    project.sh("mkdir empty; ln -s d link; chmod 600 a; echo unsaved >> b.txt");
    const start = tree(project.root);
    await project.shell("true");
    for (const { shell, path, content } of actions) {
      // A write that the file system refuses, such as one over a folder, is part of the sequence.
      const write = async () => project.edit(resolvePath(project.workspace, path), content);
      await (shell ? project.shell(shell) : write().catch(() => {}));
    }
    const end = tree(project.root);

    const undone = await project.undo();
    expect(tree(project.root)).toEqual(start);
    await project.undo(undone.id);
    expect(tree(project.root)).toEqual(end);
    expect(project.notices).toEqual([]);
  });
  await fc.assert(property, { seed: 3, numRuns: Number(process.env.RUNS ?? 40) });
});

const converted = {
  ".gitattributes": "*.txt text\n*.id ident\n*.big filter=swap\n",
  "crlf.txt": "one\r\ntwo\r\n",
  "lf.txt": "one\ntwo\n",
  "marked.id": "$Id: anything $\n",
  "filtered.big": "abc\n",
  "hidden.c": "committed\n",
};

test.each([
  ["small", {}],
  ["large", ballast],
])("a %s repository's attributes, filters and hidden edits do not change the restored bytes", async (_size, extra) => {
  await using project = recorded({ ...converted, ...extra }, { git: false });
  await untilSettled(project.root);
  project.sh(`git init -q; git config filter.swap.clean 'tr a-c x-z'; git add -A; git commit -qm Start
    git update-index --assume-unchanged hidden.c; echo own-edits > hidden.c`);
  const start = tree(project.root);
  await project.shell("rm *.txt *.id *.big *.c");
  project.sh("rm -rf .git");
  expect((await project.undo()).impossible).toEqual([]);
  expect(tree(project.root)).toEqual(start);
});

test("a file whose exact bytes git does not hold is named, never restored wrongly", async () => {
  await using project = recorded(
    { ...ballast, ".gitattributes": "*.txt text\n", "mixed.txt": "a\r\nb\n" },
    { git: false },
  );
  await untilSettled(project.path("mixed.txt"));
  project.sh("git init -q; git add -A");
  await project.shell("echo new > mixed.txt");
  expect((await project.undo()).impossible).toEqual([
    { path: project.path("mixed.txt"), reason: "git does not hold its exact bytes" },
  ]);
  expect(project.read("mixed.txt")).toBe("new\n");
});

test("a large deletion is left to git's objects, and comes back from them", async () => {
  await using project = recorded(ballast);
  await project.shell("rm ballast.bin");
  expect(Object.keys(tree(project.workspace.stateDir)).filter((path) => path.includes("objects/"))).toEqual([]);
  await project.undo();
  expect(project.bytes("ballast.bin").equals(ballast["ballast.bin"])).toBe(true);
});

test("a file with two names keeps both through an edit and its undo", async () => {
  await using project = recorded({ ".gitignore": "twin\n", a: "old" });
  project.sh("ln a twin");
  await project.edit("a", "new");
  await project.undo();
  expect([project.read("a"), project.read("twin")]).toEqual(["old", "old"]);
});

test("an edit that keeps a file's size and time is seen", async () => {
  await using project = recorded({ a: "old" });
  expect(await project.shell("cp -p a ../ref; printf new > a; touch -r ../ref a")).toEqual(["a"]);
  expect(await project.shell("touch a")).toEqual([]);
});
