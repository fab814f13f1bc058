import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { hooksIn } from "../../lib/extensions/hooks/config.ts";
import { expandVariables } from "../../lib/extensions/mcp/address.ts";
import { toolName } from "../../lib/extensions/mcp/tools.ts";
import { flagField, listField, parsePage, textField } from "../../lib/prompts/front-matter.ts";
import { findMentions } from "../../lib/prompts/mentions.ts";
import { ruleCovers } from "../../lib/prompts/rules.ts";
import { argumentFiller } from "../../lib/prompts/workflows.ts";

const seeded = { seed: 9, numRuns: 300 };
const page = (head) => parsePage(`---\n${head}\n---\nBody`);
const scraps = (...pieces) => fc.array(fc.oneof(fc.constantFrom(...pieces), fc.string())).map((all) => all.join(""));

test.each([
  ["description: Use when: tests fail", "Use when: tests fail"],
  ["Description : Fixes #12 # a comment", "Fixes #12"],
  ['description: "Quoted: \\"yes\\""', 'Quoted: "yes"'],
  ["description: 'It''s here'", "It's here"],
  ['description: "Fast" builds, then tests', '"Fast" builds, then tests'],
  ["description: [draft] Deploy", "[draft] Deploy"],
  ["description: >-\n  Folded over\n  two: lines\nname: x", "Folded over two: lines"],
  ["description: |\n\tTabbed\n\tblock", "Tabbed block"],
  ["description:\n  Starts on\n  the next line", "Starts on the next line"],
  ["# note\n\nmetadata:\n  description: inner\ndescription: outer", "outer"],
])("front matter reads %j", (head, description) => {
  expect(textField(page(head), "description")).toBe(description);
  expect(page(head).body).toBe("Body");
});

test.each([
  ["globs: *.ts, src/**/*.{js,jsx}", ["*.ts", "src/**/*.{js,jsx}"]],
  ['globs: ["a/**", "b"]', ["a/**", "b"]],
  ["globs: [**/*.ts, *.md]", ["**/*.ts", "*.md"]],
  ['globs:\n  - "a/**"\n  - **/b # why', ["a/**", "**/b"]],
  ["globs:\n- a\n- b", ["a", "b"]],
  ['globs: "**/*.ts,**/*.tsx"', ["**/*.ts", "**/*.tsx"]],
  ["globs:\nalwaysApply: false", []],
  ["globs: []", []],
])("front matter reads the list %j", (head, globs) => {
  expect(listField(page(head), "globs")).toEqual(globs);
});

test("a page without front matter, or with an unclosed one, is all body", () => {
  expect(parsePage("Text\n---\na: b\n---\n").fields.size).toBe(0);
  expect(parsePage("---\na: b\nText").body).toBe("---\na: b\nText");
  expect(flagField(parsePage("\n\n--- \nalwaysApply: True\n---"), "alwaysapply")).toBe(true);
});

test("any quoted description comes back whole, and any front matter leaves the body intact", async () => {
  await fc.assert(
    fc.property(fc.string(), scraps("\n", "a: ", "- ", "[", '"', "|", "#", "*"), (text, noise) => {
      expect(page(`description: ${JSON.stringify(text)}`).fields.get("description")).toBe(text.trim());
      expect(page(noise.replace(/---|\.\.\./g, "")).body).toBe("Body");
    }),
    seeded,
  );
});

test.each([
  ["see @a.ts, and (@b/c.md).", ["a.ts", "b/c.md"]],
  ['@"my notes.md" and @two\\ words.md', ["my notes.md", "two words.md"]],
  ["mail me@example.com about `@Component` and\n```\n@decorator\n```", []],
  ["请看@a.go，再看（@b.go:3）和@文档/说明.md里的@src，然后", ["a.go", "b.go:3", "文档/说明.md", "src"]],
  ["@a.goと@Makefileを見て。@b.go,次に", ["a.go", "Makefile", "b.go"]],
  ["请联系alice@example.dev或张三@qq.com，谢谢", []],
])("mentions in %j", (text, paths) => {
  expect(findMentions(text).map((spellings) => spellings.at(-1))).toEqual(paths);
});

test("a mentioned path is found in any sentence", async () => {
  await fc.assert(
    fc.property(
      fc.stringMatching(/^[\w/-]{1,20}\.\w{1,3}$/),
      fc.constantFrom("", ".", ",", "?", ")", "'s"),
      (path, end) => {
        expect(findMentions(`Look at @${path}${end} now`)[0]).toContain(path);
      },
    ),
    seeded,
  );
});

test.each([
  [["*.ts"], "a/b.ts", true],
  [["src/*.ts"], "a/src/b.ts", false],
  [["./src/"], "src/a/b.ts", true],
  [["src"], "src/a.ts", true],
  [["**/*.ts", "!**/*.test.ts"], "a.test.ts", false],
  [["**"], "../outside.ts", false],
])("the globs %j on %s give %p", (globs, path, covered) => {
  expect(ruleCovers({ globs, base: "/project" }, `/project/${path}`)).toBe(covered);
});

test.each([
  ["Fix $ARGUMENTS.", ["a", "$&"], "Fix a $&."],
  ["$2 then $1", ["a", "$2"], "$2 then a"],
  ["$0 then $1, $ARGUMENTS[1]", ["a", "b"], "a then b, b"],
  ["It costs $1.50 or $20", ["a"], "It costs $1.50 or $20\n\na"],
  ["$1: $2", ["a", "b", "c"], "a: b c"],
  ["Review", [], "Review"],
  ["Fix $issue in $HOME", ["7"], "Fix 7 in $HOME"],
])("arguments fill %j", (body, words, filled) => {
  const { fill, hasPlace } = argumentFiller(body, { typed: words.join(" "), words, names: ["issue"] });
  expect([fill(body), ...(hasPlace ? [] : words)].join("\n\n")).toBe(filled);
});

test("a variable's value is never expanded again, and a missing one is named", async () => {
  const dollar = (inner) => `$\{${inner}}`;
  await fc.assert(
    fc.property(scraps(dollar("A"), "$&", "{env:A}"), (value) => {
      const lookUp = (name) => (name === "A" ? value : undefined);
      expect(expandVariables(`${dollar("A")}|${dollar("env:A")}|{env:A}|${dollar("B:-b")}`, lookUp)).toBe(
        `${value}|${value}|${value}|b`,
      );
    }),
    seeded,
  );
  expect(() => expandVariables(dollar("NOPE"), () => undefined)).toThrow("NOPE");
});

test("every MCP tool gets a name that providers accept, and no two share one", async () => {
  await fc.assert(
    fc.property(fc.uniqueArray(fc.string({ unit: "grapheme", maxLength: 90, size: "max" })), (tools) => {
      const names = [...new Set([...tools, "a.b", "a_b"])].map((tool) => toolName("server", tool));
      for (const name of names) expect(name).toMatch(/^mcp__server__[\w-]{0,51}$/);
      expect(new Set(names).size).toBe(names.length);
    }),
    { ...seeded, numRuns: 50 },
  );
});

test("any JSON as a hooks file gives commands, or an error that names the file", async () => {
  const group = fc.record({ matcher: fc.string(), hooks: fc.oneof(fc.jsonValue(), fc.constant([{ command: "x" }])) });
  await fc.assert(
    fc.property(fc.oneof(fc.jsonValue(), fc.record({ hooks: fc.record({ Stop: fc.array(group) }) })), (content) => {
      let hooks = [];
      try {
        hooks = hooksIn({ path: "/p/hooks.json", text: JSON.stringify(content), scope: "user" }).hooks;
      } catch (error) {
        expect(error.message).toContain("/p/hooks.json");
      }
      for (const hook of hooks) expect(hook.target).toBeString();
    }),
    seeded,
  );
});
