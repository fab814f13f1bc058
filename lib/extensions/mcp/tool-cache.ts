import { join } from "node:path";
import type { ToolSpec } from "../../providers/model.ts";
import type { Runtime } from "../../runtime/context.ts";
import { sha256 } from "../../support/files.ts";
import { mapStrings, readVersioned, writeVersioned } from "../../support/json.ts";
import { serverAddress } from "./address.ts";
import type { Server } from "./definition.ts";

export interface ServerTool extends ToolSpec {
  /** A provider might refuse its schema, so it is never put in a request. */
  isOdd?: boolean;
}

/** What a server offered when it was last asked. Without `tools`, it has not yet answered in time. */
export interface ToolListing {
  askedAt: number;
  tools?: ServerTool[];
  instructions?: string;
}

/** Named after the whole definition and address, so that any change to a definition asks the server again. */
function cachePath(runtime: Runtime, server: Server): string {
  return join(
    runtime.workspace.stateDir,
    "mcp",
    `${sha256(JSON.stringify([server.definition, serverAddress(runtime, server)])).slice(0, 32)}.json`,
  );
}

export function cachedListing(runtime: Runtime, server: Server): ToolListing | undefined {
  return readVersioned(cachePath(runtime, server));
}

export function saveListing(runtime: Runtime, server: Server, listing: Omit<ToolListing, "askedAt">): void {
  const clean = mapStrings(listing, runtime.secrets.redact);
  writeVersioned(cachePath(runtime, server), { ...clean, askedAt: Date.now() });
}
