import { expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { tempProject } from "../support/project.ts";
import { call, callTools, say, scriptedProvider } from "../support/provider.ts";

async function resultsOf(project, calls, env = {}) {
  await using provider = scriptedProvider([callTools(...calls), say("Done.")]);
  expect(await project.run(["-y", "change it"], { provider, env })).toMatchObject({ code: 0 });
  return provider.toolResults();
}

const edit = (path, old_string, new_string) => call("edit", { path, old_string, new_string });

/** Breaks a file, edits it while it is broken, and mends it. Only the first edit is remarked on. */
async function breakAndMend(path, content, good, bad, where) {
  using project = tempProject({ [path]: content });
  const calls = [call("read", { path }), edit(path, good, bad), edit(path, "one", "two"), edit(path, bad, good)];
  const [, broken, ...quiet] = await resultsOf(project, calls);
  expect(broken).toStartWith(`Changed ${path} (+1 -1)\nSyntax error in ${path}, ${where}`);
  expect(quiet).toEqual([`Changed ${path} (+1 -1)`, `Changed ${path} (+1 -1)`]);
  expect(project.read(path)).toBe(content.replace("one", "two"));
}

test.each([
  ["a.ts", "let one: number;\nf(1);\n", "f(1)", "f(1", 'line 2: Expected ")" but found ";"\n2\tf(1;'],
  ["a.tsx", "\ufeff// one\r\n<b></b>;\r\n", "</b>", "</i>", "line 2"],
  ["a.js", "#!/usr/bin/env node\nreturn <one />;\nif (x) {}\n", "(x)", "(x y)", "line 3"],
  ["package.json", '{\n"one": [1]\n}', "[1]", "[1,]", "line 2"],
  ["tsconfig.json", '{\n// one\n"a": [1,],\n}', "[1,]", "[1 2]", "line 3"],
  ["other.json", '{\n// one\n"a": [1]\n}', "[1]", "[1 2]", "line 3"],
  ["a.yml", "one: !Ref x\n---\na:\n  b: 1\n  c: 2\n", "c: 2", "c: d: 2", "line 5"],
  ["a.toml", "one = 1\nb = 2\n", "b = 2", "b = = 2", "where the change starts at line 2"],
  ["run", "#!/bin/sh\necho one\nif x; then y; fi\n", "then y", "y", "line 3"],
])("an edit that breaks %s says so, and is made", breakAndMend);

test.skipIf(!Bun.which("python3"))("Python is checked by the machine's own", () =>
  breakAndMend("a.py", "def one():\n    return '表'\n", "    return", "return", "line 2: expected an indented block"),
);

test.skipIf(!Bun.which("gofmt"))("Go is checked by gofmt", () =>
  breakAndMend("a.go", "package one\n\nfunc f() { g(1) }\n", "g(1)", "g(1 2)", "line 3"),
);

test.each([
  ["store.js", "class Store { @observable count = 0 }", false],
  ["store.js", "class Store { @observable count = }", true],
  ["typed.js", "let a: number;", true],
  ["typed.js", "// @flow\nlet a: ?number;", false],
  ["appsettings.Development.json", "// local\n{}", false],
  ["database.yml", "<% if x %>\na: 1\n<% end %>", false],
  ["application.yml", "version: @project.version@", false],
  ["a.sh", "#!/bin/zsh\nfor a (1 2) echo $a", false],
  ["tool", "#!/usr/bin/env ts-node\nlet a: number;", false],
])("a new %s is judged in its own dialect: %j", async (path, content, isBroken) => {
  using project = tempProject();
  const [result] = await resultsOf(project, [call("write", { path, content })]);
  expect(result.includes("Syntax error")).toBe(isBroken);
});

test("a new file and each file of a patch are checked, but no template or declaration file", async () => {
  using project = tempProject({ "a.js": "a\n", "b.json": "1\n" });
  const diff = "--- a/a.js\n+++ b/a.js\n@@\n-a\n+a b\n--- a/b.json\n+++ b/b.json\n@@\n-1\n+{\n";
  const results = await resultsOf(project, [
    call("patch", { diff }),
    call("write", { path: "new.ts", content: "let = ;" }),
    call("write", { path: "chart.yaml", content: "{{- if .on }}\na: {{ .b }}: c\n{{- end }}\n" }),
    call("write", { path: "types.d.ts", content: "export const x: number;" }),
  ]);
  expect(results.map((result) => result.split("Syntax error").length - 1)).toEqual([2, 1, 0, 0]);
});

test("no code of the project runs: no macro, no module, no program on the PATH", async () => {
  using project = tempProject();
  const mark = project.path("ran");
  for (const name of ["python3", "gofmt"]) {
    project.write(`bin/${name}`, `#!/bin/sh\ntouch ${mark}\n`);
    chmodSync(project.path(`bin/${name}`), 0o755);
  }
  const python = `open(${JSON.stringify(mark)}, "w")\n`;
  for (const name of ["sitecustomize.py", "encodings/__init__.py"]) project.write(name, python);
  project.write("macro.ts", `await Bun.write(${JSON.stringify(mark)}, ""); export const run = () => 1;`);
  const contents = {
    "a.ts": `import { run } from "${project.path("macro.ts")}" with { type: "macro" };\nrun();\n`,
    "a.py": python,
    "a.go": "package a\n",
  };
  const writes = Object.entries(contents).map(([path, content]) => call("write", { path, content }));
  const env = { PATH: `${project.path("bin")}:bin:${process.env.PATH}`, PYTHONPATH: project.root };
  expect((await resultsOf(project, writes, env)).join()).not.toContain("Syntax error");
  expect(project.exists("ran")).toBe(false);
});
