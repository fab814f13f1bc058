import { describe, expect, test } from "bun:test";
import { tempProject } from "../support/project.ts";
import { flagsFor } from "./connectors.ts";
import { bodyFor, refusal, user, vendorServer, wire } from "./wire.ts";

const answerSchema = {
  type: "object",
  properties: { pattern: { type: "integer", minimum: 1 } },
  required: ["pattern"],
};
const schema = { ...answerSchema, properties: { pattern: { type: "integer" } }, additionalProperties: false };

const sentFor = (protocol, model, request = {}, settings = {}) =>
  bodyFor(protocol, [user("Go")], { endpoint: { model }, settings, request: { answerSchema, ...request } });

test.each([
  ["chat", "gpt-4.1", { response_format: { type: "json_schema", json_schema: { schema, strict: true } } }],
  ["responses", "gpt-5.5", { text: { format: { type: "json_schema", schema, strict: true } } }],
  ["messages", "claude-sonnet-5", { output_config: { format: { type: "json_schema", schema } } }],
  ["gemini", "gemini-3-flash", { generationConfig: { responseJsonSchema: schema } }],
  ["converse", "us.anthropic.claude-opus-5", { outputConfig: { textFormat: { type: "json_schema" } } }],
])("%s asks %s for structured output beside the tools", async (protocol, model, expected) => {
  expect(await sentFor(protocol, model)).toMatchObject(expected);
});

test.each([
  ["chat", "openai/gpt-oss-120b"],
  ["gemini", "gemini-2.5-pro"],
])("%s asks %s only when there is no tool to call", async (protocol, model) => {
  expect(JSON.stringify(await sentFor(protocol, model))).not.toContain('"pattern"');
  expect(JSON.stringify(await sentFor(protocol, model, { tools: [] }))).toContain('"pattern"');
});

test("calls written as text are never constrained", async () => {
  expect(await sentFor("responses", "gpt-5.5", {}, { "ai.toolCalling": "text" })).not.toHaveProperty("text");
});

test.each([
  { type: "object" },
  { type: "array", items: { type: "string" } },
  { ...answerSchema, additionalProperties: { type: "string" } },
  { type: "object", properties: { a: { $ref: "#" } } },
])("a schema that does not fit is left out: %j", async (unfit) => {
  expect(await sentFor("responses", "gpt-5.5", { answerSchema: unfit })).not.toHaveProperty("text");
});

test("an optional property stays optional", async () => {
  const { text } = await sentFor("responses", "gpt-5.5", { answerSchema: { ...answerSchema, required: [] } });
  expect(text.format).toMatchObject({ strict: false, schema: { required: [] } });
});

test("a rejected schema is dropped, but not for an overflow or an outage", async () => {
  const script = [refusal(400, "prompt is too long"), refusal(503, "Down"), refusal(400, "Odd"), { text: "{}" }];
  await using provider = wire("responses", script);
  expect((await provider.failure(undefined, { answerSchema })).kind).toBe("overflow");
  expect((await provider.ask(undefined, { answerSchema })).message.text).toBe("{}");
  expect(provider.sent.map(({ body }) => "text" in body)).toEqual([true, true, true, false]);
});

describe("--schema", () => {
  const person = { type: "object", properties: { name: { type: "string" } }, required: ["name"] };
  const holding = ($ref, rest = {}) =>
    JSON.stringify({ ...rest, type: "object", properties: { owner: { $ref } }, required: ["owner"] });
  const answers = [{ text: '{"owner":{"name":1}}' }, { text: '{"owner":{"name":"a"}}' }];

  test.each([
    ["inline", holding("#/$defs/p", { $defs: { p: person } }), {}],
    ["inline, naming a file", holding("p.json"), { "p.json": JSON.stringify(person) }],
    ["a file beside it", "s/a.json", { "s/a.json": holding("./p%20q.yaml"), "s/p q.yaml": JSON.stringify(person) }],
    [
      "files with ids that name each other",
      "s/a.json",
      {
        "s/a.json": holding("sub/b.json#/definitions/p", {
          $id: "https://example.com/a.json",
          definitions: { person },
        }),
        "s/sub/b.json": JSON.stringify({
          $id: "https://example.com/sub/b.json",
          definitions: { p: { $ref: "../a.json#/definitions/person" } },
        }),
      },
    ],
    [
      "a web address whose file is beside it",
      "a.json",
      { "a.json": holding("https://example.com/p"), "p.json": JSON.stringify({ $id: "urn:x:p", ...person }) },
    ],
  ])("%s is enforced by cadet and by the provider", async (_, given, files) => {
    using project = tempProject(files);
    await using server = vendorServer("responses", answers);
    const run = await project.run([...flagsFor("responses", server.url), "--schema", given, "Who owns it?"]);
    expect(run).toMatchObject({ code: 0, stdout: `${answers[1].text}\n` });
    const { text, input } = server.sent[0].body;
    expect(text.format).toMatchObject({ strict: true, schema: { properties: { owner: person } } });
    expect(input[1].content[0].text).toContain(JSON.stringify(person).slice(1));
  });

  test.each([
    [holding("absent.json"), "absent.json names nothing"],
    ['{"type": ', "--schema cannot be read"],
  ])("%s is refused before any request", async (given, message) => {
    using project = tempProject();
    await using server = vendorServer("responses", []);
    const run = await project.run([...flagsFor("responses", server.url), "--schema", given, "Who owns it?"]);
    expect(run).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
    expect(server.sent).toEqual([]);
  });

  test("a recursive one is enforced by cadet alone, and an answer that looks like a call stays an answer", async () => {
    using project = tempProject();
    const text = '{"name": "read", "arguments": {}}';
    await using server = vendorServer("responses", [{ text }]);
    const given = JSON.stringify({ type: "object", properties: { arguments: { $ref: "#" } } });
    const run = await project.run([...flagsFor("responses", server.url), "--schema", given, "Give one"]);
    expect(run).toMatchObject({ code: 0, stdout: `${text}\n` });
    expect(server.sent[0].body).not.toHaveProperty("text");
  });
});
