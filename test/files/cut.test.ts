import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { captureEnds } from "../../lib/process/capture.ts";
import { firstChars, lastChars } from "../../lib/support/cut.ts";
import { headline, keepEnds } from "../../lib/support/text.ts";

const characters = ["a", "é", "e\u0301", "表", "😀", "👍🏽", "👨‍👩‍👧", "🇯🇵", "❤️", "\u1112\u1161\u11ab"];
const texts = fc.array(fc.constantFrom(...characters), { minLength: 1, maxLength: 60 });
const isWhole = (text) => [...new Intl.Segmenter().segment(text)].every(({ segment }) => characters.includes(segment));

test("a cut keeps as many whole characters as fit", async () => {
  const longest = fc.property(texts, fc.nat(200), (parts, limit) => {
    const starts = parts.map((_, count) => parts.slice(0, count + 1).join(""));
    const ends = parts.map((_, count) => parts.slice(-count - 1).join(""));
    const fitting = (candidates) => candidates.findLast(({ length }) => length <= limit) ?? "";
    expect(firstChars(parts.join(""), limit)).toBe(fitting(starts));
    expect(lastChars(parts.join(""), limit)).toBe(fitting(ends));
  });
  await fc.assert(longest, { seed: 1, numRuns: 1000 });
});

test("labels and cut output hold only whole characters, and count what they drop", async () => {
  const whole = fc.property(texts, fc.integer({ min: 2, max: 80 }), (parts, limit) => {
    const text = parts.join("");
    const capture = captureEnds(limit);
    for (const part of parts) capture.add(part);
    expect(isWhole(headline(text, limit).replace("…", ""))).toBe(true);
    for (const cut of [keepEnds(text, limit, String), capture.text()]) {
      const [start, note = "0", end = ""] = cut.split("\n");
      expect([isWhole(start), isWhole(end), text.startsWith(start), text.endsWith(end)]).not.toContain(false);
      expect(start.length + Number(/\d+/.exec(note)) + end.length).toBe(text.length);
    }
  });
  await fc.assert(whole, { seed: 2, numRuns: 500 });
});

test("an endless pile of accents is still cut near the limit", () => {
  const pile = `a${"\u{e0100}".repeat(5000)}`;
  expect([firstChars(pile, 1000), lastChars(pile, 1001)].map((cut) => [cut.length, cut.isWellFormed()])).toEqual([
    [999, true],
    [1000, true],
  ]);
});
