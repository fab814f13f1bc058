import { expect, test } from "bun:test";
import { chmodSync, linkSync, lstatSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { applyPatch } from "diff";
import * as fc from "fast-check";
import { applyChanges } from "../../lib/workspace/changes.ts";
import { diffContents, diffHunks } from "../../lib/workspace/diff.ts";
import { planPatch } from "../../lib/workspace/patch/plan.ts";
import { planReplacements, replaceText } from "../../lib/workspace/replace.ts";
import { editable, inSameForm, isUtf16 } from "../../lib/workspace/text-file.ts";
import { resolvePath } from "../../lib/workspace/workspace.ts";
import { tempProject } from "../support/project.ts";
import { placeOf } from "./place.ts";

function replace(project, name, oldText, newText, all = false) {
  const place = placeOf(project);
  const path = resolvePath(place.workspace, name);
  applyChanges(place.workspace, [planReplacements(place, path, [{ oldText, newText, all }])]);
}

const latin1 = (text) => Buffer.from(text, "latin1");
const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");

test.each([
  ["CRLF endings, for LF text", "a\r\nb\r\nc\r\n", "a\nb", "a\nx\ny", "a\r\nx\r\ny\r\nc\r\n"],
  ["LF endings, for CRLF text", "a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"],
  ["mixed endings", "a\r\nb\nc\r\n", "a\nb\nc", "a\nB\nc", "a\r\nB\nc\r\n"],
  ["its byte-order mark", "\ufeffa\n", "a", "b", "\ufeffb\n"],
  ["a missing final newline", "a\nb", "b", "c", "a\nc"],
  ["its tabs", "\tif x:\n\t\ty\n", "\t\ty", "\t\tz", "\tif x:\n\t\tz\n"],
  ["bytes that are not UTF-8", latin1("caf\xe9 = 1\n"), "1", "2", latin1("caf\xe9 = 2\n")],
  ["UTF-16", utf16("é = 1\r\n"), "é", "ü\nx", utf16("ü\r\nx = 1\r\n")],
  ["big-endian UTF-16", utf16("a").swap16(), "a", "😀", utf16("😀").swap16()],
  ["dollar signs as written", "a\n", "a", "$& $$ $1 $`", "$& $$ $1 $`\n"],
  ["emoji whole", "😀\n", "😀", "😁", "😁\n"],
  ["an emoji before the match", "💀a\n", "a", "b", "💀b\n"],
  ["its Shift-JIS characters", latin1("\x95\x5c = 1\n"), " = 1", " = 2", latin1("\x95\x5c = 2\n")],
  ["its ISO-2022-JP characters", "\x1b$BI=\x1b(B a\n", "a", "b", "\x1b$BI=\x1b(B b\n"],
  ["its way of writing accents", "cafe\u0301 = 1\n", "café = 1", "thé = 1", "the\u0301 = 1\n"],
])("an edited file keeps %s", (_name, before, oldText, newText, after) => {
  using project = tempProject({ f: before });
  replace(project, "f", oldText, newText);
  expect(project.bytes("f")).toEqual(Buffer.from(after));
});

test.each([
  ["a miss shows the real lines", "x\n\tfoo(1)\ny\n", "    foo(1)", "b", /only in whitespace.*\n1\tx\n2\t\tfoo\(1\)/],
  ["repeated text lists its lines", "a\nb\na\n", "a", "b", /occurs 2 times in f, at lines 1, 3/],
  ["overlapping text counts as repeated", "aaa", "aa", "b", /occurs 2 times/],
  ["empty text points to write", "a", "", "b", /use write/],
  ["an unknown encoding takes only ASCII", latin1("\xe9 x"), "x", "ü", /not UTF-8/],
  ["a replacement character matches no byte", latin1("caf\xe9"), "caf\ufffd", "tea", /only its ASCII text/],
  ["half of a Shift-JIS character is refused", latin1("a\n\x95\x5cn"), "\\n", "\\r", /line 2 may be part of a/],
  ["half of a GB18030 character is refused", latin1("\x81\x30\x81\x31"), "0", "9", /part of a character/],
  ["half of an ISO-2022-JP character is refused", "\x1b$BI=\x1b(B\n", "=", ":", /part of a character/],
  ["UTF-32 is not taken for UTF-16", utf16("\0a\0"), "a", "bc", /binary/],
  ["UTF-16 that is cut short is refused", utf16("ab").subarray(0, 5), "a", "cd", /half a character/],
  ["a binary file is refused", "a\0b", "a", "c", /binary/],
])("%s, and nothing changes", (_name, before, oldText, newText, message) => {
  using project = tempProject({ f: before });
  expect(() => replace(project, "f", oldText, newText)).toThrow(message);
  expect(project.bytes("f")).toEqual(Buffer.from(before));
});

test("an edit keeps the mode, a symbolic link and a hard link, and leaves no other file", () => {
  using project = tempProject({ "run.sh": "one\n", shared: "one\n" });
  chmodSync(project.path("run.sh"), 0o751);
  symlinkSync("run.sh", project.path("link"));
  linkSync(project.path("shared"), project.path("twin"));
  replace(project, "link", "one", "two");
  replace(project, "shared", "one", "two");
  expect([project.read("run.sh"), project.read("twin")]).toEqual(["two\n", "two\n"]);
  expect(statSync(project.path("run.sh")).mode & 0o777).toBe(0o751);
  expect(lstatSync(project.path("link")).isSymbolicLink()).toBe(true);
  expect(readdirSync(project.root).sort()).toEqual(["link", "run.sh", "shared", "twin"]);
});

test("a file that changed after the plan was made is not overwritten", () => {
  using project = tempProject({ f: "a\n" });
  const place = placeOf(project);
  const planned = planReplacements(place, project.path("f"), [{ oldText: "a", newText: "b" }]);
  project.write("f", "a\nsaved meanwhile\n");
  expect(() => applyChanges(place.workspace, [planned])).toThrow("changed meanwhile");
  expect(project.read("f")).toBe("a\nsaved meanwhile\n");
});

test("when one write fails, those before it are taken back", () => {
  using project = tempProject({ edited: "1", deleted: "2", blocker: "" });
  chmodSync(project.path("deleted"), 0o755);
  const changes = [
    { path: project.path("edited"), before: latin1("1"), after: latin1("x") },
    { path: project.path("deleted"), before: latin1("2") },
    { path: project.path("new/made"), after: latin1("x") },
    { path: project.path("blocker/under"), after: latin1("x") },
  ];
  expect(() => applyChanges(placeOf(project).workspace, changes)).toThrow();
  expect([project.read("edited"), project.read("deleted"), project.exists("new")]).toEqual(["1", "2", false]);
  expect(statSync(project.path("deleted")).mode & 0o777).toBe(0o755);
});

test("a file over the size limit is refused", () => {
  using project = tempProject({ f: "a".repeat(2000) });
  const place = placeOf(project, { "security.maxFileContentSize": 0.001 });
  expect(() => planReplacements(place, project.path("f"), [])).toThrow("security.maxFileContentSize");
});

test.each([
  ["CRLF and a mark", "\ufeffa\r\nb\r\n", "x\ny\n", "\ufeffx\r\ny\r\n"],
  ["one mark", "\ufeffa", "\ufeffx", "\ufeffx"],
  ["LF, with one stray CRLF", "a\nb\r\nc\n", "x\n", "x\n"],
  ["UTF-16", utf16("a\r\n"), "é\n", utf16("é\r\n")],
])("a rewritten file keeps %s", (_name, before, text, after) => {
  expect(inSameForm(Buffer.from(before), text, "f")).toEqual(Buffer.from(after));
});

const numbered = Array.from({ length: 20_000 }, (_, line) => `line ${line}\n`);
const repeating = numbered.map((line) => `${Bun.hash(line) % 7n}\n`);

test.each([
  ["new lines", numbered, numbered.map((line, index) => (index % 4 ? line : `new ${line}`)), 5000],
  ["swapped lines", numbered, numbered.map((line, index) => (index % 8 < 2 ? numbered[index ^ 1] : line)), 2500],
  ["a moved block", numbered, [...numbered.slice(4000), ...numbered.slice(0, 4000)], 4000],
  ["lines that repeat", repeating, repeating.map((line, index) => (index % 8 ? line : "0\n")), 2500],
])("a diff of thousands of %s shows only those, and applies", (_name, before, after, most) => {
  const { text, added, removed } = diffHunks(before.join(""), after.join(""));
  expect(Math.max(added, removed)).toBeLessThanOrEqual(most);
  expect(applyPatch(before.join(""), `${text}\n`)).toBe(after.join(""));
});

test("a difference that lines cannot show is still reported", () => {
  expect(diffContents(latin1("a\0"), latin1("b\0")).text).toContain("Binary content differs");
  expect(diffContents(Buffer.from("a"), Buffer.from("\ufeffa")).text).toContain("byte-order mark");
});

test("any text file's bytes survive being opened for editing", async () => {
  const mark = fc.constantFrom([], [0xef, 0xbb, 0xbf], [0xff, 0xfe], [0xfe, 0xff]);
  const survives = fc.property(mark, fc.array(fc.integer({ min: 1, max: 255 })), (start, rest) => {
    const bytes = Buffer.from([...start, ...rest]);
    fc.pre(!isUtf16(bytes) || bytes.length % 2 === 0);
    const file = editable(bytes, "f");
    expect(file.encode(file.text)).toEqual(bytes);
  });
  await fc.assert(survives, { seed: 3, numRuns: 1000 });
});

test("a replacement changes nothing outside itself, whatever the line endings", async () => {
  const text = fc.array(fc.constantFrom("a", "\n", "\r\n", "\t", "$&", "😀")).map((parts) => parts.join(""));
  const lf = (value) => value.replaceAll("\r\n", "\n");
  const contained = fc.property(text, text, text, text, (before, inside, added, after) => {
    const replacement = { oldText: lf(`<${inside}>`), newText: `[${added}]` };
    const result = replaceText(`${before}<${inside}>${after}`, replacement, "f").text;
    expect([result.startsWith(`${before}[`), result.endsWith(`]${after}`)]).toEqual([true, true]);
    expect(lf(result)).toBe(lf(`${before}[${added}]${after}`));
  });
  await fc.assert(contained, { seed: 4, numRuns: 1000 });
});

test("replacing all is the same as splitting and joining", async () => {
  const text = (minLength) => fc.string({ unit: fc.constantFrom("a", "b", "\n"), minLength, maxLength: 4 });
  const same = fc.property(text(0), text(1), text(0), (around, oldText, newText) => {
    fc.pre(oldText !== newText);
    const whole = around + oldText + oldText + around;
    expect(replaceText(whole, { oldText, newText, all: true }, "f").text).toBe(whole.split(oldText).join(newText));
  });
  await fc.assert(same, { seed: 5, numRuns: 1000 });
});

test("in a double-byte encoding, replacing all either leaves the other characters intact or is refused", async () => {
  const characters = {
    shift_jis: ["\x95\x5c", "\x83\x41", "\x83\x7c", "\x88\x9f", "\xb1"],
    gb18030: ["\x81\x41", "\x81\x5c", "\x81\x30\x81\x31", "\xb0\xa1"],
    big5: ["\xb3\x5c", "\xa4\x41", "\xa4\x7c"],
    "euc-kr": ["\x81\x41", "\xb0\xa1"],
    "iso-2022-jp": ["\x1b$B%A\x1b(B ", "\x1b$B0\\\x1b(B "],
  };
  const ascii = ["\\", "A", "B", "|", "0", "1", " ", "\n"];
  const files = fc.constantFrom(...Object.keys(characters)).chain((encoding) => {
    const unit = fc.constantFrom(...characters[encoding], ...ascii);
    return fc.tuple(fc.constant(encoding), fc.string({ unit, maxLength: 6 }));
  });
  let made = 0;
  const intact = fc.property(files, fc.constantFrom(...ascii), ([encoding, bytes], oldText) => {
    const file = editable(latin1(bytes), "f");
    const decode = (content) => new TextDecoder(encoding).decode(content);
    let after = latin1(bytes);
    try {
      after = file.encode(replaceText(file.text, { oldText, newText: "//", all: true }, "f").text);
    } catch (error) {
      expect(error.message).toMatch(/is not in f|part of a character/);
      return;
    }
    made++;
    expect(decode(after)).toBe(decode(latin1(bytes)).replaceAll(oldText, "//"));
  });
  await fc.assert(intact, { seed: 7, numRuns: 3000 });
  expect(made).toBeGreaterThan(300);
});

test("a model's whole text or diff is never mixed into a file of unknown encoding", () => {
  using project = tempProject({ f: latin1("a\n\x95\x5c\n") });
  const diff = (added) => `--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+${added}\n`;
  expect(() => inSameForm(project.bytes("f"), "a\n?\n", "f")).toThrow("would lose the characters");
  expect(() => planPatch(placeOf(project), diff("é"))).toThrow("only ASCII lines");
  expect(planPatch(placeOf(project), diff("b"))[0].after).toEqual(latin1("b\n\x95\x5c\n"));
});
