import { describe, expect, test } from "bun:test";
import { createHash } from "node:crypto";
import { chmodSync, lstatSync, renameSync, rmSync, statSync, symlinkSync } from "node:fs";
import * as fc from "fast-check";
import { CadetError } from "../../lib/support/errors.ts";
import { applyChanges } from "../../lib/workspace/changes.ts";
import { diffHunks } from "../../lib/workspace/diff.ts";
import { applyHunks } from "../../lib/workspace/patch/hunks.ts";
import { parsePatch } from "../../lib/workspace/patch/parse.ts";
import { planPatch } from "../../lib/workspace/patch/plan.ts";
import { tempProject } from "../support/project.ts";
import { tree } from "../undo/support.ts";
import { placeOf } from "./place.ts";

function patch(project, diff, cwd = ".") {
  const place = placeOf(project, {}, cwd);
  applyChanges(place.workspace, planPatch(place, diff));
}

const numbered = (count) => Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join("");
const noise = (size) => createHash("shake128", { outputLength: size }).digest();
const gitBytes = (project, ...args) => Bun.spawnSync(["git", ...args], { cwd: project.root, env: project.env }).stdout;

describe("what git writes", () => {
  const start = {
    "edited.txt": numbered(40),
    "old name.txt": `moved\n${numbered(30)}`,
    "gone/only.txt": "bye\n",
    "run.sh": "echo hi\n",
    "plain.sh": "echo plain\n",
    'naïve "q"\t.txt': "one\n",
    "no-newline.txt": "a\nb",
    "gains-newline.txt": "a\nb",
    "loses-newline.txt": "a\nb\n",
    "crlf.txt": "a\r\nb\r\nc\r\n",
    "to-crlf.txt": "a\nb\n",
    "bom.txt": "\ufeffa\nb\n",
    "drops-bom.txt": "\ufeffa\nb\n",
    "latin1.txt": Buffer.from("caf\xe9\nb\n", "latin1"),
    "query.sql": "select 1;\n-- old\n\n\n\n\n\n\n\n\n\nend\n",
    "fence.md": "```\ncode\n```\n",
    "picture.bin": Buffer.concat([Buffer.of(0), noise(3000)]),
    "removed.bin": Buffer.of(0, 1, 2),
    "was-empty": "",
  };

  function change(project) {
    project.write("edited.txt", numbered(40).replace("line 3\n", "three\n").replace("line 30\n", ""));
    rmSync(project.path("old name.txt"));
    project.write("new dir/new name.txt", `moved and edited\n${numbered(30)}`);
    for (const name of ["gone", "removed.bin", "was-empty"]) rmSync(project.path(name), { recursive: true });
    chmodSync(project.path("run.sh"), 0o755);
    renameSync(project.path("plain.sh"), project.path("é renamed.sh"));
    chmodSync(project.path("é renamed.sh"), 0o755);
    const files = {
      'naïve "q"\t.txt': "two\n",
      "no-newline.txt": "a\nc",
      "gains-newline.txt": "a\nb\n",
      "loses-newline.txt": "a\nb",
      "crlf.txt": "a\r\nB\r\nc\r\n",
      "to-crlf.txt": "a\r\nb\r\n",
      "bom.txt": "\ufeffA\nb\n",
      "drops-bom.txt": "a\nb\n",
      "latin1.txt": Buffer.from("caf\xe9\n\xfc\n", "latin1"),
      "query.sql": "select 1;\n++ new\n\n\n\n\n\n\n\n\n\nEND\n",
      "fence.md": "```sh\ncode\n```\n",
      "picture.bin": Buffer.concat([Buffer.of(0), noise(3000), Buffer.of(7, 7)]),
      "added.bin": Buffer.concat([Buffer.of(0), noise(200)]),
      "empty with space": "",
      "copy.txt": numbered(40),
    };
    for (const [name, content] of Object.entries(files)) project.write(name, content);
  }

  test.each([
    "diff --binary HEAD~ HEAD",
    "diff --binary --no-renames -U0 HEAD~ HEAD",
    "diff --binary -C --find-copies-harder --no-prefix HEAD~ HEAD",
    "-c core.quotePath=false show --binary --stat",
    "format-patch --stdout -1",
  ])("git %s gives git's tree", (command) => {
    using project = tempProject(start, { git: true });
    change(project);
    project.git("add", "-A");
    project.git("commit", "-qm", "Change", "-m", "- a list\n+ in the message");
    const [diff, wanted] = [gitBytes(project, ...command.split(" ")), project.git("rev-parse", "HEAD^{tree}")];
    project.git("reset", "-q", "--hard", "HEAD~");

    patch(project, diff);

    project.git("add", "-A");
    expect(project.git("diff", "--cached", "--stat", wanted.trim())).toBe("");
    expect(project.exists("gone")).toBe(false);
  });

  test.each(["-M", "--no-renames"])("links, and names that change kind, apply with %s and are undone", async (flag) => {
    using project = tempProject({ "kept/x": "1\n", "kept/y": "2\n" }, { git: true });
    const commit = (script) => {
      expect(Bun.spawnSync(["sh", "-ec", script], { cwd: project.root }).exitCode).toBe(0);
      project.git("add", "-A");
      project.git("commit", "-qm", "Step");
      return tree(project.root);
    };
    const before = commit(`ln -s kept/x retargeted; ln -s kept/y removed; ln -s nowhere moved; ln -s ./kept/x link-file
      ln -s kept link-dir; echo a > file-link; echo b > file-dir
      mkdir -p dir-file/deep dir-link; echo c > dir-file/deep/x; echo d > dir-link/x`);
    const after = commit(`rm -r retargeted removed link-* file-* dir-*; mv moved arrived; ln -s ../out added
      ln -s kept/y retargeted; echo e > link-file; ln -s kept/./x file-link; echo f > dir-file; ln -s ./kept dir-link
      mkdir link-dir file-dir; echo g > link-dir/x; echo h > file-dir/x`);
    const stdin = project.git("diff", flag, "HEAD~", "HEAD");
    project.git("reset", "-q", "--hard", "HEAD~");

    expect(await project.run(["patch"], { stdin })).toMatchObject({ code: 0 });
    expect(tree(project.root)).toEqual(after);
    expect(await project.run(["undo", "-f"])).toMatchObject({ code: 0 });
    expect(tree(project.root)).toEqual(before);
  });

  test("a series of commits applies in order", () => {
    using project = tempProject({ "a.txt": numbered(9) }, { git: true });
    project.write("a.txt", `${numbered(9)}more\n`);
    project.git("commit", "-qam", "Add");
    project.git("mv", "a.txt", "b.txt");
    project.git("commit", "-qm", "Move");
    const diff = project.git("format-patch", "--stdout", "-2");
    project.git("reset", "-q", "--hard", "HEAD~2");
    patch(project, diff);
    expect([project.exists("a.txt"), project.read("b.txt")]).toEqual([false, `${numbered(9)}more\n`]);
  });

  test("git's names count from the top of the project, and a plain diff's from the starting folder", () => {
    using project = tempProject({ "sub/a.txt": "1\n" }, { git: true });
    patch(
      project,
      "diff --git a/sub/a.txt b/sub/a.txt\n--- a/sub/a.txt\n+++ b/sub/a.txt\n@@ -1 +1 @@\n-1\n+2\n",
      "sub",
    );
    patch(project, "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-2\n+3\n", "sub");
    expect(project.read("sub/a.txt")).toBe("3\n");
  });
});

const head = "--- a/f\n+++ b/f\n";

describe("what models and other tools write", () => {
  const edit = " a\n-b\n+B\n c\n";
  const clean = `${head}@@ -1,3 +1,3 @@\n${edit}`;
  test.each([
    ["counts that are too small", `${head}@@ -1,1 +1,1 @@\n${edit}`],
    ["counts that are too large", `${head}@@ -1,9 +1,12 @@\n${edit}\n`],
    ["a wrong line number", `${head}@@ -70,3 +70,3 @@\n${edit}`],
    ["no numbers", `${head}@@ ... @@\n${edit}`],
    ["no hunk header", `${head}${edit}`],
    ["a fence in prose", `Here it is:\n\n\`\`\`diff\n${clean}\`\`\`\n\n- changed b\n+ that is all`],
    ["an indented fence", `1. Apply:\n${`\`\`\`diff\n${clean}\`\`\``.replace(/^/gm, "   ")}`],
    ["prose after it", `${clean}\nThis changes b.\n  It is indented.\n`],
    ["context without its space", `${head}@@\na\n-b\n+B\n`],
    ["no prefixes", `--- f\n+++ f\n@@\n${edit}`],
    ["the name of a backup, with times", `--- f.orig\t2020-01-01 10:00:00\n+++ f\t2020-01-01 10:01:00\n@@\n${edit}`],
    ["two trees", `diff -ru old/f new/f\n--- old/f\n+++ new/f\n@@\n${edit}Only in new: x\n`],
    ["no final newline", clean.trimEnd()],
    ["CR", clean.replaceAll("\n", "\r")],
    ["a line of spaces after it", `${clean}   \n`],
    ["two names from git --no-index", `diff --git a/f b/g\n--- a/f\n+++ b/g\n@@\n${edit}`],
    ["CRLF", clean.replaceAll("\n", "\r\n")],
    ["a byte-order mark", Buffer.from(`\ufeff${clean}`)],
    ["UTF-16, as PowerShell saves it", Buffer.from(`\ufeff${clean.replaceAll("\n", "\r\n")}`, "utf16le")],
    ["OpenAI's envelope", `*** Begin Patch\n*** Update File: f\n@@\n${edit}*** End Patch`],
  ])("a diff with %s applies", (_name, diff) => {
    using project = tempProject({ f: "a\nb\nc\n" });
    patch(project, diff);
    expect(project.read("f")).toBe("a\nB\nc\n");
  });

  test.each([
    ["CRLF endings", "a\r\nb\r\n", "@@\n a\n+x\n b\n", "a\r\nx\r\nb\r\n"],
    ["a byte-order mark", "\ufeffa\nb\n", "@@\n-a\n+x\n b\n", "\ufeffx\nb\n"],
    ["a missing final newline", "a\nb", "@@\n a\n b\n+c\n", "a\nb\nc"],
    ["trailing spaces on context", "a  \nb\n", "@@\n a\n-b\n+c\n", "a  \nc\n"],
    ["blank context that lost its space", "a\n\nb\n", "@@\n a\n\n-b\n+c\n", "a\n\nc\n"],
    ["order, for hunks out of order", "a\nb\nc\n", "@@\n-c\n+C\n@@\n-a\n+A\n", "A\nb\nC\n"],
    ["a twin under another heading", "f:\n x\ng:\n x\n", "@@ g:\n- x\n+ y\n", "f:\n x\ng:\n y\n"],
  ])("a file keeps %s", (_name, before, hunks, after) => {
    using project = tempProject({ f: before });
    patch(project, head + hunks);
    expect(project.read("f")).toBe(after);
  });

  test("a UTF-16 file stays UTF-16", () => {
    using project = tempProject({ f: Buffer.from("\ufeffé\r\nb\r\n", "utf16le") });
    patch(project, `${head}@@\n é\n-b\n+ü\n`);
    expect(project.bytes("f")).toEqual(Buffer.from("\ufeffé\r\nü\r\n", "utf16le"));
  });

  test("the envelope adds, moves and deletes", () => {
    using project = tempProject({ old: "1\n", dead: "x\n" });
    chmodSync(project.path("old"), 0o700);
    const parts =
      "*** Add File: d/new\n+hi\n*** Update File: old\n*** Move to: moved\n@@\n-1\n+2\n*** Delete File: dead";
    patch(project, `*** Begin Patch\n${parts}\n*** End Patch\n`);
    expect([project.read("d/new"), project.read("moved")]).toEqual(["hi\n", "2\n"]);
    expect([project.exists("old"), project.exists("dead")]).toEqual([false, false]);
    expect(statSync(project.path("moved")).mode & 0o777).toBe(0o700);
  });
});

describe("a diff that cannot apply changes no file", () => {
  const first = "--- a/other\n+++ b/other\n@@\n-1\n+2\n";
  const newLink =
    "diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+..\n\\ No newline\n";
  test.each([
    ["context that differs", `${head}@@\n-\tbeta = 3\n+x\n`, /Hunk 1 does not match f.*\n(.*\n)*2\t\tbeta = 2/],
    ["a hunk that fits twice", `${head}@@\n-same\n+x\n`, /fits f at lines 3, 5/],
    ["an insertion with no place", `${head}@@\n+x\n`, /does not show where/],
    ["lines added already", `${head}@@\n alpha\n+\tbeta = 2\n`, /already in f/],
    ["overlapping hunks", `${head}@@\n-alpha\n+x\n@@\n-alpha\n+y\n`, /Two hunks change line 1/],
    ["creating over a file", "--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+x\n", /f exists already/],
    ["renaming over a file", "diff --git a/f b/other\nrename from f\nrename to other\n", /other exists already/],
    ["deleting a part as the whole", "--- a/f\n+++ /dev/null\n@@\n-alpha\n", /holds more than the diff deletes/],
    ["a missing file", "--- a/nope\n+++ b/nope\n@@\n-x\n+y\n", /nope does not exist/],
    ["no hunks", `diff --git a/f b/f\n${head}`, /has no hunk/],
    ["deleting a link", "--- a/link\n+++ /dev/null\n", /symbolic link/],
    ["making a link", "diff --git a/l b/l\nnew file mode 120000\n", /symbolic link/],
    ["writing beyond a new link", `${newLink}--- /dev/null\n+++ b/L/x\n@@\n+x\n`, /writes beyond it/],
    ["a file where the diff has a link", `diff --git a/f b/f\nindex 1..2 120000\n${head}@@\n-alpha\n+x\n`, /not a sym/],
    ["a file over a folder", "--- /dev/null\n+++ b/dir\n@@\n+x\n", /dir is a folder with files/],
    ["a file under a file", "--- /dev/null\n+++ b/f/x\n@@\n+x\n", /f is a file, where/],
    ["editing a folder", "--- a/dir\n+++ b/dir\n@@\n-x\n+y\n", /dir is a folder/],
    ["a submodule", "diff --git a/s b/s\nnew file mode 160000\n", /submodule/],
    ["a binary file without content", "diff --git a/n b/n\nnew file mode 100644\nBinary files x differ\n", /--binary/],
    ["a merge", "diff --cc f\n", /combined diff/],
  ])("%s", (_name, part, message) => {
    const content = "alpha\n\tbeta = 2\nsame\nother\nsame\n";
    using project = tempProject({ f: content, other: "1\n", "dir/x": "" });
    symlinkSync("f", project.path("link"));
    expect(() => patch(project, first + part)).toThrow(message);
    expect([project.read("f"), project.read("other")]).toEqual([content, "1\n"]);
    expect(lstatSync(project.path("link")).isSymbolicLink()).toBe(true);
  });
});

test("any two texts are bridged by their diff, at any context", async () => {
  const line = fc.constantFrom(
    "a\n",
    "b\n",
    "\n",
    "a\r\n",
    " a\n",
    "--- x\n",
    "@@\n",
    "```\n",
    "\\ x\n",
    "é\n",
    "- \n",
  );
  const text = fc
    .tuple(fc.array(line, { maxLength: 25 }), fc.constantFrom("", "end"))
    .map((parts) => parts.flat().join(""));
  const bridged = fc.property(text, text, fc.nat(3), (before, after, context) => {
    const [file] = parsePatch(
      Buffer.from(`diff --git a/f b/f\nindex 1..2\n${head}${diffHunks(before, after, context).text}\n`),
    );
    expect(applyHunks(Buffer.from(before), file.hunks, "f").toString()).toBe(after);
  });
  await fc.assert(bridged, { seed: 1, numRuns: 3000 });
});

test("a scramble of diff lines gives a plan or a plain message", async () => {
  using project = tempProject({ f: "a\nb\n" });
  const place = placeOf(project);
  const lines =
    `diff --git a/f b/f|diff --git x|diff --git "a/\\303|--- a/f|+++ b/f|--- |+++ |--- /dev/null|+++ /dev/null|@@|
@@ -1,2 +1,2 @@|@@ -9,0 +1 @@|-a|+c| b|\\ No newline|rename from f|rename to g|copy to h|new mode 100755|GIT binary patch|
literal 3|z~~~~~|deleted file mode 100644|new file mode 100644|*** Add File: n|*** Move to: m|\`\`\``.split(/\|\n?/);
  const survives = fc.property(fc.array(fc.constantFrom(...lines, ""), { maxLength: 12 }), (diff) => {
    try {
      expect(planPatch(place, diff.join("\n"))).toBeArray();
    } catch (error) {
      expect(error).toBeInstanceOf(CadetError);
    }
  });
  await fc.assert(survives, { seed: 2, numRuns: 3000 });
});
