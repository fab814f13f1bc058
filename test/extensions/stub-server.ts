import { appendFileSync } from "node:fs";

// An MCP server on stdio. Arguments: its number of tools, and a file that gets a line each time it starts.
const [count = "1", log] = process.argv.slice(2);
if (log) appendFileSync(log, `${process.pid}\n`);

const tools = Array.from({ length: Number(count) }, (_, index) => ({
  name: `tool_${index}`,
  description: "Gives back its input, and can be told to stop or to hang.",
  inputSchema: { type: "object", properties: { text: { type: "string", description: "What to give back" } } },
})).reverse();

for await (const line of console) {
  if (!line) continue;
  const { id, method, params } = JSON.parse(line);
  const text = params?.arguments?.text;
  if (text === "stop") process.exit(1);
  if (id === undefined || text === "hang") continue;
  const results = {
    initialize: {
      protocolVersion: "2025-06-18",
      capabilities: { tools: {} },
      serverInfo: { name: "stub", version: "1" },
    },
    "tools/list": { tools },
    "tools/call": {
      content: [{ type: "text", text: `${params?.name}: ${text} ${process.env.GREETING ?? ""}`.trim() }],
    },
  };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, result: results[method] ?? {} }));
}
