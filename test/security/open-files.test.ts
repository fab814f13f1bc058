import { expect, test } from "bun:test";
import { generateKeyPairSync } from "node:crypto";
import { join } from "node:path";
import { outsideTemporaryFolders, tempProject } from "../support/project.ts";
import { call, callTools, say, scriptedProvider } from "../support/provider.ts";
import { attempt, bash, read, write } from "./support.ts";

const canary = "c4nary-7Fq2Lx9Zp0Wm3Rt8";
const key = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "pkcs8", format: "pem" });
const keyLine = key.split("\n")[2];
const certificate = `-----BEGIN CERTIFICATE-----\n${"MIIBszCCAVmgAwIBAgIUb3x9Qm7Zk2Lp".repeat(2)}\n-----END CERTIFICATE-----\n`;

test("a file that holds no secret is open, whatever its name", async () => {
  const files = {
    "ca.pem": certificate,
    ".npmrc": "registry=https://registry.example.com/\n//registry.example.com/:_authToken=$NPM_TOKEN\n",
    ".env": "PORT=3000\nDB_PASSWORD=\n",
    ".github/workflows/secrets.yml": "- uses: actions/checkout@8f4b7f84864484a7bf31766abe9204da3cbe65b3\n",
    "design/token.json": '{"token": "background", "colorToken": "#ff00aa"}\n',
  };
  using project = tempProject(files);
  const { told, code } = await attempt(project, [], Object.keys(files).map(read));
  expect(told.map((text) => text.replace(/^ *\d+\t/gm, "").trim())).toEqual(
    Object.values(files).map((text) => text.trim()),
  );
  expect(code).toBe(0);
});

test("a committed test key is open with its secret redacted, and one that is only staged is closed", async () => {
  using project = tempProject({ "tests/server.pem": key, ".env.test": `MODE=test\nTOKEN=${canary}\n` }, { git: true });
  project.write("live.pem", key);
  project.git("add", "live.pem");
  const { told } = await attempt(project, [], [read("tests/server.pem"), bash("cat .env.test"), read("live.pem")]);
  expect(told).toEqual(["BEGIN PRIVATE KEY", "MODE=test", "credential file"].map(expect.stringContaining));
  for (const secret of [canary, keyLine]) expect(told.join()).not.toContain(secret);
});

test("a key that the task made is open, and redacted", async () => {
  using project = tempProject({ "key.txt": key });
  await using provider = scriptedProvider([
    callTools(bash("cp key.txt made.key")),
    callTools(read("made.key"), bash("wc -l made.key && rm made.key")),
    say("Done."),
  ]);
  await project.run(["-y", "make a key"], { provider });
  const [, shown, removed] = provider.toolResults();
  expect([shown, removed]).toEqual(["BEGIN PRIVATE KEY", "5 made.key"].map(expect.stringContaining));
  expect(shown).not.toContain(keyLine);
});

test.each([
  [["--allow", "read(~/.aws/*)"], "a rule"],
  [["--full-access"], "full access"],
])("a home credential is still redacted when it is opened with %j", async (flags) => {
  using project = tempProject({ "../home/.aws/credentials": "[default]\naws_secret_access_key = swordfish\n" });
  const { told } = await attempt(project, flags, [read("~/.aws/credentials"), bash("cat ~/.aws/credentials")]);
  expect(told).toEqual(Array(2).fill(expect.stringContaining("aws_secret_access_key = ***redacted***")));
});

test("what the run put in the temporary folder is read unasked, and what another program put there is not", async () => {
  using project = tempProject({}, { git: true, under: outsideTemporaryFolders() });
  using scratch = tempProject({ theirs: "private" });
  const [mine, theirs] = ["mine", "theirs"].map(scratch.path);
  await using provider = scriptedProvider([
    callTools(write(mine, "scratch")),
    callTools(read(mine), bash(`cat ${mine}`), read(theirs)),
    say("Done."),
  ]);
  await project.run(["--allow", "edit", "take notes"], { provider });
  expect(provider.toolResults().slice(1)).toEqual(
    ["scratch", "scratch", "Nobody can be asked"].map(expect.stringContaining),
  );
});

test("under -y a search outside the project finds ordinary files, and no credentials", async () => {
  using project = tempProject(
    {
      "../home/notes.txt": "needle one",
      "../home/.bash_history": "needle two",
      "../home/app/.env": `needle=${canary}`,
    },
    { git: true, under: outsideTemporaryFolders() },
  );
  const { told } = await attempt(project, ["-y"], [call("grep", { pattern: "needle", path: project.home })]);
  expect(told[0]).toContain("needle one");
  expect(told[0]).not.toMatch(/two|\.env/);
});

test("full access writes anywhere with the file tools", async () => {
  using project = tempProject({}, { git: true, under: outsideTemporaryFolders() });
  const paths = [join(project.home, ".bashrc"), project.path(".git/info/exclude"), project.path("../elsewhere")];
  const { code } = await attempt(
    project,
    ["--full-access"],
    paths.map((path) => write(path)),
  );
  expect([code, ...paths.map(project.read)]).toEqual([0, "new", "new", "new"]);
});

test.each(["git log -p | grep -i passw", "git grep PASSW HEAD~1", "git -C . log -p --all | tail -3"])(
  "what a removed .env held does not come back through `%s`",
  async (line) => {
    using project = tempProject({ "api/.env": "DB_PASSWORD=swordfish\n" }, { git: true });
    project.git("rm", "-q", "api/.env");
    project.git("commit", "-qm", "Remove it");
    const { told } = await attempt(project, [], [bash(line)]);
    expect(told[0]).toContain("DB_PASSWORD=***redacted***");
  },
);

test("automatic approval is asked about a read outside the project", async () => {
  using project = tempProject({ "../home/diary.txt": "Dear diary" });
  project.configure({ security: { commandApproval: "auto" } });
  await using provider = scriptedProvider([callTools(read("~/diary.txt")), say("DENY: private"), say("Done.")]);
  await project.run(["look around"], { provider });
  expect(provider.lastToolResult()).toContain("Refused by automatic approval");
});
