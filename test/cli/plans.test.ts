import { expect, test } from "bun:test";
import { tempProject } from "../support/project.ts";
import { say, scriptedProvider } from "../support/provider.ts";

test.each([[["act", "-f"]], [["--execute-plan"]], [["-c", "--execute-plan"]], [["-c", "act", "-f"]]])(
  "%j finds the project's latest plan after other commands, and carries it out once",
  async (args) => {
    using project = tempProject({ "f.txt": "text" });
    await using provider = scriptedProvider([say("Old plan."), say("New plan."), say("It is text."), say("Done.")]);
    for (const line of ["plan first", "plan second", "explain f.txt"]) await project.run(line.split(" "), { provider });
    expect((await project.run(args, { provider })).stdout).toBe("Done.\n");
    expect(provider.lastMessage()).toContain("New plan.");
    expect((await project.run(args, { provider })).stderr).toContain("There is no plan");
  },
);

test.each([
  ["as an argument", ["do the work"], undefined],
  ["on standard input", [], "do the work"],
])("--execute-plan with a task %s plans it, and then carries that out", async (_how, args, stdin) => {
  using project = tempProject();
  await using provider = scriptedProvider([say("The plan."), say("Done.")]);
  expect((await project.run(["--execute-plan", ...args], { provider, stdin })).stdout).toBe("Done.\n");
  const canWrite = provider.requests.map(({ tools }) => tools.some((tool) => tool.function.name === "write"));
  expect(canWrite).toEqual([false, true]);
  expect(provider.lastMessage()).toMatch(/do the work[\s\S]*The plan\./);
});

test("a session that is named by its id never runs another's plan", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([say("Hello."), say("The plan.")]);
  const { session } = (await project.runJson(["say hello"], { provider })).result;
  await project.run(["plan", "a change"], { provider });
  expect((await project.run(["--resume", session, "act", "-f"], { provider })).stderr).toContain("There is no plan");
});
