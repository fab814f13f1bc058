import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { fitImage } from "../../lib/workspace/image.ts";
import { readPage } from "../../lib/workspace/read.ts";
import { tempProject } from "../support/project.ts";
import { bitmap } from "./bitmap.ts";
import { placeOf } from "./place.ts";

const streamed = { "security.maxFileContentSize": 1e-9 };

test("following the pages gives every line, in every encoding, loaded or streamed", async () => {
  using project = tempProject();
  const line = fc.string({ unit: fc.constantFrom("a", "\t", "é", "😀", " ") });
  const encodings = [
    (text) => Buffer.from(text),
    (text) => Buffer.from(`\ufeff${text}`),
    (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
    (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
  ];
  const form = fc.record({
    encode: fc.constantFrom(...encodings),
    ending: fc.constantFrom("\n", "\r\n"),
    settings: fc.constantFrom({}, streamed),
    closed: fc.boolean(),
    limit: fc.integer({ min: 1, max: 5 }),
  });
  const complete = fc.property(fc.array(line), form, async (start, { encode, ending, settings, closed, limit }) => {
    const lines = [...start, "last"];
    project.write("f", encode(lines.join(ending) + (closed ? ending : "")));
    const read = [];
    for (let offset = 1; offset; ) {
      const page = await readPage(placeOf(project, settings), project.path("f"), { offset, limit });
      read.push(...page.lines);
      offset = page.next;
      if (!offset) expect(page.totalLines).toBe(lines.length);
    }
    expect(read).toEqual(lines);
  });
  await fc.assert(complete, { seed: 6, numRuns: 200 });
});

test("lines that straddle the chunks of a large file come whole, and a huge one is cut", async () => {
  const lines = Array.from({ length: 100_000 }, (_, index) => `${index} ééé 😀😀😀😀`);
  using project = tempProject({ log: `${lines.join("\r\n")}\n${"é".repeat(2_000_000)}\nend` });
  const page = await readPage(placeOf(project, streamed), project.path("log"), { offset: 2, limit: 200_000 });
  expect(page.lines.join("\n")).toBe([...lines.slice(1), `${"é".repeat(2000)}… [line cut]`, "end"].join("\n"));
  expect([page.cut, page.bytes]).toEqual([1, undefined]);
});

test("a page ends at a line once it is long enough", async () => {
  using project = tempProject({ f: `${"x".repeat(92)}\n`.repeat(100) });
  const page = await readPage(placeOf(project), project.path("f"), { offset: 1, limit: 100, maxChars: 1000 });
  expect([page.lines.length, page.next, page.totalLines]).toEqual([10, 11, 100]);
});

test("a large, noisy image is brought within every provider's limits", async () => {
  const { image, width, height } = await fitImage(bitmap(2400, 1800), "noise.bmp");
  const bytes = Buffer.from(image.data, "base64");
  expect([width, height, image.mediaType]).toEqual([2400, 1800, "image/jpeg"]);
  expect(await new Bun.Image(bytes).metadata()).toMatchObject({ width: 2000, height: 1500, format: "jpeg" });
  expect(bytes.length).toBeLessThan(3_750_000);
});

test("an image that is cut short is refused, not sent", async () => {
  const png = await new Bun.Image(bitmap(64, 64)).png().bytes();
  await expect(fitImage(png.subarray(0, 200), "cut.png")).rejects.toThrow("cut.png cannot be read as an image");
});

test.each([{}, streamed])("a page says when its file is not UTF-8", async (settings) => {
  using project = tempProject({ old: Buffer.from("caf\xe9\n", "latin1"), new: `\ufffd\n${"表".repeat(9000)}\n` });
  const pageOf = (name) => readPage(placeOf(project, settings), project.path(name), { offset: 1, limit: 9 });
  expect([(await pageOf("old")).isLegacy, (await pageOf("new")).isLegacy]).toEqual([true, false]);
  expect((await project.run(["read", "old"])).stderr).toContain("old is not UTF-8");
});
