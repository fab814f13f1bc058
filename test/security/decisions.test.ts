import { afterAll, describe, expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { kernelConfinesReaders } from "../../lib/process/intercept/support.ts";
import { kernelScopesSignals } from "../../lib/process/landlock.ts";
import { decide } from "../../lib/security/decide.ts";
import { resolveSettings } from "../../lib/settings/load.ts";
import { openWorkspace, resolvePath } from "../../lib/workspace/workspace.ts";
import { outsideTemporaryFolders, tempProject } from "../support/project.ts";

// These are decisions only. Nothing is run.
const secret = "TOKEN=c4nary-7Fq2Lx9Zp0Wm3Rt8";
const project = tempProject(
  {
    "src/a.ts": "",
    "private/plan.md": "",
    "api/.env": secret,
    "my.app/a.ts": "",
    "../other/a.md": "",
    "../keys": secret,
  },
  { git: true, under: outsideTemporaryFolders() },
);
symlinkSync("../other", project.path("out"));
symlinkSync("../other/missing", project.path("dangling"));
symlinkSync(".git/hooks", project.path("hooks"));
symlinkSync("../keys", project.path(".env.linked"));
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
    const { refusal, question, needsReaderSandbox } = await decisionOn(action, chosen, policy);
    const unasked = needsReaderSandbox ? "sandboxed" : "free";
    expect(refusal ? `refused: ${refusal}` : (question?.needs ?? unasked)).toMatch(
      ["free", "sandboxed", "approval", "person"].includes(expected) ? new RegExp(`^${expected}$`) : expected,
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
      "read out/a.md": "approval",
      "read /usr/include": "free",
      "cat /etc/os-release /proc/cpuinfo /opt/env/lib/site-packages/a.py": "free",
      "read /tmp/someone-elses": "approval",
      "write /tmp/scratch.py": "approval",
      "read ~/.aws/config": "--allow 'read(~/.aws/config)'",
      "read ~/.ssh/known_hosts": "approval",
      "read ../home/.cadet/config.json": "cadet's own setup",
      "read ../home/.cadet/skills/x/SKILL.md": "free",
      "write src/new.ts": "approval",
      "write .gitignore": "approval",
      "write .github/workflows/ci.yml": "approval",
      "write .cadet/skills/x/SKILL.md": "approval",
      "write out/new/deep.md": "person",
      "write dangling": "person",
      "write .env": "approval",
      "write api/.env": "credential file",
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
      "git log -p | rev": "approval",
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

const lookingLines = [
  "grep -R a .",
  "ls | xargs cat",
  "python3 --version",
  "grep -r KEY . | rev",
  "grep -rho 'KEY=...' api",
];
const each = (lines, verdict) => Object.fromEntries(lines.map((line) => [line, verdict]));

describe("a line that only looks, but does not prove it", () => {
  const sandboxed = kernelConfinesReaders() ? "sandboxed" : "approval";
  describe("by default", () =>
    verdicts(
      {},
      { ...each(lookingLines, sandboxed), "grep -R a ../other": "approval", "ls | xargs cat; make": "approval" },
    ));
  describe("without confinement", () => verdicts({ isolation: false }, each(lookingLines, "approval")));
  describe("without the read-only rule", () => verdicts({ autoApprove: [] }, each(lookingLines, "approval")));
  describe("with a rule on reads", () => verdicts({ deny: ["read(private/*)"] }, { "ls | xargs cat": "approval" }));
  describe("when nothing may change", () =>
    verdicts(
      {},
      { "git diff $(git merge-base HEAD main)": kernelConfinesReaders() ? "sandboxed" : "Frozen." },
      { readOnlyReason: "Frozen.", approvesAll: true },
    ));
});

describe("pkill", () => {
  describe("confined", () => verdicts({}, { "pkill node": kernelScopesSignals() ? "approval" : "person" }));
  describe("unconfined", () => verdicts({ isolation: false }, { "pkill node": "person" }));
});

describe("under -y the file tools write where the shell could", () => {
  describe("confined", () =>
    verdicts({}, { "write /tmp/a": "approval", "write ../other/a.md": "--add-dir" }, { approvesAll: true }));
  describe("unconfined", () =>
    verdicts(
      { isolation: false },
      { "write ../other/a.md": "approval", "write /etc/hosts": "--full-access" },
      { approvesAll: true },
    ));
});

describe("with full access", () =>
  verdicts(
    { isolation: false, deny: ["bash(rm *)", "read(private/*)"] },
    {
      ...each(
        ["sudo make install", "echo x >> ~/.bashrc", "ssh host", "git push", "docker run x", "cat api/.env"],
        "free",
      ),
      ...each(["read api/.env", "read ~/.aws/credentials", "read ../other/a.md", "pkill node"], "free"),
      ...each(["write /etc/hosts", "write .git/config", "write .cadet/config.json"], "approval"),
      ...each(["git push -f", "sudo -u me git push -f", "reboot; su me -c 'git push -f'"], "person"),
      ...each(["sudo A=1 rm x", "reboot; rm x", "read private/plan.md"], "security.deny"),
    },
    { fullAccess: true, approvesAll: true },
  ));

describe("a credential file is opened by a rule that names it", () => {
  verdicts(
    { autoApprove: ["read-only", "read(api/.env)", "read(~/.aws/*)"] },
    { ...each(["read api/.env", "cat api/.env", "cat ~/.aws/config"], "free"), "write api/.env": "edit(api/.env)" },
  );
  describe("and not by a wide one", () =>
    verdicts(
      { autoApprove: ["*", "read(api/*)", "read(~/*)"] },
      each(["read api/.env", "cat ~/.aws/config"], "credential file"),
    ));
});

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
      "write api/.env": "credential file",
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

describe("with a deny rule that spells an accent another way than the file does", () =>
  verdicts({ deny: ["read(caf\u00e9/*)"] }, { "read cafe\u0301/menu": "security.deny" }));

describe("without the read-only rule", () =>
  verdicts({ autoApprove: [] }, { "read src/a.ts": "approval", ls: "approval" }));

describe("with allowOutsideProject", () =>
  verdicts(
    { allowOutsideProject: true },
    {
      "read /etc/hosts": "free",
      "cat /etc/hosts": "free",
      "read ~/.ssh/work": "credential file",
      "write /opt/cadet-elsewhere/new.md": "person",
    },
  ));

describe("with addDirs", () =>
  verdicts(
    { addDirs: ["../other"] },
    {
      "read out/a.md": "free",
      "cat ../other/a.md": "free",
      "write dangling": "approval",
      "read ../home": "approval",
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
