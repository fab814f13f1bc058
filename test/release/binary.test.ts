import { afterAll, expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { version } from "../../package.json";
import { tempProject } from "../support/project.ts";
import { callTool, say, scriptedProvider } from "../support/provider.ts";
import { binaryUnderTest, expectToRunTask, run } from "./support.ts";

const binary = await binaryUnderTest();
afterAll(binary.remove);

test("the binary reports the package's version", async () => {
  expect(await run([binary.path, "--version"])).toEqual({ code: 0, stdout: `cadet ${version}\n`, stderr: "" });
});

test("a task leaves no temporary file, and unpacks only ripgrep, named by its content", async () => {
  using project = tempProject({}, { git: true });
  await expectToRunTask([binary.path], project);
  expect(readdirSync(project.tmp)).toEqual([]);
  expect(readdirSync(join(project.cadetHome, "bin"))).toEqual([expect.stringMatching(/^rg-[a-z0-9]{8}/)]);
});

test("the working folder's .env and bunfig.toml are not loaded", async () => {
  using project = tempProject({
    ".env": "FROM_DOTENV=loaded\n",
    ".env.local": "FROM_DOTENV=loaded\n",
    "bunfig.toml": 'preload = ["./preload.js"]\n',
    "preload.js": 'require("node:fs").writeFileSync("preloaded.txt", "");\n',
  });
  await using provider = scriptedProvider([callTool("bash", { command: 'echo "[$FROM_DOTENV]"' }), say("Done.")]);
  const { code } = await run([binary.path, ...provider.flags, "-y", "look"], { cwd: project.root, env: project.env });
  expect(code).toBe(0);
  expect(provider.lastToolResult()).toContain("[]");
  expect(project.exists("preloaded.txt")).toBe(false);
});
