import { expect, test } from "bun:test";
import { appendFileSync, readdirSync, writeFileSync } from "node:fs";
import * as fc from "fast-check";
import { appendJsonLine, readJsonLines } from "../../lib/support/json-lines.ts";
import { tempProject } from "../support/project.ts";
import { say, scriptedProvider } from "../support/provider.ts";

test("a record that was cut short costs only itself", async () => {
  using project = tempProject();
  const file = project.path("log.jsonl");
  const writes = fc.array(fc.record({ text: fc.string({ unit: "binary" }), cutAt: fc.option(fc.nat()) }));
  await fc.assert(
    fc.property(writes, (records) => {
      writeFileSync(file, "");
      for (const { text, cutAt } of records) {
        const line = Buffer.from(`\n${JSON.stringify({ text })}`);
        if (cutAt === null) appendJsonLine(file, { text });
        else appendFileSync(file, line.subarray(0, cutAt % line.length));
      }
      expect(readJsonLines(file)).toEqual(records.filter(({ cutAt }) => cutAt === null).map(({ text }) => ({ text })));
    }),
    { seed: 1 },
  );
});

test.each([
  ["session", "null"],
  ["session", "[1]"],
  ["session", '{"type":"message"}'],
  ["history", "null"],
])("a %s with the line %s is reported by its file's name", async (kind, line) => {
  using project = tempProject();
  await using provider = scriptedProvider([say("ok")]);
  const { result } = await project.runJson(["task one"], { provider });
  const [state] = readdirSync(`${project.cadetHome}/projects`);
  const file = `${project.cadetHome}/${kind === "session" ? `sessions/${result.session}` : `projects/${state}/history`}.jsonl`;
  appendFileSync(file, `\n${line}\n`);
  const { code, stderr } = await project.run(["-c", "task two"], { provider });
  expect(code).toBe(1);
  expect(stderr).toContain(`${file} is damaged`);
});
