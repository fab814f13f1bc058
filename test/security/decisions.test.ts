import { afterAll, describe, expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { decide } from "../../lib/security/decide.ts";
import { resolveSettings } from "../../lib/settings/load.ts";
import { openWorkspace, resolvePath } from "../../lib/workspace/workspace.ts";
import { tempProject } from "../support/project.ts";

// These are decisions only. Nothing is run.
const project = tempProject({
  "src/a.ts": "",
  "private/plan.md": "",
  "api/.env": "",
  "my.app/a.ts": "",
  "../other/a.md": "",
});
symlinkSync("../other", project.path("out"));
symlinkSync("../other/missing", project.path("dangling"));
symlinkSync(".git/hooks", project.path("hooks"));
symlinkSync("src/a.ts", project.path(".env.linked"));
const workspace = openWorkspace(project.root, project.cadetHome);
afterAll(() => project[Symbol.dispose]());

/** An action is written as `read path`, `write path`, `fetch url` or a shell line. */
async function decisionOn(action, chosen = {}, policy = {}) {
  const [, kind, subject] = /^(read|write|fetch) (.*)/.exec(action) ?? [];
  const settings = { ...resolveSettings([]).settings };
  for (const [name, value] of Object.entries(chosen)) settings[`security.${name}`] = value;
  const access = kind
    ? { kind, url: subject, path: resolvePath(workspace, subject) }
    : { kind: "shell", command: action };
  return decide(access, { caller: "model", tools: [kind ?? "bash"], settings, workspace, ...policy });
}

/** `approval` is what `-y` gives, and `person` is what it does not. Any other text is part of a refusal. */
function verdicts(chosen, table, policy = {}) {
  test.each(Object.entries(table))("%s: %s", async (action, expected) => {
    const { refusal, question } = await decisionOn(action, chosen, policy);
    expect(refusal ? `refused: ${refusal}` : (question?.needs ?? "free")).toMatch(
      ["free", "approval", "person"].includes(expected) ? new RegExp(`^${expected}$`) : expected,
    );
  });
}

describe("by default", () =>
  verdicts(
    {},
    {
      "read src/a.ts": "free",
      "read .git/HEAD": "free",
      "read api/.env": "credential file",
      "read out/a.md": `${project.path("../other/a.md")} is outside the project`,
      "read ../home/.cadet/config.json": "cadet's own setup",
      "read ../home/.cadet/skills/x/SKILL.md": "free",
      "write src/new.ts": "approval",
      "write .gitignore": "approval",
      "write .github/workflows/ci.yml": "approval",
      "write .cadet/skills/x/SKILL.md": "approval",
      "write out/new/deep.md": "outside the project",
      "write dangling": "outside the project",
      "write .env": "credential file",
      "write .git/config": "inside .git",
      "write .GIT/config": "inside .git",
      "write vendor/x/.git/config": "inside .git",
      "write hooks/pre-commit": "inside .git",
      "write .cadet/config.json": "cadet's own setup",
      "write .mcp.json": "cadet's own setup",
      "write ../home/.cadet/trust.json": "cadet's own setup",
      "fetch https://example.com": "approval",
      "git status && grep -rn todo . | head": "free",
      "grep -r todo src | cut -d: -f1": "free",
      "grep -r KEY . | rev": "approval",
      "grep -rho 'KEY=...' api": "approval",
      "cat out/a.md": "approval",
      "< out/a.md": "approval",
      "cat .env.linked": "credential file",
      "ls; npm test": "approval",
      "echo 'unclosed": "approval",
      "git commit -m x": "approval",
      "git push": "person",
      "git push -f": "person",
      "ssh host": "security.allowRemoteExecution",
      "ls; sudo ls": "dangerous",
    },
  ));

describe("with allow rules", () =>
  verdicts(
    {
      autoApprove: [
        "read-only",
        "bash(npm test*)",
        "bash(make:*)",
        "bash(rm -rf build)",
        "bash(git *)",
        "bash(docker build*)",
        "edit(src/*)",
        "fetch(https://example.com/*)",
      ],
    },
    {
      "npm test -- --watch": "free",
      "cd src && CI=1 timeout 60 npm test 2>&1 | tail -5": "free",
      make: "free",
      makeover: "approval",
      "rm -rf build": "free",
      "rm -rf build src": "approval",
      "npm test; touch x": "approval",
      "npm test $(touch x)": "approval",
      "npm test > log": "approval",
      "npm test > src/log": "free",
      "npm test > $LOG": "approval",
      "NODE_OPTIONS=--require=./x npm test": "approval",
      "./npm test": "approval",
      "git commit -m x": "free",
      "git push": "person",
      "docker build .": "free",
      "docker run x": "person",
      "write src/deep/new.ts": "free",
      "write src/../new.ts": "approval",
      "write src/.env": "credential file",
      "fetch https://example.com/a": "free",
      "fetch https://example.com.evil.test/": "approval",
    },
  ));

describe("with a rule for everything", () =>
  verdicts(
    { autoApprove: ["*"] },
    { "$TOOL x": "free", "write a": "free", "npm publish": "person", "sudo ls": "dangerous" },
  ));

describe("with a rule that names a push", () =>
  verdicts(
    { autoApprove: ["bash(git push*)"] },
    { "git -C src push origin": "free", "git push --force": "person", "git push origin +main": "person" },
  ));

describe("with deny rules, which outrank allow rules", () =>
  verdicts(
    {
      autoApprove: ["*", "read-only"],
      deny: ["bash(rm *)", "bash(git commit*)", "read(private/*)", "write(*.lock)", "fetch(http:*)"],
    },
    {
      "ls && env rm x": "security.deny",
      "ls | xargs /opt/bin/rm": "security.deny",
      "bash -c 'echo $(rm x)'": "security.deny",
      "git -c core.editor=x commit": "security.deny",
      "echo rm x": "free",
      "read private/plan.md": "security.deny",
      "write private/plan.md": "security.deny",
      "cd private && cat *": "security.deny",
      "python3 tool.py private/plan.md": "security.deny",
      "grep -r x .": "security.deny",
      "grep -r x src": "free",
      "read bun.lock": "free",
      "write bun.lock": "security.deny",
      "echo > bun.lock": "security.deny",
      "fetch http://example.com": "security.deny",
    },
  ));

describe("without the read-only rule", () =>
  verdicts({ autoApprove: [] }, { "read src/a.ts": "approval", ls: "approval" }));

describe("with allowOutsideProject", () =>
  verdicts(
    { allowOutsideProject: true },
    {
      "read /etc/hosts": "free",
      "cat /etc/hosts": "free",
      "read ~/.ssh/config": "credential file",
      "write ../other/new.md": "approval",
      "write /opt/cadet-elsewhere/new.md": "outside the project",
    },
  ));

describe("with addDirs", () =>
  verdicts(
    { addDirs: ["../other"] },
    {
      "read out/a.md": "free",
      "cat ../other/a.md": "free",
      "write dangling": "approval",
      "read ../home": "outside the project",
    },
  ));

describe("with allowRemoteExecution", () => verdicts({ allowRemoteExecution: true }, { "ssh host": "person" }));

describe("in sandbox mode", () => {
  verdicts(
    { sandboxMode: true },
    {
      "ls | grep a": "free",
      "npm test > log.txt": "approval",
      "ls | wc -l": "does not allow wc",
      "find . -exec rm {} +": "does not allow rm",
      $TOOL: "does not allow",
      "read src/a.ts": "free",
      "read my.app": "free",
      "write run.sh": "only source and text files",
    },
  );
  describe("with a list of its own", () =>
    verdicts({ sandboxMode: true, allowedCommands: ["wc"] }, { "wc src/a.ts": "free", ls: "does not allow ls" }));
});

describe("with a list but no sandbox mode", () => verdicts({ allowedCommands: ["wc"] }, { ls: "free" }));

describe("when nothing may change, whatever is allowed", () =>
  verdicts(
    { autoApprove: ["*"] },
    { "git log | head": "free", "write a": "Frozen.", "ls > a": "Frozen.", "sort -o a a": "Frozen.", $TOOL: "Frozen." },
    { readOnlyReason: "Frozen." },
  ));

describe("a person", () =>
  verdicts(
    {},
    {
      "read api/.env": "free",
      "write .git/x": "free",
      "git push": "approval",
      "git push -f": "person",
      "sudo ls": "dangerous",
    },
    { caller: "person" },
  ));

test.each([
  "npm test",
  "ls > a",
  "touch a && make",
  "git push -u origin main",
  "python -m twine upload x",
  "git clean -f -d -x",
  "echo > .git/x",
])("the rule that is suggested for `%s` allows it", async (line) => {
  const rules = ["read-only"];
  const [, rule] = /--allow '(.*)'/.exec((await decisionOn(line)).question.remedy);
  expect((await decisionOn(line, { autoApprove: [...rules, rule] })).question).toBeUndefined();
});
