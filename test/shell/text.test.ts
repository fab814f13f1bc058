import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { accentedTheme, accents, contrast, readableOn, themeNames } from "../../lib/settings/themes.ts";
import { diffHunks } from "../../lib/workspace/diff.ts";
import { bestFiles } from "../../tui/composer/file-finder.ts";
import { diffRows } from "../../tui/text/diff.ts";
import { highlight } from "../../tui/text/highlight.ts";
import { markdownRows } from "../../tui/text/markdown.ts";
import { indent, span, textOf, widthOf, wrap, wrapExact } from "../../tui/text/rows.ts";
import { StreamLayout } from "../../tui/text/stream.ts";

const seeded = { seed: 8, numRuns: 300 };
const lines = (rows) => rows.map(({ gutter = [], spans }) => textOf([...gutter, ...spans]).trimEnd());
const joined = (...pieces) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 40, size: "max" }).map((parts) => parts.join(""));

function streamed(answer) {
  const layout = new StreamLayout(42, []);
  for (let length = 0; length < answer.length; length += 97) layout.update(answer.slice(0, length));
  return lines(layout.update(answer));
}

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
        const rows = [...markdownRows(source, width), ...new StreamLayout(width, []).update(source)];
        expect(lines(rows).join("")).not.toMatch(/\p{Cc}/u);
      }),
      seeded,
    );
  });

  test("a streamed answer is laid out as the finished one will be", () => {
    const code = Array.from({ length: 200 }, (_, line) => (line % 7 ? `x = ${line}` : "")).join("\n");
    const answer = `# Title\n\nText.\n\n1. one\n\n   more\n\n2. two\n\n\`\`\`python\n${code}\n\`\`\`\n\n|a|\n|-|\n|b|\n\nEnd.`;
    expect(streamed(answer)).toEqual(lines(indent(2, markdownRows(answer, 40))));
  });

  test.each([
    ["a list", (n) => `- item w${n}\n`, ""],
    ["a numbered list", (n) => `${n + 1}. item w${n}\n`, ""],
    ["a table", (n) => `|w${n}|cell|\n`, "|heading|b|\n|-|-|\n"],
    ["one paragraph", (n) => `w${n} `, ""],
    ["code in a list", (n) => `   w${n}\n`, "1. Run:\n   ```\n"],
  ])("%s that streams for long keeps its first rows as they were, and loses nothing", (_name, part, start) => {
    const answer = start + Array.from({ length: 1500 }, (_, n) => part(n)).join("");
    const layout = new StreamLayout(42, []);
    const [first] = layout.update(answer.slice(0, 3000));
    for (let length = 3000; length < answer.length; length += 97) layout.update(answer.slice(0, length));
    const rows = layout.update(answer);
    expect(rows[0]).toBe(first);
    expect(
      lines(rows)
        .join(" ")
        .match(/w\d+|heading/g),
    ).toEqual(answer.match(/w\d+|heading/g));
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

describe("diffs", () => {
  const drawn = (diff, options = {}) => [...diffRows(diff, 60, options)];

  test("a removed line that looks like a file header is still drawn as removed", () => {
    const rows = drawn("--- a/x.sql\n+++ b/x.sql\n@@ -1 +1 @@\n--- comment\n+select 1\n--- a/y.sql");
    expect(rows.map(({ shade }) => shade)).toEqual([undefined, undefined, "removed", "added", undefined]);
  });

  test("lines are numbered and coloured, and the changed words are marked", () => {
    const diff =
      "@@ -9,2 +9,3 @@\n keep\n-const wait = 500 * tries;\n+// why\n+const wait = 250 * tries;\n@@ -40 +41 @@\n-a\n+b";
    const rows = drawn(diff, { path: "src/retry.ts" });
    expect(lines(rows)).toEqual([
      "  9   keep",
      " 10 - const wait = 500 * tries;",
      " 10 + // why",
      " 11 + const wait = 250 * tries;",
      "  ⋮",
      " 40 - a",
      " 41 + b",
    ]);
    const spans = rows.flatMap((row) => row.spans);
    expect(spans.filter(({ shade }) => shade).map(({ text }) => text)).toEqual(["500", "250"]);
    expect(spans.find(({ text }) => text === "const").tone).toBe("keyword");
  });

  test("every line of any change is drawn whole, under its number", async () => {
    const text = joined(
      "a",
      "const ",
      "/*",
      "*/",
      "`",
      " ",
      "\n",
      "\n",
      "-- ",
      "++ ",
      "@@",
      "\\",
      "日本",
      "👩‍💻",
      "<&>",
    );
    await fc.assert(
      fc.property(text, text, (before, after) => {
        const diff = diffHunks(before, after, 100).text;
        const rows = [...diffRows(diff, 400, { path: "a.ts" })].filter(({ gutter = [] }) => /\d/.test(textOf(gutter)));
        const kept = rows.filter(({ shade }) => shade !== "removed");
        const wanted = before === after ? [] : (after.match(/.*\n|.+/g) ?? []);
        expect(kept.map(({ gutter, spans }) => [Number(gutter[0].text), textOf(spans)])).toEqual(
          wanted.map((line, index) => [index + 1, line.replace("\n", "")]),
        );
      }),
      seeded,
    );
  });
});

test("a file whose name starts with the query ranks above other matches", async () => {
  const files = ["m/a/i/n.c", "main/util.c", "src/domain.c", "src/deep/main.c", "other.c"];
  expect(await bestFiles(files, "Main", () => true)).toEqual([
    "main/",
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
