import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { finished, sourceRoot, tempProject } from "../support/project.ts";
import { protocolNames } from "./vendors.ts";
import { image, readCall, readTool, result, user, wire } from "./wire.ts";

// The SDKs hold enums and bytes where JSON holds strings, and fold some of Gemini's body into one `config`.
const declarations = `
import type { MessageCreateParams } from "@anthropic-ai/sdk/resources/messages";
import type { ConverseRequest } from "@aws-sdk/client-bedrock-runtime";
import type { Content, GenerationConfig, Tool } from "@google/genai";
import type { ChatCompletionCreateParams } from "openai/resources/chat/completions";
import type { ResponseCreateParams } from "openai/resources/responses/responses";

type Json<T> = T extends Uint8Array ? string : T extends string ? \`\${T}\` : T extends (infer Item)[] ? Json<Item>[] : T extends object ? { [K in keyof T]: Json<T[K]> } : T;

interface Bodies {
  chat: ChatCompletionCreateParams;
  responses: ResponseCreateParams;
  messages: MessageCreateParams;
  gemini: Json<{ contents: Content[]; systemInstruction?: Content; tools?: Tool[]; generationConfig?: GenerationConfig }>;
  converse: Json<Omit<ConverseRequest, "modelId">>;
}
`;

const variants = [
  {
    settings: { "ai.effort": "high", "ai.maxTokens": 9000 },
    endpoint: { quirks: { cacheKey: true, maxCompletionTokens: true, patchTool: true }, pdfs: true },
  },
  { settings: { "ai.stream": false, "ai.effort": "none" }, endpoint: { model: "claude-haiku-4-5" } },
  { settings: { "ai.effort": "low" }, endpoint: { model: "gemini-2.5-pro", quirks: { chatGptPlan: true } } },
  { settings: { "ai.toolCalling": "text" } },
];

async function bodiesOf(protocol, options) {
  // OpenAI's own Chat has no reasoning to echo.
  const thought = protocol === "chat" ? undefined : "hmm";
  const first = {
    thought,
    text: "Looking",
    calls: [readCall("one"), { id: "two", name: "patch", input: { diff: "x" } }],
  };
  await using provider = wire(protocol, [first, { text: "Done" }, { text: "Again" }], options);
  const messages = [user("long ".repeat(900), { images: [image], pdfs: [{ name: "a.pdf", data: "JVBERg==" }] })];
  messages.push((await provider.ask(messages)).message);
  messages.push(
    result("one", "a picture", { images: [image] }),
    result("two", "missing", { name: "patch", isError: true }),
  );
  messages.push((await provider.ask(messages)).message, user("More"));
  await provider.ask(messages, {
    answerSchema: readTool.parameters,
    tools: [readTool, { ...readTool, name: "patch" }],
  });
  return provider.sent.map(({ text }) => text);
}

test("request bodies type-check against the vendors' SDKs", async () => {
  const lines = [declarations];
  for (const protocol of protocolNames) {
    for (const options of variants) {
      for (const body of await bodiesOf(protocol, options)) lines.push(`(${body}) satisfies Bodies["${protocol}"];`);
    }
    const [sample] = await bodiesOf(protocol, {});
    const wrong = sample.replace(/"(text|url|image_url)":/, '"misspelt":');
    lines.push(
      "// @ts-expect-error: a wrong field deep in the body must be noticed.",
      `(${wrong}) satisfies Bodies["${protocol}"];`,
    );
  }
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    module: "Preserve",
    target: "ESNext",
    types: [],
  };
  using project = tempProject({ "bodies.ts": lines.join("\n"), "tsconfig.json": JSON.stringify({ compilerOptions }) });
  symlinkSync(join(sourceRoot, "node_modules"), project.path("node_modules"));
  const tsc = [process.execPath, join(sourceRoot, "node_modules/typescript/bin/tsc"), "-p", project.root];
  expect(await finished(Bun.spawn(tsc, { stdout: "pipe", stderr: "pipe" }))).toEqual({
    code: 0,
    stdout: "",
    stderr: "",
  });
});
