import { expect, test } from "bun:test";
import { tempProject } from "../support/project.ts";
import { callCadet, say, scriptedProvider } from "../support/provider.ts";
import { openTerminal } from "../support/terminal.ts";

function withRemote() {
  const project = tempProject({}, { git: true });
  project.git("init", "-q", "--bare", "../remote");
  project.git("remote", "add", "origin", "../remote");
  const pushed = () => project.git("-C", "../remote", "for-each-ref", "--format=%(refname:short) %(subject)").trim();
  return { ...project, pushed };
}

test("push sends the current or the named branch, and -u tracks it", async () => {
  using project = withRemote();
  project.git("branch", "side");
  expect((await project.run(["push", "-u", "-b", "side"])).stdout).toBe("Pushed side to origin/side.\n");
  expect([project.pushed(), project.git("config", "branch.side.remote")]).toEqual(["side Start", "origin\n"]);
  await project.run(["push"]);
  expect(project.pushed()).toBe("main Start\nside Start");
});

test("only a person's yes forces a push: no flag, rule or configured refspec does", async () => {
  using project = withRemote();
  project.git("push", "-q", "origin", "main");
  project.git("commit", "-q", "--amend", "--allow-empty", "-m", "Rewritten");
  project.git("config", "remote.origin.push", "+refs/heads/*:refs/heads/*");
  expect((await project.run(["push"])).code).toBe(1);
  expect((await project.run(["-y", "--allow", "bash(git push*)", "push", "-f"])).code).toBe(77);
  expect(project.pushed()).toBe("main Start");

  await using terminal = openTerminal(project, ["push", "-f"]);
  await terminal.waitFor(/git push --force origin main[\s\S]*y\/N/i);
  terminal.type("y\r");
  await terminal.child.exited;
  expect(project.pushed()).toBe("main Rewritten");
});

test("a model's push is allowed by a rule that names it, and not by -y", async () => {
  using project = withRemote();
  const script = [callCadet("push"), say("done")];
  await using provider = scriptedProvider([...script, ...script]);
  expect([(await project.run(["-y", "send it"], { provider })).code, project.pushed()]).toEqual([77, ""]);
  await project.run(["--allow", "bash(git push*)", "send it"], { provider });
  expect(project.pushed()).toBe("main Start");
});
