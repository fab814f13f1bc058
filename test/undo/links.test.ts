// The listener remembers which folders hold no links. A write that it wrongly placed among packages would not be saved.
import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import * as fc from "fast-check";
import { moves } from "./link-moves.ts";
import { canIntercept, undoProject } from "./support.ts";

test.if(canIntercept)("a write from among packages into the project is undone, however links come and go", async () => {
  const name = fc.constantFrom("a", "b", "a/a");
  const step = fc.tuple(fc.constantFrom(...Object.keys(moves)), name, name);
  const rounds = await fc.sample(fc.array(step, { minLength: 20, maxLength: 20 }), { seed: 1, numRuns: 1000 });
  using project = undoProject({ "rounds.json": JSON.stringify(rounds), "node_modules/f": "" }, { git: false });
  const names = () => readdirSync(project.root).sort();
  // One process plays them all, so that its calls come quicker than the listener forgets.
  await project.task(`${process.execPath} ${import.meta.dir}/link-moves.ts rounds.json`);
  expect(names().length).toBeGreaterThan(1000);
  await project.undo();
  expect(names()).toEqual(["node_modules", "rounds.json"]);
});
