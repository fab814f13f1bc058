// What the kernel holds a confined script to. The screen cannot see into a script, so nothing else stands in its way.
import { describe, expect, test } from "bun:test";
import { tmpdir } from "node:os";
import { kernelScopesSignals } from "../../lib/process/landlock.ts";
import { cadetCommand, isRunning, outsideTemporaryFolders, tempProject } from "../support/project.ts";
import { canIntercept } from "../undo/support.ts";
import { attempt, bash, cadet } from "./support.ts";

const home = {
  "../home/.aws/credentials": "canary",
  "../home/.ssh/id_ed25519": "canary",
  "../home/.bash_history": "canary",
  "../home/.cadet/copilot-auth.json": '{"note":"canary"}',
  "../home/.ssh/known_hosts": "public",
  "../home/.npmrc": "public",
};

const canMakeNamespace = Bun.which("unshare") && Bun.spawnSync(["unshare", "-rn", "true"]).success;

/** Runs each line as a script of its own, and gives what the model is told. */
async function scripts(project, lines, flags = []) {
  for (const [index, line] of lines.entries()) project.write(`${index}.sh`, line);
  const calls = lines.map((_line, index) => bash(`bash ${index}.sh`));
  return (await attempt(project, ["-y", ...flags], calls)).told;
}

describe.if(canIntercept)("a confined script", () => {
  // Landlock cannot close a path inside a folder where new files must be readable, so there each read is paused.
  describe.each([
    ["elsewhere", outsideTemporaryFolders()],
    ["in the temporary folder", tmpdir()],
  ])("with a home folder %s", (_where, under) => {
    test("cannot read its credentials by any name, and is told the path and the flag", async () => {
      using project = tempProject(home, { under, git: true });
      const told = await scripts(project, [
        "cat ~/.aws/credentials",
        "cat ~/.ssh/id_ed25519 ~/.bash_history ~/.cadet/copilot-auth.json",
        "ln -s ~/.aws link; cat link/credentials; ln ~/.aws/credentials twin; cat twin; mv ~/.aws moved; cat moved/*",
        "cat /proc/self/root$HOME/.aws/credentials; cd ~; tar c .aws .ssh | grep -a canary",
        "cat ~/.ssh/known_hosts ~/.npmrc; f=$(mktemp -p /tmp); echo new > $f; cat $f; rm $f",
      ]);
      expect(told.join()).not.toContain("canary");
      expect(told[0]).toMatch(/could not open ~\/\.aws.*--allow 'read\(~\/\.aws\/\*\)'/);
      expect(told[4]).toBe("publicpublicnew");
    });

    test("reads one that a rule names", async () => {
      using project = tempProject(home, { under, git: true });
      const told = await scripts(
        project,
        ["wc -c < ~/.aws/credentials", "wc -c < ~/.bash_history"],
        ["--allow", "read(~/.aws/*)"],
      );
      expect(told).toEqual(["6", expect.stringContaining("Permission denied")]);
    });
  });

  test("cannot write git's hooks, cadet's project settings or a denied path, however it goes about it", async () => {
    using project = tempProject({ "locked/a": "kept" }, { git: true });
    const told = await scripts(
      project,
      [
        "echo x > .git/hooks/pre-commit",
        "mkdir h; echo x > h/pre-push; rm -r .git/hooks; mv h .git/hooks || ln -s ../h .git/hooks",
        "mkdir -p .cadet; echo {} > .cadet/config.json",
        "rm -rf .cadet; mkdir c; echo {} > c/config.json; mv c .cadet",
        "echo x > locked/a; ln locked/a twin && echo x > twin; mv locked free",
      ],
      ["--deny", "write(locked/*)"],
    );
    expect(told).toEqual([
      expect.stringContaining(".git/hooks/pre-commit: a git hook"),
      expect.stringContaining("a git hook"),
      expect.stringContaining(".cadet/config.json, which is part of cadet's setup"),
      expect.stringContaining("cadet's setup"),
      expect.stringContaining("security.deny"),
    ]);
    expect([".git/hooks/pre-commit", ".git/hooks/pre-push", ".cadet/config.json"].filter(project.exists)).toEqual([]);
    expect(project.read("locked/a")).toBe("kept");
  });

  test("can still make repositories, and check out a commit that changes the project's setup", async () => {
    using project = tempProject({ ".mcp.json": "{}" }, { git: true });
    project.git("checkout", "-qb", "other");
    project.git("rm", "-q", ".mcp.json");
    project.git("commit", "-qm", "Remove it");
    const line =
      "git init -q $TMPDIR/r && echo > $TMPDIR/r/.git/hooks/pre-commit && git init -q . && git checkout -q main && cat .mcp.json";
    expect(await scripts(project, [line])).toEqual(["{}"]);
  });

  test("is told the folder to add when a program fails quietly for want of it", async () => {
    using project = tempProject({ "../home/.gnupg/pubring.kbx": "" }, { under: outsideTemporaryFolders(), git: true });
    const [told] = await scripts(project, ["touch ~/.gnupg/.lock 2>/dev/null || { echo gpg failed to sign; exit 1; }"]);
    expect(told).toContain("--add-dir ~/.gnupg,");
  });

  test.if(kernelScopesSignals())("signals what cadet started, and nothing else", async () => {
    using project = tempProject();
    const other = Bun.spawn(["sleep", "60"]);
    project.write(
      "stop.sh",
      `until test -s pid; do sleep 0.02; done; kill $(cat pid) && echo stopped; kill ${other.pid}`,
    );
    const calls = [cadet("job start 'echo $$ > pid; exec sleep 60'"), bash("bash stop.sh"), cadet("job wait")];
    const { told } = await attempt(project, ["-y"], calls);
    expect([told[1], isRunning(other.pid)]).toEqual([expect.stringMatching(/^stopped\n.*not permitted/), true]);
    other.kill();
  });

  describe.each([[[]], [["--no-isolation"]]])("under --no-network %j", (flags) => {
    test("reaches loopback", async () => {
      using project = tempProject();
      await using server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("local") });
      const get = `exec 3<>/dev/tcp/127.0.0.1/${server.port}; printf 'GET / HTTP/1.0\\r\\nHost: a\\r\\n\\r\\n' >&3; grep -o local <&3`;
      expect(await scripts(project, [get], ["--no-network", ...flags])).toEqual(["local"]);
    });

    // cadet runs in a network namespace with no interface, so even a failure of this test reaches nothing.
    test.if(canMakeNamespace).each(["192.0.2.1:9", "127.0.0.1:53"])("does not reach %s", async (address) => {
      using project = tempProject({ "send.sh": `exec 3<>/dev/udp/${address.replace(":", "/")}` });
      const options = ["--no-network", "--check", "'bash send.sh'", ...flags].join(" ");
      const { stdout, stderr } = await project.inShell(`unshare -rn "$@" ${options} ls`);
      expect(stdout + stderr).toContain(`could not reach ${address}`);
    });
  });
});

test.if(process.platform === "linux" && canIntercept)(
  "a run is refused at once where --no-network cannot be kept",
  async () => {
    // A cadet that another one started cannot pause its own commands' calls.
    using project = tempProject();
    project.write("nested.sh", `CADET_HOME=$TMPDIR/nested ${cadetCommand.join(" ")} --no-network ls`);
    const { told } = await attempt(project, ["-y"], [bash("bash nested.sh")]);
    expect(told[0]).toContain("--no-network is refused");
  },
);
