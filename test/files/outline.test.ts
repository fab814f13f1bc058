import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { maxOutlineBytes, outlineOf } from "../../lib/workspace/outline/outline.ts";
import { tempProject } from "../support/project.ts";
import { callTool, say, scriptedProvider } from "../support/provider.ts";
import { placeOf } from "./place.ts";

const outlineIn = (project, cwd = ".") => outlineOf(placeOf(project, {}, cwd).workspace, () => true);
const scripts = JSON.stringify({ scripts: { dev: "vite", test: "vitest run", lint: "eslint ." } });

test.each([
  [{ "package.json": scripts, "pnpm-lock.yaml": "" }, "pnpm; test with `pnpm test` (vitest run); scripts: lint, dev"],
  [{ "package.json": `\ufeff${scripts}`, "bun.lock": "" }, "bun; test with `bun run test`"],
  [{ "package.json": '{"packageManager":"yarn@4.1.0","scripts":null}' }, "package.json: yarn"],
  [{ "package.json": "{ broken" }, "package.json: npm"],
  [{ "pyproject.toml": "[tool.pytest.ini_options]", "uv.lock": "" }, "uv; test with `uv run python -m pytest`"],
  [{ "requirements.txt": "django", "manage.py": "", ".venv/x": "" }, "`.venv/bin/python manage.py test`"],
  [{ "Cargo.toml": "", "go.mod": "" }, "Cargo.toml: test with `cargo test`\ngo.mod: test with `go test ./...`"],
  [{ "build.gradle.kts": "", gradlew: "" }, "`./gradlew test`"],
  [{ Makefile: "cc := gcc\r\nclean:\r\ntest: all\r\n\tx: y\r\n.PHONY: test\r\n" }, "Makefile: targets: test, clean"],
  [{ "src/a b.c": "", "src/__pycache__/x": "", ".hidden": "", z: "" }, './: src/ z .hidden\nsrc/: "a b.c"'],
])("the outline of %j", (files, wanted) => {
  using project = tempProject(files);
  expect(outlineIn(project)).toContain(wanted);
});

test("a subfolder has its own manifest and the project's lock file, or else the project's manifest", () => {
  const files = { "package.json": scripts, "yarn.lock": "", "web/package.json": scripts, "docs/a.md": "" };
  using project = tempProject(files, { git: true });
  expect(outlineIn(project, "web")).toStartWith("./: package.json\npackage.json: yarn; test");
  expect(outlineIn(project, "docs")).toStartWith("./: a.md\n../package.json: yarn; test");
});

async function firstRequest(project, ...args) {
  await using provider = scriptedProvider([say("Done.")], { outline: true });
  await project.run([...args, "look"], { provider });
  return provider.requests[0];
}

test("in a crowded project the first request stays within 8 KB, and still names the tests", async () => {
  const crowd = ["", "src/", "lib/", "test/"].flatMap((folder) =>
    Array.from({ length: 200 }, (_, index) => [`${folder}長い名前のファイル${index}`, ""]),
  );
  using project = tempProject({ ...Object.fromEntries(crowd), "package.json": scripts });
  expect(Buffer.byteLength(outlineIn(project))).toBeLessThanOrEqual(maxOutlineBytes);
  const request = await firstRequest(project, "--max-time", "10m");
  expect(request.messages.at(-1).content).toMatch(/^look\n\n<outline>\n.* more\n.*`npm test`.*whole task: 10m/s);
  expect(Buffer.byteLength(JSON.stringify(request))).toBeLessThan(8192);
});

test("the outline shows nothing that is closed to the model", async () => {
  using project = tempProject({ "../outside.json": scripts, Makefile: "hush:\n", "src/hush.c": "", "a.c": "" });
  symlinkSync("../outside.json", project.path("package.json"));
  const request = await firstRequest(project, "--deny", "read(Makefile)", "--deny", "read(src/**)");
  expect(request.messages.at(-1).content).toContain("a.c");
  expect(request.messages.at(-1).content).not.toMatch(/hush|vitest/);
});

test("it is sent once, so new files change neither a session's prefix nor the system prompt", async () => {
  using project = tempProject({ "a.c": "" });
  await using provider = scriptedProvider([callTool("write", { path: "b.c", content: "" }), say("Done.")], {
    outline: true,
  });
  await project.run(["-y", "first"], { provider });
  const before = provider.requests[1].messages;
  const continued = await firstRequest(project, "--continue", "-y");
  expect(continued.messages.slice(0, before.length)).toEqual(before);
  expect(continued.messages.at(-1).content).toBe("look");
  const fresh = await firstRequest(project);
  expect([fresh.messages[0], fresh.messages[1].content]).toEqual([before[0], expect.stringContaining("a.c b.c")]);
});
