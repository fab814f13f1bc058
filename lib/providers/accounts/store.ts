import { existsSync } from "node:fs";
import { join } from "node:path";
import { CadetError } from "../../support/errors.ts";
import { readTextIfPresent } from "../../support/files.ts";
import { parseJson } from "../../support/json.ts";
import type { Connector } from "../connectors/connector.ts";

export function accountFile({ auth }: Connector, home: string): string {
  return join(home, `${auth}-auth.json`);
}

export function hasAccountFile(connector: Connector, home: string): boolean {
  return existsSync(accountFile(connector, home));
}

/** A file that cannot be understood is reported and left alone, as it may hold a newer cadet's tokens. */
export function readAccountFile<T>(path: string, shape: { allows(data: unknown): data is T }): T | undefined {
  const text = readTextIfPresent(path);
  if (text === undefined) return undefined;
  const data = parseJson(text);
  if (shape.allows(data)) return data;
  throw new CadetError(`${path} is damaged, or from another version of cadet. Delete it, then sign in again.`);
}
