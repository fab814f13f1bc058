import { expect, test } from "bun:test";
import { join, resolve } from "node:path";
import { finished, sourceRoot, tempProject } from "../support/project.ts";

const runner = join(sourceRoot, "node_modules/@modelcontextprotocol/conformance/dist/index.js");
const client = `'${process.execPath}' '${join(import.meta.dir, "conformance-client.ts")}'`;

// The scenarios that exercise cadet's own code. docs/mcp.md shows how to run the others, which vary only what
// the official client handles, or which judge timing.
test.each([
  "initialize",
  "tools_call",
  "elicitation-sep1034-client-defaults",
  "auth/metadata-default",
  "auth/basic-cimd",
  "auth/scope-step-up",
  "auth/pre-registration",
  "auth/resource-mismatch",
])("the MCP conformance scenario %s passes", async (scenario) => {
  using project = tempProject();
  const argv = [process.execPath, runner, "client", "--timeout", "55000", "--command", client, "--scenario", scenario];
  const binary = process.env.CADET_TEST_BINARY && resolve(process.env.CADET_TEST_BINARY);
  const env = { ...project.env, CADET_TEST_BINARY: binary };
  const { code, stdout, stderr } = await finished(Bun.spawn(argv, { cwd: project.root, env, stderr: "pipe" }));
  expect(stdout + stderr).toContain(" 0 failed, 0 warnings");
  expect(code).toBe(0);
});
