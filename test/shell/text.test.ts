import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { accentedTheme, accents, contrast, readableOn, themeNames } from "../../lib/settings/themes.ts";
import { bestFiles } from "../../tui/composer/file-finder.ts";
import { diffRows } from "../../tui/text/diff.ts";
import { highlight } from "../../tui/text/highlight.ts";
import { markdownRows, streamedRows } from "../../tui/text/markdown.ts";
import { span, textOf, widthOf, wrap, wrapExact } from "../../tui/text/rows.ts";

const seeded = { seed: 8, numRuns: 300 };
const lines = (rows) => rows.map(({ gutter = [], spans }) => textOf([...gutter, ...spans]).trimEnd());
const joined = (...pieces) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 40, size: "max" }).map((parts) => parts.join(""));

describe("wrapping", () => {
  test.each([wrap, wrapExact])("%p fits the width and loses nothing visible", async (wrapper) => {
    const text = joined("a", "word", " ", "  ", "\n", "日本", "e\u0301", "👩‍💻", "averyveryverylongword");
    await fc.assert(
      fc.property(fc.array(text, { maxLength: 3 }), fc.integer({ min: 2, max: 30 }), (texts, width) => {
        const rows = wrapper(
          texts.map((part) => span(part)),
          width,
        );
        for (const { spans } of rows) expect(widthOf(spans)).toBeLessThanOrEqual(width);
        const restored = rows.map(({ joint = "\n", spans }) => joint + textOf(spans)).join("");
        expect(restored.slice(1).replace(/ +$/gm, "")).toBe(texts.join("").replace(/ +$/gm, ""));
      }),
      seeded,
    );
  });
});

describe("Markdown", () => {
  test.each([
    ["9. a\n10. b\n    - c", [" 9. a", "10. b", "    • c"]],
    ["- [x] done\n- [ ] open", ["[✓] done", "[ ] open"]],
    ["> one\n>\n> two", ["▎ one", "▎", "▎ two"]],
    ["[bank.com](https://evil.test)", ["bank.com (https://evil.test)"]],
    ["List<T> &#27;[2J&lt;b&gt;", ["List<T> [2J<b>"]],
    ["```\n\tif (a < b)\n```", ["      if (a < b)"]],
    ["|name|n|\n|-|-:|\n|日本|1|\n|b|200|", ["name     n", "────   ───", "日本     1", "b      200"]],
    [
      `|a|b|c|d|\n|-|-|-|-|\n${"|longer text".repeat(4)}|`,
      ["a: longer text", "b: longer text", "c: longer text", "d: longer text"],
    ],
  ])("%j", (source, expected) => {
    expect(lines(markdownRows(source, 30))).toEqual(expected);
  });

  test("any text, whole or streamed, gives rows without control characters", async () => {
    const text = joined(
      "# ",
      "- ",
      "1. ",
      "> ",
      "```",
      "js",
      "\n",
      "\n\n",
      "|",
      "-",
      "*",
      "`",
      "[a](",
      ")",
      "\t",
      "\x1b[2J",
      "&#7;",
      "&#10;",
      "é",
    );
    await fc.assert(
      fc.property(text, fc.integer({ min: 1, max: 60 }), (source, width) => {
        const rows = [...markdownRows(source, width), ...streamedRows(source, width, new Map())];
        expect(lines(rows).join("")).not.toMatch(/\p{Cc}/u);
      }),
      seeded,
    );
  });

  test("a streamed answer is laid out as the finished one will be", () => {
    const code = Array.from({ length: 200 }, (_, line) => (line % 7 ? `x = ${line}` : "")).join("\n");
    const answer = `# Title\n\nText.\n\n1. one\n\n   more\n\n2. two\n\n\`\`\`python\n${code}\n\`\`\`\n\n|a|\n|-|\n|b|\n\nEnd.`;
    const known = new Map();
    for (let length = 0; length < answer.length; length += 97) streamedRows(answer.slice(0, length), 40, known);
    expect(lines(streamedRows(answer, 40, known))).toEqual(lines(markdownRows(answer, 40)));
  });

  test.each([">", "- ", "*a "])("thousands of nested %j do not overflow the stack", (opening) => {
    expect(
      lines(markdownRows(`${opening.repeat(5000)}core${opening.includes("*") ? " a*".repeat(5000) : ""}`, 80)).join(""),
    ).toContain("core");
  });
});

test.each([
  ["python", "def f(): pass", "def"],
  ["go", "func main() {}", "func"],
  ["rust", "fn main() {}", "fn"],
  ["Java", "class A<T> {}", "class"],
  ["c", "return a && 'b';", "return"],
  ["sh", 'if true; then echo "x"; fi', "if"],
  ["ts", "const a = `&amp;`", "const"],
])("%s is highlighted and otherwise unchanged", (language, code, keyword) => {
  const spans = highlight(code, language);
  expect(textOf(spans)).toBe(code);
  expect(spans).toContainEqual({ text: keyword, tone: "keyword" });
});

test("a removed line that looks like a file header is still drawn as removed", () => {
  const rows = diffRows("--- a/x.sql\n+++ b/x.sql\n@@ -1 +1 @@\n--- comment\n+select 1\n--- a/y.sql", 40);
  expect(rows.map(({ shade }) => shade)).toEqual([undefined, undefined, undefined, "removed", "added", undefined]);
});

test("a file whose name starts with the query ranks above other matches", async () => {
  const files = ["m/a/i/n.c", "main/util.c", "src/domain.c", "src/deep/main.c", "other.c"];
  expect(await bestFiles(files, "Main", () => true)).toEqual([
    "src/deep/main.c",
    "src/domain.c",
    "main/util.c",
    "m/a/i/n.c",
  ]);
});

test.each(["#000000", "#ffffff", "#fdf6e3", "#002b36", "#777777"])("every theme can be read on %s", (background) => {
  const colors = themeNames.flatMap((name) =>
    Object.keys(accents).flatMap((accent) => Object.values(accentedTheme(name, accent))),
  );
  for (const color of new Set(colors))
    expect(contrast(readableOn(background, color), background)).toBeGreaterThanOrEqual(4.5);
});
