// What only the scan does: it borrows a large repository's content from git, and says what it cannot know.
import { expect, test } from "bun:test";
import { until, untilSettled } from "../support/project.ts";
import { ballast, tree, undoProject, warnings } from "./support.ts";

const scanned = (files, options = {}) => undoProject(files, { method: "a scan", ...options });

const converted = {
  ".gitattributes": "*.txt text\n*.id ident\n*.big filter=swap\n",
  "crlf.txt": "one\r\ntwo\r\n",
  "lf.txt": "one\ntwo\n",
  "marked.id": "$Id: anything $\n",
  "filtered.big": "abc\n",
  "hidden.c": "committed\n",
  "clean.sh": "rm *.txt *.id *.big *.c",
};

test.each([
  ["small", {}],
  ["large", ballast],
])("a %s repository's attributes, filters and hidden edits do not change the restored bytes", async (_size, extra) => {
  using project = scanned({ ...converted, ...extra }, { git: false });
  await untilSettled(project.root);
  project.sh(`git init -q; git config filter.swap.clean 'tr a-c x-z'; git add -A; git commit -qm Start
    git update-index --assume-unchanged hidden.c; echo own-edits > hidden.c`);
  const start = tree(project.root);
  await project.task("sh clean.sh");
  project.sh("rm -rf .git");
  expect(await project.undo()).toMatchObject({ code: 0, stdout: expect.stringContaining("cannot tell who wrote") });
  expect(tree(project.root)).toEqual(start);
});

test("a file whose exact bytes git does not hold is named, never restored wrongly", async () => {
  const files = {
    ...ballast,
    ".gitattributes": "*.txt text\n",
    "mixed.txt": "a\r\nb\n",
    "run.sh": "echo new > mixed.txt",
  };
  using project = scanned(files, { git: false });
  await untilSettled(project.path("mixed.txt"));
  project.sh("git init -q; git add -A");
  await project.task("sh run.sh");
  expect(await project.undo()).toMatchObject({ code: 1, stderr: expect.stringMatching(/mixed.txt .*exact bytes/) });
  expect(project.read("mixed.txt")).toBe("new\n");
});

test("a large deletion is left to git's objects, and comes back from them", async () => {
  using project = scanned({ ...ballast, "run.sh": "rm ballast.bin" });
  await project.task("sh run.sh");
  expect(Object.keys(tree(project.cadetHome)).filter((path) => path.includes("content/"))).toEqual([]);
  await project.undo();
  expect(project.bytes("ballast.bin").equals(ballast["ballast.bin"])).toBe(true);
});

test.each([
  ["cp -r data copy; rm -r data", "data"],
  ["cp -r data copy; rm -rf .git", ".git/objects"],
])("when a script runs `%s`, undo says what is lost and deletes nothing", async (line, lost) => {
  using project = scanned({ ".gitignore": "data/\n", "data/db": "rows", "run.sh": line });
  expect(warnings(await project.task("sh run.sh")).join()).toContain(`cannot restore ${lost}`);
  expect(await project.undo()).toMatchObject({ code: 1, stderr: expect.stringContaining(lost) });
  expect(project.read("copy/db")).toBe("rows");
});

test("a home folder is not scanned, and is named", async () => {
  using project = scanned();
  const outcome = await project.task("touch x", { cwd: project.home });
  expect(warnings(outcome).join()).toContain(`${project.home} holds your whole home folder`);
});

test("--full-access scans, so that a detached process can outlive the run and still write", async () => {
  using project = undoProject({ a: "0" });
  const line = "echo 1 > a; setsid sh -c 'until test -e go; do sleep 0.02; done; touch lived' >/dev/null 2>&1 &";
  await project.task(line, { flags: ["--full-access"] });
  project.write("go", "");
  await until(() => project.exists("lived"));
  await project.undo();
  expect(project.read("a")).toBe("0");
});

test("among thousands of files, each kind of change is found, also behind a link that took a folder's place", async () => {
  const files = Object.fromEntries(
    Array.from({ length: 4200 }, (_, index) => [`d${index % 42}/f${index}`, `${index}`]),
  );
  using project = scanned({ ...files, "run.sh": "printf x > d1/f1; rm d41/f41; mv d2 e; ln -s e d2" });
  const start = tree(project.root);
  const { changed } = await project.task(["sh run.sh", project.after("printf mine > d3/f3", "printf y > d1/f1")]);
  expect(changed).toEqual(expect.arrayContaining(["d1/f1", "d41/f41", "d2", "d2/f2", "e/f2"]));
  expect([(await project.undo()).code, tree(project.root)]).toEqual([0, { ...start, "d3/f3": "100644 mine" }]);
});
