import { expect, test } from "bun:test";
import { readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { openWorkspace } from "../../lib/workspace/workspace.ts";
import { sourceRoot, tempProject } from "../support/project.ts";
import { say, scriptedProvider } from "../support/provider.ts";

// Each folder is what cadet stored in one version of its formats. Add a folder for a new version, and never edit one.
const samples = join(sourceRoot, "fixtures/stored");

function projectWith(version) {
  const project = tempProject({ "notes.txt": "after\n" });
  const { stateDir } = openWorkspace(project.root, project.cadetHome);
  const places = { home: project.cadetHome, state: stateDir, runs: project.path(".cadet/runs") };
  for (const [name, place] of Object.entries(places)) {
    const folder = join(samples, version, name);
    for (const file of new Bun.Glob("**").scanSync(folder)) {
      const bytes = readFileSync(join(folder, file));
      project.write(
        join(place, file),
        file.endsWith(".jsonl") ? `${bytes}`.replaceAll("@PROJECT@", project.root) : bytes,
      );
    }
  }
  // However old the sample grows, its checkpoints must not be swept before they are tried.
  project.env.CADET_CHECKPOINTS_MAXAGEDAYS = "100000";
  return project;
}

test.each(readdirSync(samples))("what version %s stored still opens", async (version) => {
  using project = projectWith(version);
  await using provider = scriptedProvider([say("ok")]);

  expect((await project.run(["config", "ui.colorTheme"])).stdout).toBe("nord\n");
  expect((await project.run(["todoread"])).stdout).toContain("tidy the notes");
  expect(await project.run(["runs", "verify"])).toMatchObject({ code: 0 });
  expect((await project.run(["runs", "show"])).stdout).toMatch(/Rewrote the notes[\s\S]*`notes.txt` \+1 -1/);
  expect(await project.run(["undo", "-f"])).toMatchObject({ code: 0 });
  expect(project.read("notes.txt")).toBe("before\n");

  await project.run(["--continue", "go on"], { provider });
  expect(JSON.stringify(provider.requests[0].messages)).toMatch(
    /Answer briefly.*remember a todo.*Rewrote the notes.*go on/,
  );
});

test("version 1's checkpoints follow a folder that is renamed, and undo and redo there", async () => {
  using project = projectWith("1");
  await project.run(["task", "list"]);
  renameSync(project.root, project.path("../renamed"));
  const after = async (verb) => {
    const { code } = await project.run([verb, "-f"], { cwd: "../renamed" });
    return [code, project.read("../renamed/notes.txt")];
  };
  expect(await after("undo")).toEqual([0, "before\n"]);
  expect(await after("redo")).toEqual([0, "after\n"]);
});
