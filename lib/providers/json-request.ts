import { CadetError } from "../support/errors.ts";
import { decodeText, readUpTo } from "../support/files.ts";
import { parseJson } from "../support/json.ts";
import { formatBytes } from "../support/text.ts";
import { type GuardedInit, guardedFetch, networkError } from "./http.ts";

const maxBytes = 64 * 1024 * 1024;

export interface JsonReply {
  ok: boolean;
  status: number;
  /** `undefined` when the answer is not JSON. */
  body: unknown;
}

/** Asks for a JSON document of bounded size: a model list, a token, the catalog. */
export async function requestJson(address: string | URL, init: GuardedInit = {}): Promise<JsonReply> {
  const url = new URL(address);
  const headers = new Headers(init.headers);
  headers.set("accept", "application/json");
  const response = await guardedFetch(url, { ...init, headers });
  const bytes = await readUpTo(response.body, maxBytes).catch((error) => {
    init.signal?.throwIfAborted();
    throw networkError(url, error);
  });
  if (!bytes) throw new CadetError(`${url.host} sent more than ${formatBytes(maxBytes)}. Check the address.`);
  return { ok: response.ok, status: response.status, body: parseJson(decodeText(bytes)) };
}
