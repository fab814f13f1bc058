import { expect } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { executable, host } from "../../release/targets.ts";
import { finished, sourceRoot } from "../support/project.ts";
import { callTool, say, scriptedProvider } from "../support/provider.ts";

export const run = (argv, options = {}) => finished(Bun.spawn(argv, { stdout: "pipe", stderr: "pipe", ...options }));

/** The binary under test. A test file that is run by itself gets a quick build. */
export async function binaryUnderTest() {
  if (process.env.CADET_TEST_BINARY) return { path: resolve(process.env.CADET_TEST_BINARY), remove() {} };
  const folder = mkdtempSync(join(tmpdir(), "cadet-build-"));
  const path = join(folder, executable("cadet", host));
  const built = await run([process.execPath, join(sourceRoot, "build.ts"), "--quick", "--outfile", path]);
  if (built.code !== 0) throw new Error(built.stderr);
  return { path, remove: () => rmSync(folder, { recursive: true }) };
}

/** Runs a task that needs ripgrep, a shell and a write, in a project that `needle.txt` is added to. */
export async function expectToRunTask(command, project, options = {}) {
  project.write("needle.txt", "a needle\n");
  await using provider = scriptedProvider([
    callTool("grep", { pattern: "needle" }),
    callTool("bash", { command: "echo $((6 * 7)) > answer.txt" }),
    say("All done."),
  ]);
  const outcome = await run([...command, ...provider.flags, "-y", "find it"], {
    cwd: project.root,
    env: project.env,
    ...options,
  });
  expect(outcome).toMatchObject({ code: 0, stdout: "All done.\n" });
  expect(provider.toolResults()[0]).toContain("needle.txt");
  expect(project.read("answer.txt")).toBe("42\n");
}
