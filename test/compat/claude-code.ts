// Plays every scenario under the real Claude Code binary and under cadet, and compares the outcomes. CI does not run it,
// since it installs Claude Code from npm. With RECORD=1 it also rewrites outcomes.json, which CI holds cadet to.
import { afterAll, expect, test } from "bun:test";
import { join } from "node:path";
import { install, installed } from "../bench/peers.ts";
import { cadet, claudeCode, play } from "./play.ts";
import { differences, scenarios } from "./scenarios.ts";

await install("claude");
const peer = claudeCode(installed("claude", "@anthropic-ai/claude-code-linux-x64/claude"));
const outcomes = {};

test.each(Object.keys(scenarios))("%s", async (name) => {
  outcomes[name] = (await play(scenarios[name], peer)).outcome;
  expect((await play(scenarios[name], cadet)).outcome).toEqual({ ...outcomes[name], ...differences[name] });
});

afterAll(async () => {
  const lines = Object.entries(outcomes).map((entry) => `  ${entry.map((part) => JSON.stringify(part)).join(": ")}`);
  if (process.env.RECORD) await Bun.write(join(import.meta.dir, "outcomes.json"), `{\n${lines.join(",\n")}\n}\n`);
});
