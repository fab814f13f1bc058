import { join } from "node:path";
import { tempProject } from "../support/project.ts";
import { openTerminal } from "../support/terminal.ts";
import { withBrowser } from "./browser.ts";

// What the conformance suite starts: it uses cadet's commands on the scenario's server, as a user would.
const url = process.argv.at(-1);
const scenario = process.env.MCP_CONFORMANCE_SCENARIO;
const given = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const oauth = {
  clientId: given.client_id,
  clientSecret: given.client_secret,
  // Only ever sent as the client's id.
  clientMetadataUrl: "https://conformance-test.local/client-metadata.json",
};

using project = tempProject();
const env = withBrowser(project);
project.write(join(project.cadetHome, "mcp.json"), JSON.stringify({ mcpServers: { server: { url, oauth } } }));

async function mcp(verb, ...args) {
  const outcome = await project.run(["mcp", verb, "server", ...args], { env });
  console.error(outcome.stderr);
  return outcome.code;
}

async function signedIn() {
  const code = await mcp("login");
  if (code !== 0 || !scenario.includes("step-up")) return code;
  // The call is refused for want of a scope, which the next sign-in asks for.
  await mcp("call", "test-tool");
  return (await mcp("login")) || mcp("call", "test-tool");
}

/** Answers the server's form at a terminal. A choice has no default there, but the default is listed first. */
async function acceptDefaults() {
  await using terminal = openTerminal(project, ["mcp", "call", "server", "test_client_elicitation_defaults"]);
  for (const [question, answer] of [
    ["Answer it?", "y"],
    ["(John Doe)", ""],
    ["(30)", ""],
    ["(95.5)", ""],
    ["Number or name", "1"],
    ["[Y/n]", ""],
  ]) {
    await terminal.waitFor(question);
    terminal.type(`${answer}\r`);
  }
  return await terminal.child.exited;
}

const plain = {
  "elicitation-sep1034-client-defaults": acceptDefaults,
  initialize: () => mcp("tools"),
  tools_call: () => mcp("call", "add_numbers", '{"a":1,"b":2}'),
  "sse-retry": () => mcp("call", "test_reconnection"),
};
process.exitCode = await (plain[scenario] ?? signedIn)();
