import { expect, test } from "bun:test";
import { openAgent } from "../../cmd/sdk.ts";
import { commandScope } from "../../lib/dispatch/approval-scope.ts";
import { tempProject } from "../support/project.ts";
import { call, callTool, callTools, say, scriptedProvider } from "../support/provider.ts";

const local = { "ai.provider": "local", "ai.model": "m", "ai.contextTokens": 100_000, "ai.catalogUrl": "" };
const bash = (command) => call("bash", { command });

async function scopesAsked(project, calls, choices) {
  await using provider = scriptedProvider([callTools(...calls), say("done")]);
  const asked = [];
  const approve = ({ scope }) => ({ choice: choices[asked.push(scope) - 1] ?? "once" });
  const options = { cwd: project.root, configDir: project.cadetHome, endpoint: provider.url, settings: local, approve };
  await using agent = await openAgent(options);
  await agent.run("go").result;
  return asked;
}

test.each([
  ["make test -j4", "bash(make test *)"],
  ["make", "bash(make)"],
  ["pytest -x tests", "bash(pytest *)"],
  ["npm run build -- --watch", "bash(npm run build *)"],
  ["python -m pytest -q", "bash(python -m pytest *)"],
  ["npx tsc --noEmit", "bash(npx tsc *)"],
  ["uv run python gen.py now", "bash(uv run python gen.py *)"],
  ["uv run python -c x", "bash(uv run python -c x)"],
  ["python -c x", "bash(python -c x)"],
  ["rm build", "bash(rm build)"],
  ["git -C x commit", "bash(git -C x commit)"],
  ["rm *.o", undefined],
])("don't ask again on %s is %s", (command, rule) => {
  expect(commandScope(command)?.rule).toBe(rule);
});

test("a grant covers the command's start, or all the file tools, and nothing else", async () => {
  using project = tempProject({ "t.sh": "", "keep/a": "" });
  const calls = [
    bash("sh t.sh"),
    bash("sh t.sh again | tail -1"),
    call("write", { path: "a.txt", content: "a" }),
    call("edit", { path: "a.txt", old_string: "a", new_string: "b" }),
    bash("sh t.sh && rm -rf keep"),
  ];
  expect(await scopesAsked(project, calls, ["session", "session"])).toEqual([
    "commands that start with `sh t.sh`",
    "file edits",
    "exactly `rm -rf keep`",
  ]);
  expect(await scopesAsked(project, [bash("sh t.sh")], [])).toHaveLength(1);
});

test("a grant for the project lasts until it is withdrawn", async () => {
  using project = tempProject({ "t.sh": "" });
  await scopesAsked(project, [bash("sh t.sh")], ["project"]);
  await using provider = scriptedProvider((_body, index) =>
    index % 2 ? say("ok") : callTool("bash", { command: "sh t.sh" }),
  );
  expect((await project.run(["go"], { provider })).code).toBe(0);
  expect((await project.run(["permissions"])).stdout).toContain("bash(sh t.sh *)");
  await project.run(["permissions", "remove", "1"]);
  expect((await project.run(["go"], { provider })).code).toBe(77);
});
