// An MCP server on stdio that bends the protocol as real ones do. Its tool `echo` answers with what it is given.
const schema = (properties, more = {}) => ({ type: "object", properties, ...more });

const pages = {
  first: {
    tools: [
      { name: "echo", inputSchema: schema({ answer: {} }) },
      { name: "env", description: null },
      { name: "files.delete", inputSchema: {} },
      null,
      { name: 7 },
    ],
    nextCursor: "second",
  },
  second: {
    tools: [
      { name: "bad_type", inputSchema: schema({ a: { type: "int" } }) },
      { name: "bad_field", inputSchema: schema({ "filter[a b]": { type: "string" } }) },
      { name: "bad_required", inputSchema: schema({ a: { type: "string", required: true } }) },
      { name: "bad_ref", inputSchema: schema({ a: { $ref: "#/$defs/Missing" } }) },
      { name: "bad_root", inputSchema: { type: "string" } },
    ],
    nextCursor: "second",
  },
};

function answerTo(method, params) {
  if (method === "initialize") {
    const serverInfo = { name: "odd", version: "1" };
    return { result: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo } };
  }
  if (method === "tools/list") return { result: pages[params?.cursor ?? "first"] };
  const text = params.name === "env" ? Object.keys(process.env).sort().join(" ") : `ran ${params.name}`;
  return params.arguments.answer ?? { result: { content: [{ type: "text", text }] } };
}

console.log('Listening…\n{"level": "info", "id": 0}');
for await (const line of console) {
  const { id, method, params } = JSON.parse(line || "{}");
  if (id !== undefined)
    process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, ...answerTo(method, params) })}\r\n`);
}
