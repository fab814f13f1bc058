import { expect, test } from "bun:test";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { sourceRoot, tempProject } from "../support/project.ts";
import { call, callTool, callTools, say, scriptedProvider } from "../support/provider.ts";

test("a piped task searches, reads, edits and tests, and stdout holds only the answer", async () => {
  using project = tempProject({}, { git: true });
  cpSync(join(sourceRoot, "fixtures/failing-test"), project.root, { recursive: true });
  await using provider = scriptedProvider([
    callTools(call("bash", { command: "sh test.sh", description: "see it fail" }), call("grep", { pattern: "total" })),
    callTool("read", { path: "cart.sh" }),
    {
      ...callTool("edit", { path: "cart.sh", old_string: "sum - price", new_string: "sum + price" }),
      text: "Wrong sign.",
    },
    callTool("bash", { command: "sh test.sh" }),
    say("Fixed the sign in `total`."),
  ]);

  const { code, stdout, stderr } = await project.run(["-y"], { provider, stdin: "fix the failing test\n" });

  expect(stdout).toBe("Fixed the sign in `total`.\n");
  expect(code).toBe(0);
  expect(project.read("cart.sh")).toContain("sum + price");
  const [failing, found, read, , passing] = provider.toolResults();
  expect(failing).toBe("FAIL: expected 12, got -12\nExit code 1.");
  expect(found).toContain("cart.sh");
  expect(read).toContain("sum - price");
  expect(passing).toBe("ok");
  expect(provider.requests[0].messages.at(-1).content).toBe("fix the failing test");
  expect(stderr).toContain("▸ bash sh test.sh\n  see it fail\n");
  expect(stderr).toContain("Wrong sign.");
  expect(stderr).toContain("✓ [5] ok  (1 line)");
  if (process.env.SHOW)
    console.log(stderr, JSON.stringify(provider.requests[0]).length, JSON.stringify(provider.requests[0]));
});
