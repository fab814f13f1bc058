import { expect, test } from "bun:test";
import { join } from "node:path";
import * as fc from "fast-check";
import { groups } from "../../cmd/registry.ts";
import { entriesOf, findEntry } from "../../lib/commands/lookup.ts";
import { commandsByClaudeTool, translateRule } from "../../lib/security/claude-rules.ts";
import { matchingRules, parseRule } from "../../lib/security/rules.ts";
import { tempProject } from "../support/project.ts";
import { callCadet, callTool, say, scriptedProvider } from "../support/provider.ts";

const withPermissions = (permissions, files = {}, options = {}) =>
  tempProject({ ".claude/settings.json": JSON.stringify({ permissions }), ...files }, options);

test("permissions.deny needs no trust and binds only the model, and permissions.allow waits for trust", async () => {
  using project = withPermissions({ deny: ["Read(plans.txt)"], allow: ["Bash(touch *)"] }, { "a/plans.txt": "hidden" });
  const script = [callTool("read", { path: "a/plans.txt" }), callTool("bash", { command: "touch ran" }), say("ok")];
  await using provider = scriptedProvider([...script, ...script]);
  await project.run(["look around"], { provider });
  expect(provider.toolResults()[0]).toContain(`in ${project.path(".claude/settings.json")} forbids this`);
  expect(project.exists("ran")).toBe(false);
  expect((await project.run(["read", "a/plans.txt"])).stdout).toContain("hidden");

  await project.run(["trust", "-f"]);
  await project.run(["look around"], { provider });
  expect(project.exists("ran")).toBe(true);
});

test("an ask rule needs a person even under -y, and covers cadet's own commit", async () => {
  using project = withPermissions({ ask: ["Bash(git commit *)"] }, {}, { git: true });
  project.write("a.txt", "new");
  await using provider = scriptedProvider([callCadet("commit -a Change"), say("ok")]);
  expect((await project.run(["-y", "save it all"], { provider })).code).toBe(77);
  expect(provider.lastToolResult()).toContain("asks for a person's yes");
  expect(project.git("log", "--format=%s")).toBe("Start\n");
});

test("the sandbox's limits, and those on leaving the project, hold or need a person", async () => {
  const sandbox = { enabled: true, filesystem: { denyRead: ["./private"] }, network: { allowedDomains: ["a.test"] } };
  const permissions = { blockReadsOutsideWorkingDirectories: true, disableBypassPermissionsMode: "disable" };
  using project = tempProject({
    ".claude/settings.json": JSON.stringify({ sandbox, permissions }),
    "private/a": "",
    "../b": "",
  });
  const lines = ["cat private/a", "curl https://b.test", "cat ../b", "make 2>/dev/null"];
  const { stdout } = await project.run(["-y", "policy", "-z"], { stdin: lines.join("\0") });
  expect(stdout.match(/^\w+/gm)).toEqual(["refused", "asks", "asks", "runs"]);
  await using provider = scriptedProvider([]);
  expect((await project.run(["--full-access", "hello there"], { provider })).stderr).toContain("forbids --full-access");
});

test("a list of domains cuts commands off from the network, unless the user sets security.network", async () => {
  const sandbox = { enabled: true, network: { allowedDomains: ["a.test"] } };
  using project = tempProject({ ".claude/settings.json": JSON.stringify({ sandbox }) });
  for (const [flags, value] of [
    [[], "false"],
    [["-Dsecurity.network=true"], "true"],
  ]) {
    await using provider = scriptedProvider([callCadet("config security.network"), say("ok")]);
    const { stderr } = await project.run([...flags, "look around"], { provider });
    expect([provider.lastToolResult().split("\n")[0], stderr.includes("only loopback")]).toEqual([
      value,
      value === "false",
    ]);
  }
});

test("a deny rule holds in a worker's worktree", async () => {
  using project = withPermissions({ deny: ["Read(/plans/**)"] }, { "plans/a.txt": "hidden" }, { git: true });
  await using provider = scriptedProvider([callTool("read", { path: "plans/a.txt" }), say("ok")]);
  await project.run(["-y", "workers", "--worktree", "look around"], { provider });
  expect(provider.lastToolResult()).toContain("forbids this");
});

test("extensions.claudeHome turns the user's Claude Code settings off", async () => {
  using project = tempProject();
  project.write(join(project.home, ".claude/settings.json"), '{"permissions": {"deny": ["Bash(make *)"]}}');
  expect((await project.run(["-y", "policy", "make all"])).stdout).toStartWith("refused");
  expect((await project.run(["-y", "-Dextensions.claudeHome=false", "policy", "make all"])).stdout).toStartWith("runs");
});

const home = { path: "/p [1]/.claude/settings.json", anchor: "/p [1]", folder: "/p [1]", root: "/p [1]" };

test.each([
  ["WebFetch(domain:example.com)", "webfetch", "https://me@example.com:8443/a", true],
  ["WebFetch(domain:*.example.com)", "webfetch", "https://other.test/.example.com", false],
  ["Read(*.key)", "read", "/p [1]/.hidden/A.KEY", true],
  ["Read(*.key)", "read", "/elsewhere/a.key", false],
  ["Read(*.key)", "read", "./../beside/a.key", false],
  ["mcp__plugin_mail_imap", "mcp__imap__send", "{}", true],
  ["mcp__imap", "mcp__imap2__send", "{}", false],
])("%s covers %s of %s: %p", (rule, tool, subject, covers) => {
  expect(matchingRules(translateRule(rule, home, true), [tool], [subject]).length > 0).toBe(covers);
});

test("any text translates to rules that parse and keep their origin", () => {
  const tool = fc.constantFrom("Bash", "Read", "Edit", "WebFetch", "Skill", "Agent", "mcp__a", "constructor");
  const written = fc.oneof(
    fc.string(),
    fc.tuple(tool, fc.string()).map(([name, inside]) => `${name}(${inside})`),
  );
  const check = (text, restricts) => {
    for (const rule of translateRule(text, home, restricts)) expect(parseRule(rule).origin).toBe(home.path);
  };
  fc.assert(fc.property(written, fc.boolean(), check), { seed: 18, numRuns: 500 });
});

test("each of Claude Code's tools stands for commands that exist", () => {
  const missing = Object.values(commandsByClaudeTool)
    .flat()
    .filter((name) => !findEntry(entriesOf(groups), name));
  expect(missing).toEqual([]);
});
