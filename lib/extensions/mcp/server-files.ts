import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { applyEdits, modify } from "jsonc-parser";
import type { Runtime } from "../../runtime/context.ts";
import { isSecretName } from "../../security/redaction/names.ts";
import { keepingTrust } from "../../security/trust.ts";
import { CadetError } from "../../support/errors.ts";
import { readTextIfPresent, withLock, writeAtomic } from "../../support/files.ts";
import { type Fields, isRecord } from "../../support/json.ts";
import { parseSetup, userServerFile } from "../setup-files.ts";
import type { SetupScope } from "../sources.ts";
import { type Server, serverName } from "./definition.ts";
import { serversIn } from "./servers.ts";

/** The file of each scope that cadet writes. Other agents' files are only read. */
const fileOf = ({ workspace }: Runtime, scope: SetupScope): string =>
  scope === "user" ? userServerFile(workspace) : join(workspace.root, ".mcp.json");

/** Sets or removes one server, and keeps the rest of the file as it was written. */
async function edit(runtime: Runtime, scope: SetupScope, name: string, definition?: Fields): Promise<string> {
  const path = fileOf(runtime, scope);
  const change = () =>
    withLock(userServerFile(runtime.workspace), () => {
      const text = readTextIfPresent(path)?.trim() || '{\n  "mcpServers": {}\n}';
      const content = parseSetup({ path, text });
      const present = Object.keys(serversIn({ path, text, scope, folder: dirname(path) })).find(
        (key) => serverName(key) === name,
      );
      if (definition && present) throw new CadetError(`${path} already has ${name}. Run \`mcp remove ${name}\` first.`);
      const wrapper = ["mcpServers", "servers"].find((key) => isRecord(content[key]));
      const parent = wrapper ? [wrapper] : Object.values(content).some(isRecord) ? [] : ["mcpServers"];
      const formattingOptions = { insertSpaces: true, tabSize: 2 };
      const edits = modify(text, [...parent, present ?? name], definition, { formattingOptions });
      const mode = scope === "user" ? 0o600 : existsSync(path) ? statSync(path).mode & 0o777 : 0o644;
      writeAtomic(path, `${applyEdits(text, edits)}\n`, mode);
    });
  await (scope === "project" ? keepingTrust(runtime.workspace, path, change) : change());
  return path;
}

/** Gives the path of the file that the server was saved in. */
export function addServer(runtime: Runtime, scope: SetupScope, name: string, definition: Fields): Promise<string> {
  const values = [definition.env, definition.headers, definition.oauth].filter(isRecord).flatMap(Object.entries);
  const [secret] = values.find(([key, value]) => isSecretName(key) && value && !value.includes("${")) ?? [];
  if (secret && scope === "project") {
    throw new CadetError(
      `The value of ${secret} would be saved in the project. Write it as '\${VARIABLE}', or leave out --project.`,
    );
  }
  return edit(runtime, scope, name, definition);
}

export function removeServer(runtime: Runtime, { name, file }: Server): Promise<string> {
  if (file && file.path === fileOf(runtime, file.scope)) return edit(runtime, file.scope, name);
  const origin = file?.path ?? "the editor";
  throw new CadetError(`${name} comes from ${origin}. Remove it there, or run \`mcp disable ${name}\`.`);
}
