import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { createHash, createHmac } from "node:crypto";
import { LLMock } from "@copilotkit/aimock";
import { SignatureV4 } from "@smithy/signature-v4";
import { tempProject } from "../support/project.ts";
import { flagsFor } from "./connectors.ts";
import { bytesOf, complete, protocolNames, streamOf, vendors } from "./vendors.ts";
import { readCall, refusal, vendorServer } from "./wire.ts";

describe("against aimock, a server written by others", () => {
  const mock = new LLMock({ port: 0, host: "127.0.0.1", chunkSize: 5 });
  const call = (name, input) => ({ name, arguments: JSON.stringify(input) });
  const results = ({ messages }) => messages.filter(({ role }) => role === "tool").map(({ content }) => content);
  mock.on(
    { predicate: (request) => results(request).length === 0 },
    { toolCalls: [call("read", { path: "a.txt" }), call("read", { path: "b.txt" })] },
  );
  mock.on(
    { predicate: (request) => results(request).length === 2 && /apple.*pear/s.test(results(request)) },
    { toolCalls: [call("write", { path: "both.txt", content: "apple 🍐\n" })] },
  );
  mock.on({ predicate: (request) => results(request).length === 3 }, { content: "Both are joined." });
  beforeAll(() => mock.start());
  afterAll(() => mock.stop());

  const cases = protocolNames.flatMap((protocol) => [true, false].map((stream) => [protocol, stream]));
  test.each(cases)("cadet finishes a task with tools on %s, with ai.stream %p", async (protocol, stream) => {
    using project = tempProject({ "a.txt": "apple\n", "b.txt": "pear\n" });
    const flags = [...flagsFor(protocol, mock.url), `-Dai.stream=${stream}`, "-Dcadet.llm.maxAttempts=1"];
    const { result } = await project.runJson([...flags, "-y", "Join the two files"]);
    expect(result).toMatchObject({ status: "done", text: "Both are joined.", usage: { requests: 3 } });
    expect(project.read("both.txt")).toBe("apple 🍐\n");
  });
});

test.each(protocolNames)("with 30%% of requests failing on %s, 50 steps each run once", async (protocol) => {
  const vendor = vendors[protocol];
  const failures = [
    (_) => refusal(503, "Down"),
    () => refusal(429, "Busy", { "retry-after-ms": "1" }),
    () => refusal(200, "Upstream failed"),
    () => new Response(""),
    (reply) => new Response(JSON.stringify(vendor.whole(reply)).slice(0, -9)),
    // The first of the reply's two calls has arrived whole in each of these.
    (reply) => streamOf(protocol, [...vendor.stream(reply).slice(0, -4), vendor.failure]),
    (reply) => streamOf(protocol, [bytesOf(vendor.stream(reply).slice(0, -3)).subarray(0, -5)]),
  ];
  let [steps, failed] = [0, 0];
  await using server = vendorServer(protocol, (_, index) => {
    const input = { command: `echo ${steps} >> steps.txt` };
    const reply = complete({
      calls: [{ id: `call_${index}`, name: "bash", input }, readCall(`read_${index}`, "steps.txt")],
    });
    if ([1, 2, 6].includes(index % 10)) return failures[failed++ % failures.length](reply);
    return steps++ < 50 ? reply : { text: "All done." };
  });
  using project = tempProject();
  const flags = [...flagsFor(protocol, server.url), "-Dcadet.llm.retry.baseDelayMs=1", "--no-checkpoints"];
  const { result, events } = await project.runJson([...flags, "-y", "Count to fifty"]);
  expect(result).toMatchObject({ status: "done", text: "All done." });
  expect(project.read("steps.txt")).toBe(Array.from({ length: 50 }, (_, step) => `${step}\n`).join(""));
  expect(events.filter(({ type }) => type === "retry")).toHaveLength(failed);
  expect(failed / server.sent.length).toBeGreaterThanOrEqual(0.3);
});

test("a provider that stays down ends the run with 69 and one message on stderr", async () => {
  await using server = vendorServer("messages", () => refusal(529, "Overloaded"));
  using project = tempProject();
  const flags = [...flagsFor("messages", server.url), "-Dcadet.llm.maxAttempts=2", "-Dcadet.llm.retry.maxDelayMs=0"];
  const { code, stdout, stderr } = await project.run([...flags, "Say hello"]);
  expect([code, stdout, server.sent.length]).toEqual([69, "", 2]);
  expect(stderr).toContain("Anthropic failed (HTTP 529): Overloaded. Gave up after 2 attempts.");
});

class Sha256 {
  constructor(key) {
    this.hash = key ? createHmac("sha256", key) : createHash("sha256");
  }
  update = (data) => this.hash.update(data);
  digest = async () => this.hash.digest();
}

test.each([
  "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
  "arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/abc",
])("Bedrock requests for %s carry the signature that AWS's own signer makes", async (model) => {
  const credentials = {
    accessKeyId: "AKIDEXAMPLE",
    secretAccessKey: "made-up/secret+key",
    sessionToken: "made-up/token=",
  };
  const env = {
    AWS_ACCESS_KEY_ID: credentials.accessKeyId,
    AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
    AWS_SESSION_TOKEN: credentials.sessionToken,
    AWS_REGION: "eu-west-1",
  };
  await using server = vendorServer("converse", [{ calls: [readCall("one")] }, { text: "Signed." }]);
  using project = tempProject({ a: "héllo" });
  const flags = ["--provider", "amazon-bedrock", "--model", model, "--ai-endpoint", new URL(server.url).origin];
  expect((await project.run([...flags, "Read the file"], { env })).stdout).toBe("Signed.\n");

  const signer = new SignatureV4({
    credentials,
    region: "eu-west-1",
    service: "bedrock",
    sha256: Sha256,
    applyChecksum: false,
  });
  for (const { path, headers, text } of server.sent) {
    const names = /SignedHeaders=([^,]+)/.exec(headers.get("authorization"))[1].split(";");
    const signedHeaders = Object.fromEntries(names.map((name) => [name, headers.get(name)]));
    const signingDate = new Date(headers.get("x-amz-date").replace(/(....)(..)(..T..)(..)/, "$1-$2-$3:$4:"));
    const signed = await signer.sign({ method: "POST", path, headers: signedHeaders, body: text }, { signingDate });
    expect(headers.get("authorization")).toBe(signed.headers.authorization);
  }
});
