import { describe, expect, test } from "bun:test";
import { Validator } from "@cfworker/json-schema";
import * as fc from "fast-check";
import { fitToolSchema } from "../../lib/providers/schemas/tool.ts";
import { tempProject } from "../support/project.ts";
import { flagsFor } from "./connectors.ts";
import { protocolNames, sse } from "./vendors.ts";
import { bodyFor, readTool, refusal, user, vendorServer, wire } from "./wire.ts";

describe("a tool's schema", () => {
  const point = { type: "array", items: [{ type: "number" }, { type: "string" }], additionalItems: false };
  const parameters = {
    $schema: "http://json-schema.org/draft-07/schema#",
    definitions: { byPoint: { properties: { kind: { const: "point" }, point } } },
    anyOf: [
      { $ref: "#/definitions/byPoint" },
      { properties: { kind: { const: "name" }, id: { type: "string", nullable: true } } },
    ],
  };
  const tools = [readTool, { name: "locate", description: "Find.", parameters }];

  test.each(protocolNames)("has a plain root and no draft-07 tuple on %s", async (protocol) => {
    const sent = JSON.stringify(await bodyFor(protocol, [user("Go")], { request: { tools } }));
    expect(sent).toContain('"prefixItems":[');
    expect(sent).not.toMatch(/"items":\[|\$schema|nullable|byPoint"}/);
  });

  test("still allows what each branch did", () => {
    const validator = new Validator(fitToolSchema(parameters, "claude"), "2020-12");
    const inputs = [
      { kind: "point", point: [1, "a"] },
      { kind: "name", id: null },
      { kind: "other" },
      { point: ["a", 1] },
    ];
    expect(inputs.map((input) => validator.validate(input).valid)).toEqual([true, true, false, false]);
  });

  test("is an object however it was written", () => {
    const keyword = fc.constantFrom(
      ..."type items prefixItems anyOf allOf properties required $ref nullable".split(" "),
    );
    const { schema } = fc.letrec((tie) => ({
      schema: fc.dictionary(
        keyword,
        fc.oneof(
          { maxDepth: 3 },
          fc.jsonValue({ maxDepth: 1 }),
          tie("schema"),
          fc.array(tie("schema"), { maxLength: 2 }),
        ),
        { maxKeys: 4 },
      ),
    }));
    fc.assert(
      fc.property(schema, (any) => fitToolSchema(any, "gemini").type === "object"),
      { seed: 1 },
    );
  });

  test.each([
    "tools.1.custom.input_schema.properties: Property keys should match pattern",
    "Invalid schema for function 'locate': 'temperature' is not valid",
    "GenerateContentRequest.tools[0].function_declarations[1].parameters: unknown name",
    "The json schema definition at toolConfig.tools.1.toolSpec.inputSchema is invalid",
  ])("that is refused with %j costs only that tool", async (message) => {
    await using provider = wire("chat", [refusal(400, message), { text: "ok" }]);
    await provider.ask(undefined, { tools });
    expect(provider.body().tools.map((tool) => tool.function.name)).toEqual(["read"]);
    expect(provider.emitted("notice")[0].text).toContain("locate");
  });

  test("that is refused without a name is simplified", async () => {
    await using provider = wire("chat", [refusal(400, "JSON schema conversion failed"), { text: "ok" }]);
    await provider.ask(undefined, { tools });
    expect(provider.body().tools).toHaveLength(2);
    expect(provider.sent[1].text).not.toMatch(/anyOf|prefixItems/);
  });
});

describe("reasoning on Chat goes back", () => {
  const thinking = (text) => ({ type: "thinking", thinking: [{ type: "text", text }] });
  const block = (text, signature = "") => ({ thinking_blocks: [{ type: "thinking", thinking: text, signature }] });
  test.each([
    ["LiteLLM", [block("a"), block("b"), block("", "sig")], block("ab", "sig")],
    ["LiteLLM, repeating itself", [block("a"), block("a", "sig")], block("a", "sig")],
    [
      "Mistral",
      [{ content: [thinking("a")] }, { content: [thinking("b")] }],
      { content: [thinking("ab"), { type: "text", text: "Hi" }] },
    ],
    ["Copilot", [{ reasoning_opaque: "one" }, { reasoning_opaque: "two" }], { reasoning_opaque: "two" }],
  ])("as %s sent it", async (_, deltas, expected) => {
    const chunks = [...deltas, { content: "Hi" }].map((delta) => ({ choices: [{ delta }] }));
    await using provider = wire("chat", [sse(...chunks, { choices: [{ finish_reason: "stop" }] }), { text: "ok" }]);
    await provider.ask([user("Go"), (await provider.ask()).message, user("More")]);
    expect(provider.history()[2]).toMatchObject(expected);
  });
});

test.each(protocolNames)(
  "on %s the model thinks by default, and its thoughts are shown only on request",
  async (protocol) => {
    using project = tempProject();
    await using server = vendorServer(protocol, () => ({ thought: "Let me think.", text: "Hello." }));
    const pieces = async (...flags) => {
      const { events } = await project.runJson([...flagsFor(protocol, server.url), ...flags, "Say hello"]);
      return events.filter(({ type }) => type === "reasoning_delta");
    };
    expect(await pieces()).toEqual([7, 6].map((chars) => ({ type: "reasoning_delta", chars })));
    expect((await pieces("-Dui.showReasoning=true")).map(({ text }) => text).join("")).toBe("Let me think.");
    expect(server.sent[0].text).toMatch(/effort":"medium"|"thinkingLevel":"MEDIUM"|"budget_tokens":8192/);
    if (protocol === "messages" || protocol === "converse")
      expect(server.sent[0].text).toMatch(/cache_control|cachePoint/);
  },
);

test("a default that the host refuses is dropped in silence", async () => {
  const script = [
    refusal(400, { message: "Verify your organization", param: "reasoning.summary" }),
    refusal(400, "Unknown parameter: 'reasoning'"),
    { text: "ok" },
  ];
  await using provider = wire("responses", script, { endpoint: { reasoning: true } });
  await provider.ask();
  expect(provider.sent.map(({ body }) => body.reasoning)).toEqual([
    { effort: "medium", summary: "auto" },
    { effort: "medium" },
    undefined,
  ]);
  expect(provider.emitted("notice")).toEqual([]);
});

describe("OpenAI's apply_patch", () => {
  const input = "*** Begin Patch\n*** Add File: new.txt\n+hello\n*** End Patch\n";
  const item = { type: "custom_tool_call", id: "ctc_1", call_id: "call_1", name: "apply_patch", input };

  test("is offered as a custom tool, runs, and goes back as it came", async () => {
    using project = tempProject();
    const reply = sse(
      { type: "response.output_item.done", output_index: 0, item },
      { type: "response.completed", response: {} },
    );
    await using server = vendorServer("responses", [reply, { text: "Done." }]);
    expect((await project.run([...flagsFor("responses", server.url), "-y", "Add it"])).code).toBe(0);
    expect(project.read("new.txt")).toBe("hello\n");
    const { tools, input: history } = server.sent[1].body;
    expect(tools.filter(({ name }) => name.includes("patch"))).toMatchObject([{ type: "custom", name: "apply_patch" }]);
    expect(history.slice(-2)).toMatchObject([
      { type: item.type, call_id: "call_1", input },
      { type: "custom_tool_call_output", call_id: "call_1" },
    ]);
  });

  test("becomes a function where custom tools are refused", async () => {
    const script = [refusal(400, "Invalid value: 'custom'"), { text: "ok" }];
    await using provider = wire("responses", script, { endpoint: { quirks: { patchTool: true } } });
    await provider.ask(undefined, { tools: [{ ...readTool, name: "patch" }] });
    expect(provider.sent.map(({ body }) => body.tools[0].type)).toEqual(["custom", "function"]);
  });
});

test("commentary before a final answer is no part of it", async () => {
  using project = tempProject();
  const said = (phase, text, output_index) => ({
    type: "response.output_item.done",
    output_index,
    item: { type: "message", phase, content: [{ type: "output_text", text }] },
  });
  const reply = sse(said("commentary", "Let me count.", 0), said("final_answer", "7", 1), {
    type: "response.completed",
    response: {},
  });
  await using server = vendorServer("responses", [reply]);
  expect(await project.run([...flagsFor("responses", server.url), "count them"])).toMatchObject({ stdout: "7\n" });
});

test("a tool keeps the fields of unions that are nested at its root", async () => {
  const field = (name) => ({ properties: { [name]: { type: "string" } } });
  const parameters = {
    oneOf: [field("a"), { $ref: "#/$defs/b" }],
    $defs: { b: { allOf: [field("b"), { $ref: "#/$defs/b" }] } },
  };
  const body = await bodyFor("messages", undefined, {
    request: { tools: [{ name: "t", description: "", parameters }] },
  });
  expect(Object.keys(body.tools[0].input_schema.properties)).toEqual(["a", "b"]);
});
