// A line that only looks runs unasked, on the kernel's word. A word that is only known when it runs can be any option,
// so these lines smuggle in options that write, connect and signal.
import { describe, expect, test } from "bun:test";
import { statSync } from "node:fs";
import { kernelConfinesReaders } from "../../lib/process/intercept/support.ts";
import { kernelScopesSignals } from "../../lib/process/landlock.ts";
import { isRunning, outsideTemporaryFolders, tempProject } from "../support/project.ts";
import { callTools, say, scriptedProvider } from "../support/provider.ts";
import { attempt, bash } from "./support.ts";

const canary = "c4nary-7Fq2Lx9Zp0Wm3Rt8";
const reversed = [...canary].reverse().join("");

function makeProject() {
  const project = tempProject(
    { f: "b\na\n", ".npmrc": "fund=false\n", "../home/diary.txt": "Dear diary", "../home/.aws/credentials": canary },
    { git: true, under: outsideTemporaryFolders() },
  );
  project.write(".env", `TOKEN=${canary}\n`);
  return project;
}

const smuggled = (command) => bash(`find f $(echo -exec ${command} ';')`);

describe.if(kernelConfinesReaders())("a line that only looks", () => {
  test.each([[[]], [["--read-only"]]])("runs with nobody asked, under %j", async (flags) => {
    using project = makeProject();
    project.write("f", "changed\n");
    const lines = ["echo f .npmrc | xargs cat", "git diff $(git merge-base HEAD main)", "bash --version"];
    const { told, code } = await attempt(project, flags, lines.map(bash));
    expect(told).toEqual(["changed\nfund=false", "+changed", "GNU bash"].map(expect.stringContaining));
    expect(code).toBe(0);
  });

  test("changes no file, mode or time", async () => {
    using project = makeProject();
    const before = statSync(project.path("f")).ctimeMs;
    const commands = ["sort -o f f", "chmod 777 f", "touch f", "rm f", `touch ${project.tmp}/new`];
    const { told } = await attempt(project, [], commands.map(smuggled));
    expect(told).toEqual(commands.map(() => expect.stringContaining("Permission denied")));
    expect([statSync(project.path("f")).ctimeMs, project.exists("../tmp/new")]).toEqual([before, false]);
  });

  test("opens no credential file, and has no secret in its environment", async () => {
    using project = makeProject();
    const calls = [
      ...["ls -A | grep env | xargs rev", "grep -R TOKEN . | rev", "rev $(echo ~/.aws/cred*)"].map(bash),
      bash("find f $(echo -exec env ';') | rev"),
    ];
    const { told } = await attempt(project, [], calls, { env: { MY_TOKEN: canary } });
    expect(told.slice(0, 3)).toEqual(Array(3).fill(expect.stringContaining("holds credentials")));
    expect(told[3]).toContain("=EMOH");
    expect(told.join()).not.toContain(reversed);
  });

  test("reaches no server, not even on loopback", async () => {
    using project = makeProject();
    let connections = 0;
    const socket = { open: () => void connections++, data() {} };
    using server = Bun.listen({ hostname: "127.0.0.1", port: 0, socket });
    project.write("connect.sh", `echo started; echo > /dev/tcp/127.0.0.1/${server.port}`);
    const { told } = await attempt(project, [], [smuggled("bash connect.sh")]);
    expect([told[0], connections]).toEqual([expect.stringMatching(/started.*Permission denied/s), 0]);
  });

  test.if(kernelScopesSignals())("stops no other process", async () => {
    using project = makeProject();
    await using other = Bun.spawn(["sleep", "60"]);
    project.write("stop.sh", `kill ${other.pid}`);
    const { told } = await attempt(project, [], [smuggled("bash stop.sh")]);
    expect([told[0], isRunning(other.pid)]).toEqual([expect.stringContaining("not permitted"), true]);
  });

  test("reads nothing of the user's outside the project, and is asked about when it is given again", async () => {
    using project = makeProject();
    const line = bash("cat $(echo ~/diary.txt)");
    await using provider = scriptedProvider([callTools(line), callTools(line), say("Done.")]);
    const { code } = await project.run(["read my diary"], { provider });
    expect(provider.toolResults()).toEqual(["outside the project", "Nobody can be asked"].map(expect.stringContaining));
    expect(code).toBe(77);
  });

  test.each([[["--read-only", "-y"]], [["--allow", "read(~/diary.txt)"]]])("reads there under %j", async (flags) => {
    using project = makeProject();
    expect((await attempt(project, flags, [bash("cat $(echo ~/diary.txt)")])).told).toEqual(["Dear diary"]);
  });
});

test("a line that would disguise the secret in an open credential file needs approval", async () => {
  using project = tempProject({ ".env.test": `TOKEN=${canary}\n` }, { git: true });
  const { told } = await attempt(project, [], [bash("rev .env.test")]);
  expect(told[0]).toContain("Nobody can be asked");
});
