import { expect, test } from "bun:test";
import { tempProject } from "../support/project.ts";
import { flagsFor } from "./connectors.ts";
import { protocolNames } from "./vendors.ts";
import { assistant, bodyFor, readCall, refusal, result, user, vendorServer, wire } from "./wire.ts";

const pdfs = [{ name: "the spec.pdf", data: "JVBERg==" }];
const url = "data:application/pdf;base64,JVBERg==";
const history = [
  user("Go"),
  assistant("", { id: "a" }, { id: "b" }),
  result("a", "A PDF.", { pdfs }),
  result("b", "A PDF.", { pdfs }),
];
const endpoint = { pdfs: true };

test.each([
  ["chat", { type: "file", file: { filename: "the spec.pdf", file_data: url } }],
  ["responses", { type: "input_file", filename: "the spec.pdf", file_data: url }],
  ["messages", { type: "base64", media_type: "application/pdf", data: "JVBERg==" }],
  ["gemini", { inlineData: { mimeType: "application/pdf", data: "JVBERg==" } }],
])("%s carries a PDF", async (protocol, part) => {
  expect(JSON.stringify(await bodyFor(protocol, history, { endpoint }))).toContain(JSON.stringify(part));
});

test("converse gives each document a name of its own, in the characters that Bedrock takes", async () => {
  const { messages } = await bodyFor("converse", history, { endpoint });
  const [first, second] = messages.at(-1).content.flatMap(({ document }) => document ?? []);
  expect(first).toEqual({
    format: "pdf",
    name: expect.stringMatching(/^[a-z\d ()-]+$/),
    source: { bytes: "JVBERg==" },
  });
  expect(second.name).not.toBe(first.name);
});

test.each(protocolNames)("%s tells a model that takes no PDF how to get its text", async (protocol) => {
  const sent = JSON.stringify(await bodyFor(protocol, history));
  expect(sent).toContain("pdftotext");
  expect(sent).not.toContain("JVBERg");
});

test("a refused PDF does not end the conversation", async () => {
  const script = [refusal(400, "A maximum of 100 PDF pages may be provided."), { text: "ok" }];
  await using provider = wire("messages", script, { endpoint });
  await provider.ask(history);
  expect(provider.sent[1].text).toContain("pdftotext");
  expect(provider.model.readsPdfs).toBe(false);
});

test.each(["Read the spec", "Explain @spec.pdf"])(
  "%j brings a file to Claude, and its name to a model that takes no PDF",
  async (task) => {
    const content = "%PDF-1.4\n1 0 obj <</Type /Page>> endobj\n%%EOF\n";
    using project = tempProject({ "spec.pdf": content });
    const script = [...(task.includes("@") ? [] : [{ calls: [readCall("a", "spec.pdf")] }]), { text: "ok" }];
    for (const [protocol, expected] of [
      ["messages", btoa(content)],
      ["chat", "pdftotext"],
    ]) {
      await using server = vendorServer(protocol, script);
      expect((await project.run([...flagsFor(protocol, server.url), task])).code).toBe(0);
      expect(server.sent.at(-1).text).toContain(expected);
    }
  },
);
