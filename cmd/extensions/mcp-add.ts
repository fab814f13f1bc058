import { type } from "arktype";
import { defineCommand } from "../../lib/commands/command.ts";
import { reloadExtensions } from "../../lib/extensions/lifecycle.ts";
import { configuredServers } from "../../lib/extensions/mcp/servers.ts";
import { CadetError } from "../../lib/support/errors.ts";
import type { Fields } from "../../lib/support/json.ts";
import { displayPath } from "../../lib/workspace/workspace.ts";

const input = type({
  name: type(/^[\w-]{1,40}$/).describe("at most 40 letters, digits, hyphens and underscores"),
  target: "string[] > 0",
  "env?": "string[]",
  "header?": "string[]",
  "sse?": "boolean",
  "client_id?": "string",
  "project?": "boolean",
});

function pairs(written: string[] | undefined, separator: string, form: string): Record<string, string> | undefined {
  const split = (pair: string) => {
    const at = pair.indexOf(separator);
    if (at < 1) throw new CadetError(`Write each as ${form}.`);
    return [pair.slice(0, at).trim(), pair.slice(at + 1).trim()];
  };
  return written?.length ? Object.fromEntries(written.map(split)) : undefined;
}

function definitionOf({ target, env, header, sse, client_id: clientId }: typeof input.infer): Fields {
  const [first = "", ...args] = target;
  if (!/^https?:\/\//i.test(first)) {
    if (header?.length || sse || clientId)
      throw new CadetError("--header, --sse and --client-id are for an http(s) address.");
    return { command: first, args, env: pairs(env, "=", "--env NAME=value") };
  }
  if (args.length > 0 || env?.length) throw new CadetError("An address takes no arguments or --env. Use --header.");
  const headers = pairs(header, ":", "--header 'Name: value'");
  return { type: sse ? "sse" : "http", url: first, headers, oauth: clientId ? { clientId } : undefined };
}

export const add = defineCommand({
  about: "Add a server: `mcp add docs https://example.com/mcp`, or `mcp add files -- npx -y some-server`",
  input,
  args: {
    name: { help: "Its name, which its tools' names start with", positional: true },
    target: { help: "An address, or a command after --", positional: "rest" },
    env: { help: "NAME=value for the command; may be repeated", alias: "e" },
    header: { help: "'Name: value' for the address; may be repeated", alias: "H" },
    sse: { help: "The address speaks the older SSE transport" },
    client_id: { help: "An OAuth client that is already registered" },
    project: { help: "Save it in the project's .mcp.json, not in your own list" },
  },
  access: () => [{ kind: "setup" }],
  async run(given, { runtime, workspace, signal }) {
    const [{ addServer }, { checkServer }] = await Promise.all([
      import("../../lib/extensions/mcp/server-files.ts"),
      import("../../lib/extensions/mcp/status.ts"),
    ]);
    const path = await addServer(runtime, given.project ? "project" : "user", given.name, definitionOf(given));
    reloadExtensions(runtime);
    const server = configuredServers(runtime).find(({ name }) => name === given.name);
    const shadowed =
      server && server.file?.path !== path && `The ${given.name} in ${server.file?.path} takes its place here.`;
    return {
      text: `Added ${given.name} to ${displayPath(workspace, path)}.`,
      note: server ? shadowed || (await checkServer(runtime, server, signal)).status : "Run `trust` to use that file.",
    };
  },
});
