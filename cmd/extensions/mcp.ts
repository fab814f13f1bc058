import { type } from "arktype";
import { defineCommand, defineVerbs } from "../../lib/commands/command.ts";
import { reloadExtensions } from "../../lib/extensions/lifecycle.ts";
import { type RemoteAddress, serverAddress } from "../../lib/extensions/mcp/address.ts";
import { parseToolInput } from "../../lib/extensions/mcp/command.ts";
import { type Server, serverName } from "../../lib/extensions/mcp/definition.ts";
import { forgetSignIn } from "../../lib/extensions/mcp/oauth.ts";
import { configuredServers, findServer, targetOf } from "../../lib/extensions/mcp/servers.ts";
import type { ServerTool } from "../../lib/extensions/mcp/tool-cache.ts";
import { cachedListing } from "../../lib/extensions/mcp/tool-cache.ts";
import { plainToolName, toolName } from "../../lib/extensions/mcp/tools.ts";
import type { Runtime } from "../../lib/runtime/context.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { didYouMean } from "../../lib/support/suggest.ts";
import { columns, headline } from "../../lib/support/text.ts";
import { untilAborted } from "../../lib/support/time.ts";
import { displayPath } from "../../lib/workspace/workspace.ts";
import { add } from "./mcp-add.ts";
import { setSwitch, switchVerbs } from "./switch.ts";

const named = { input: type({ name: "string" }), args: { name: { help: "The server", positional: true } } } as const;

function enabledServer(runtime: Runtime, name: string): Server {
  const server = findServer(runtime, name);
  if (server.forbiddenBy) throw new CadetError(`${server.name} is turned off by ${server.forbiddenBy}.`);
  if (!server.enabled)
    throw new CadetError(`${server.name} is disabled. The user can run \`mcp enable ${server.name}\`.`);
  return server;
}

function remoteAddress(runtime: Runtime, server: Server): RemoteAddress {
  const address = serverAddress(runtime, server);
  if (address.type === "stdio") throw new CadetError(`${server.name} is a local program, which has no sign-in.`);
  return address;
}

const list = defineCommand({
  about: "List the servers, connect to each and refresh its tools",
  input: type({ "quick?": "boolean" }),
  args: { quick: { help: "Do not connect", alias: "q" } },
  access: () => [{ kind: "setup" }],
  async run({ quick }, { runtime, workspace, signal }) {
    const check = quick ? undefined : (await import("../../lib/extensions/mcp/status.ts")).checkServer;
    const data = await Promise.all(
      configuredServers(runtime).map(async (server) => ({
        name: server.name,
        description: targetOf(server.definition),
        enabled: server.enabled,
        file: server.file ? displayPath(workspace, server.file.path) : "the editor",
        ...((await check?.(runtime, server, signal)) ?? { status: server.enabled ? "Enabled." : "Disabled." }),
      })),
    );
    if (check) reloadExtensions(runtime);
    const text = data
      .map(({ name, description, file, status }) =>
        `${name}: ${status}\n${description}\nfrom ${file}`.replaceAll("\n", "\n  "),
      )
      .join("\n");
    return { text, data, note: data.length === 0 ? "There are no MCP servers. Add one with `mcp add`." : undefined };
  },
});

const remove = defineCommand({
  about: "Remove a server from your list or the project's .mcp.json",
  ...named,
  access: () => [{ kind: "setup" }],
  async run({ name }, { runtime, workspace }) {
    const { removeServer } = await import("../../lib/extensions/mcp/server-files.ts");
    const server = findServer(runtime, name);
    const path = await removeServer(runtime, server);
    await setSwitch(runtime, "mcp.enabled", server.name);
    return { text: `Removed ${server.name} from ${displayPath(workspace, path)}.` };
  },
});

const tools = defineCommand({
  about: "List a server's tools, or show one with the schema of its input",
  input: type({ name: "string", "tool?": "string" }),
  args: { ...named.args, tool: { help: "One of its tools", positional: true } },
  access: () => [],
  async run({ name, tool }, { runtime, signal }) {
    const server = enabledServer(runtime, name);
    const ask = async () => (await import("../../lib/extensions/mcp/connection.ts")).listTools(runtime, server);
    const all = cachedListing(runtime, server)?.tools ?? (await untilAborted(ask(), signal)).tools ?? [];
    const commandOf = (item: ServerTool) => plainToolName(server.name, item.name, all);
    if (!tool)
      return {
        text: columns(all.map((item) => [commandOf(item), headline(item.description, 120)])),
        data: all,
      };
    const found = all.find((item) =>
      [item.name, serverName(item.name), commandOf(item), toolName(server.name, item.name)].includes(tool),
    );
    const names = all.map((item) => item.name);
    if (!found) throw new CadetError(`${server.name} has no tool "${tool}".${didYouMean(tool, names)}`);
    return {
      text: `${commandOf(found)}: ${found.description}\nInput: ${JSON.stringify(found.parameters)}`,
      data: found,
    };
  },
});

const call = defineCommand({
  about: "Call a server's tool",
  input: type({ name: "string", tool: "string", "input?": "string" }),
  args: {
    ...named.args,
    tool: { help: "The tool", positional: true },
    input: { help: "Its input, as a JSON object", positional: true },
  },
  access: () => [{ kind: "setup" }],
  async run({ name, tool, input }, context) {
    const { callTool } = await import("../../lib/extensions/mcp/call.ts");
    return callTool(enabledServer(context.runtime, name), tool, parseToolInput(input), context);
  },
});

const login = defineCommand({
  about: "Sign in to a server in the browser",
  ...named,
  access: () => [{ kind: "setup" }],
  async run({ name }, context) {
    const { runtime } = context;
    const { signIn } = await import("../../lib/extensions/mcp/login.ts");
    const { checkServer } = await import("../../lib/extensions/mcp/status.ts");
    const server = findServer(runtime, name);
    await signIn(server, remoteAddress(runtime, server), context);
    reloadExtensions(runtime);
    return { text: `Signed in to ${server.name}.`, note: (await checkServer(runtime, server, context.signal)).status };
  },
});

const logout = defineCommand({
  about: "Delete the saved tokens of a server",
  ...named,
  access: () => [{ kind: "setup" }],
  run({ name }, { runtime }) {
    const server = findServer(runtime, name);
    const forgotten = forgetSignIn(runtime, remoteAddress(runtime, server));
    return { text: forgotten ? `Signed out of ${server.name}.` : `You are not signed in to ${server.name}.` };
  },
});

const switches = switchVerbs("mcp.enabled", "server", findServer);

export default defineVerbs({ list, add, remove, ...switches, login, logout, tools, call }, "list");
