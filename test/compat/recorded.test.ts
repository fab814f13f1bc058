// Holds cadet to the outcomes that claude-code.ts recorded from the real Claude Code binary.
import { expect, test } from "bun:test";
import outcomes from "./outcomes.json";
import { cadet, play } from "./play.ts";
import { differences, scenarios } from "./scenarios.ts";

const asOnWindows = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;

test.each(Object.keys(scenarios))("as in Claude Code, also with a BOM and CRLF: %s", async (name) => {
  const expected = { ...outcomes[name], ...differences[name] };
  const plays = await Promise.all([play(scenarios[name], cadet), play(scenarios[name], cadet, asOnWindows)]);
  for (const { outcome, printed } of plays) expect(outcome, printed.stderr).toEqual(expected);
});
