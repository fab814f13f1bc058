import { expect, test } from "bun:test";
import { bodyFor, refusal, user, wire } from "./wire.ts";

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
