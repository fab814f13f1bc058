import { expect, test } from "bun:test";
import { deflateSync } from "node:zlib";
import { inspectPdf } from "../../lib/workspace/pdf.ts";
import { tempProject } from "../support/project.ts";
import { call, callTools, say, scriptedProvider } from "../support/provider.ts";

const tree = (pages) => `<< /Type /Pages /Kids [3 0 R] /Count ${pages} >>\n<< /Type /Outlines /Count 999 >>`;
const pdf = (body) => Buffer.concat(["%PDF-1.5\n", body, "\n%%EOF\n"].flat().map((part) => Buffer.from(part)));

test("pages are counted in plain and in packed objects", () => {
  const packed = ["<< /Type /ObjStm /Filter /FlateDecode >>\nstream\r\n", deflateSync(tree(7)), "\nendstream"];
  expect([pdf(tree(3)), pdf(packed), pdf("")].map((bytes) => inspectPdf(bytes).pages)).toEqual([3, 7, undefined]);
});

async function requestAfterReading(model, files) {
  using project = tempProject(files);
  const reads = Object.keys(files).map((path) => call("read", { path }));
  await using provider = scriptedProvider([callTools(...reads), say("Done.")]);
  const flags = ["--provider", "openrouter", "--ai-endpoint", provider.url, "--model", `openai/${model}`];
  const env = { OPENROUTER_API_KEY: "test-key" };
  expect(await project.run([...(model ? flags : provider.flags), "read them"], { env })).toMatchObject({ code: 0 });
  return { results: provider.toolResults(), sent: JSON.stringify(provider.requests[1]) };
}

test("a PDF goes to a model that takes one, and any other is told how to get its text", async () => {
  const files = { "spec.pdf": pdf(tree(2)) };
  const data = files["spec.pdf"].toString("base64");
  const taken = await requestAfterReading("gpt-4o", files);
  expect([taken.results, taken.sent.includes(data)]).toEqual([["spec.pdf is a PDF of 2 pages."], true]);
  const left = await requestAfterReading(undefined, files);
  expect([left.results, left.sent.includes(data)]).toEqual([[expect.stringContaining("pdftotext")], false]);
});

test("one that a provider would refuse, or that would fill the window, is not sent", async () => {
  const { results, sent } = await requestAfterReading("gpt-4o", {
    "long.pdf": pdf(tree(90)),
    "large.pdf": pdf(" ".repeat(5e6)),
    "locked.pdf": pdf("trailer << /Encrypt 9 0 R >>"),
    "part.pdf": "%PDF-1.5\n",
    "page.pdf": "<html>Not found</html>",
  });
  const reasons = [/90 pages, too long.*pdftotext/, /too large/, /encrypted/, /cut short/, /^1\t<html>/];
  expect(results).toEqual(reasons.map((reason) => expect.stringMatching(reason)));
  expect(sent).not.toContain("file_data");
});
