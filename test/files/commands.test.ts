import { describe, expect, test } from "bun:test";
import { chmodSync, lstatSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { outsideTemporaryFolders, tempProject } from "../support/project.ts";
import { call, callCadet, callTool, callTools, say, scriptedProvider } from "../support/provider.ts";
import { bitmap } from "./bitmap.ts";

const numbered = (count) => Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join("");

describe("for a person", () => {
  test("read numbers a page, resolves a unique partial path, and explains what it cannot read", async () => {
    using project = tempProject({ "src/deep/a.ts": "1\n\t2\n3\n", "x/b.ts": "", "y/b.ts": "", blob: "\0" });
    const { stdout, stderr } = await project.run(["read", "deep/a.ts", "-o", "2", "-l", "1"]);
    expect(stdout).toBe("     2\t\t2\n");
    expect(stderr).toContain(
      "This is src/deep/a.ts, the only file that fits deep/a.ts. Lines 2-2 of 3. Go on with -o 3.",
    );
    const refusals = { "b.ts": "x/b.ts, y/b.ts", blob: "binary file", src: "a folder", "a.ts -o 9": "has 3 lines" };
    for (const [line, message] of Object.entries(refusals)) {
      const outcome = await project.run(["read", ...line.split(" ")]);
      expect(outcome).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining(message) });
    }
  });

  test("write stores exact bytes, and overwrites only with consent", async () => {
    using project = tempProject({ old: "a\r\n" });
    const bytes = Buffer.of(0xff, 0, 10, 0xe9);
    await project.run(["write", "new/raw"], { stdin: bytes });
    await project.run(["/write", "words", "two", "words"]);
    expect([project.bytes("new/raw"), project.read("words")]).toEqual([bytes, "two words"]);
    expect((await project.run(["write", "old", "b"])).code).toBe(77);
    expect((await project.run(["write", "old", "-f"], { stdin: "" })).stderr).toContain("nothing to write");
    expect(project.read("old")).toBe("a\r\n");
    await project.run(["write", "old", "-f", "-i"], { stdin: "b\n" });
    expect(project.read("old")).toBe("b\n");
  });

  test("replace and multiedit make all of their edits or none", async () => {
    using project = tempProject({ f: "a a b\n" });
    const failed = await project.run(["multiedit", "f", "b", "c", "a", "x"]);
    expect(failed.stderr).toContain("Edit 2 of 2 failed");
    expect((await project.run(["multiedit", "f", "b", "c", "a"])).stderr).toContain("no new text");
    expect(project.read("f")).toBe("a a b\n");
    await project.run(["multiedit", "f", "-r", "b", "a", "a", "x"]);
    await project.run(["multiedit", "f", '[{"old_string": "x\\n", "new_string": "y\\n"}]']);
    const { result } = await project.runJson(["replace", "f", "x ", "", "--all"]);
    expect(project.read("f")).toBe("y\n");
    expect(result.data).toMatchObject([{ path: "f", added: 1, removed: 1 }]);
  });

  test("diff's output is a patch, taken from a pipe, a file or an argument", async () => {
    using project = tempProject({ a: numbered(9), b: numbered(9).replace("line 5", "five") });
    const { code, stdout: diff } = await project.run(["diff", "a", "b", "-U", "1"]);
    expect([code, diff]).toEqual([0, "--- a\n+++ b\n@@ -4,3 +4,3 @@\n line 4\n-line 5\n+five\n line 6\n"]);
    expect((await project.run(["diff", "a", "b", "--stat"])).stdout).toBe("a => b (+1 -1)\n");
    project.write("saved.diff", diff);
    const dry = await project.run(["patch", "-n", "-f", "saved.diff"]);
    expect([dry.stdout, project.read("a")]).toEqual(["Changed a (+1 -1)\n", numbered(9)]);
    for (const [args, stdin] of [[[], diff], [["saved.diff"]], [[diff]]]) {
      project.write("a", numbered(9));
      await project.run(["patch", ...args], { stdin });
      expect(project.read("a")).toBe(project.read("b"));
    }
    expect(await project.run(["diff", "a", "b"])).toMatchObject({ code: 0, stdout: "" });
  });

  test("multiread reports a failure in place, keeps to its limits, and fails only if nothing was read", async () => {
    using project = tempProject({ "a.ts": "1\n2\n3\n", "b.ts": "4\n5\n6\n", "c.ts": "7\n", "[id].ts": "8\n9\n" });
    const read = await project.run(["multiread", "nope", "[id].ts", "*.ts", "-o", "2", "--max-total-lines", "4"]);
    expect(read.code).toBe(0);
    expect(read.stdout).toMatch(/^==> nope <==\n\[nope does not exist.*\n\n==> \[id\].ts <==\n +2\t9\n\n==> a.ts/);
    expect(read.stdout).toEndWith("==> b.ts <==\n     2\t5\n[Lines 2-2 of 3. Go on with -o 3.]\n");
    expect(read.stderr).toContain("1 file unread: c.ts");
    const { result } = await project.runJson(["multiread", "a.ts", "b.ts", "-l", "1", "--max-files", "1"]);
    expect(result.data).toMatchObject([{ path: "a.ts", lines: ["1"] }]);
    expect((await project.run(["multiread", "nope", "*.zz"])).code).toBe(1);
  });

  const tree = { ".gitignore": "skip/\n", big: "x".repeat(9000), "d/e/f": "", "d/g.log": "", "skip/h": "", z: "" };
  test.each([
    ["", "big d/ skip/ z"],
    ["-a -r -i .git -i z", "skip/ d/ big .gitignore"],
    ["-R -i *.log", "big d/ d/e/ d/e/f skip/ z"],
    ["--max-depth 2 -d", "d/ d/e/ skip/"],
    ["-S -i d -i skip -r", "z big"],
    ["-t -i d -i skip", "z big"],
    ["skip", "h"],
    ["d/g.log", "d/g.log"],
  ])("ls %s", async (line, wanted) => {
    using project = tempProject(tree, { git: true });
    utimesSync(project.path("big"), 1, 1);
    const { stdout } = await project.run(["ls", ...line.split(" ").filter(Boolean)]);
    expect(stdout.trimEnd().replaceAll("\n", " ")).toBe(wanted);
  });

  test("ls -l and stat describe files and links, and stat fails when one is missing", async () => {
    using project = tempProject({ f: "a\nb", bin: "\0" });
    chmodSync(project.path("f"), 0o750);
    symlinkSync("f", project.path("link"));
    expect((await project.run(["ls", "-l"])).stdout).toMatch(/^-rwxr-x--- +3 B .* f\nl.* link -> f$/m);
    const { code, result } = await project.runJson(["stat", "f", "bin", "link", ".", "nope"]);
    expect(code).toBe(1);
    expect(result.data.map(({ kind }) => kind)).toEqual(["file", "file", "link", "folder", "missing"]);
    expect(result.data[0]).toMatchObject({ size: 3, lines: 2, mode: "750" });
    expect(result.data[1].lines).toBeUndefined();
  });

  test("a notebook's cells are inserted, replaced, deleted and read", async () => {
    using project = tempProject({
      "n.ipynb": '\ufeff{"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}',
    });
    await project.run(["notebookedit", "n.ipynb", "0", "x = 1", "-m", "insert"]);
    await project.run(["notebookedit", "n.ipynb", "0", "# Title", "-m", "insert", "-t", "markdown"]);
    await project.run(["notebookedit", "n.ipynb", "1", "-i"], { stdin: "a\r\nb\r\n" });
    const all = await project.run(["notebookread", "n.ipynb"]);
    expect(all.stdout).toBe("[cell 0, markdown]\n# Title\n\n[cell 1, code]\na\nb\n");
    await project.run(["notebookedit", "n.ipynb", "0", "-m", "delete"]);
    expect((await project.run(["notebookread", "n.ipynb", "-c", "0"])).stdout).toBe("[cell 0, code]\na\nb\n");
    expect(project.read("n.ipynb")).toStartWith("\ufeff");
  });
});

describe("for a model", () => {
  async function runScript(project, replies, flags = []) {
    await using provider = scriptedProvider([...replies, say("Done.")]);
    await project.run([...flags, "-y", "do the work"], { provider });
    return provider;
  }
  const edit = (old_string, new_string) => call("edit", { path: "f", old_string, new_string });

  test("two edits and a patch of one file in one reply all survive", async () => {
    using project = tempProject({ f: "a\r\nb\r\nc\r\n" });
    const diff = "```diff\n--- a/f\n+++ b/f\n@@ -1,9 +1,9 @@\n y\n-c\n+z\n```";
    await runScript(project, [
      callTools(call("read", { path: "f" }), edit("a", "x"), edit("x\nb", "x\ny"), call("patch", { diff })),
    ]);
    expect(project.read("f")).toBe("x\r\ny\r\nz\r\n");
  });

  test("a file saved since it was read is not written until it is read again", async () => {
    using project = tempProject({ f: "a\n" });
    const [read, write] = [callTool("read", { path: "f" }), callTool("write", { path: "f", content: "mine\n" })];
    function saveFirst() {
      project.write("f", "a\nsaved\n");
      return write;
    }
    const results = (await runScript(project, [read, saveFirst, read, write])).toolResults();
    expect(results.slice(1, 3)).toEqual([expect.stringContaining("changed since you read it"), "1\ta\n2\tsaved"]);
    expect(project.read("f")).toBe("mine\n");
  });

  test("write keeps the endings, mark, mode and link, and never empties a file for want of content", async () => {
    using project = tempProject({ f: "\ufeffa\r\n" });
    chmodSync(project.path("f"), 0o755);
    symlinkSync("f", project.path("link"));
    const calls = [call("write", { path: "link", content: "x\ny\n" }), call("write", { path: "f" })];
    expect((await runScript(project, [callTools(...calls)])).lastToolResult()).toContain("nothing to write");
    expect(project.read("f")).toBe("\ufeffx\r\ny\r\n");
    expect([statSync(project.path("f")).mode & 0o777, lstatSync(project.path("link")).isSymbolicLink()]).toEqual([
      0o755,
      true,
    ]);
  });

  test("a page ends at a line and says how to go on, also in a small window", async () => {
    using project = tempProject({ f: numbered(2500) });
    const script = () => [callTool("read", { path: "f" })];
    const full = (await runScript(project, script())).lastToolResult();
    expect(full).toMatch(/^1\tline 1\n.*\n2000\tline 2000\n.*of 2,500. Go on with offset 2001/s);
    const small = (await runScript(project, script(), ["--context-tokens", "8192"])).lastToolResult();
    const next = Number(/offset (\d+)/.exec(small)[1]);
    expect([next < 2000, small.match(/^\d+\tline \d+$/gm).length]).toEqual([true, next - 1]);
  });

  test("an image is sent as an image", async () => {
    using project = tempProject({ "shot.bmp": bitmap(8, 4) });
    const provider = await runScript(project, [callTool("read", { path: "shot.bmp" })]);
    expect(provider.lastToolResult()).toContain("8x4 pixels");
    expect(JSON.stringify(provider.requests[1])).toContain("data:image/png;base64,iVBOR");
  });

  test("a patch that reaches outside the project changes nothing", async () => {
    using project = tempProject({ f: "a\n" }, { git: true, under: outsideTemporaryFolders() });
    const diff = "--- a/f\n+++ b/f\n@@\n-a\n+b\n--- /dev/null\n+++ b/../escaped\n@@\n+x\n";
    expect((await runScript(project, [callTool("patch", { diff })])).lastToolResult()).toContain("Refused");
    expect([project.read("f"), project.exists("../escaped")]).toEqual(["a\n", false]);
  });

  test("the file tools take under 2.8 KB of a request, and the other commands are within reach", async () => {
    using project = tempProject({ f: "a\n" });
    const provider = await runScript(project, [callCadet("stat f")]);
    const tools = provider.requests[0].tools.filter((tool) =>
      /^(read|edit|write|patch|grep|glob)$/.test(tool.function.name),
    );
    expect(tools).toHaveLength(6);
    expect(JSON.stringify(tools).length).toBeLessThan(2800);
    expect(provider.lastToolResult()).toContain("1 line");
  });
});
