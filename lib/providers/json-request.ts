import { CadetError } from "../support/errors.ts";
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
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of response.body ?? []) {
      size += chunk.length;
      if (size > maxBytes) break;
      chunks.push(chunk);
    }
  } catch (error) {
    init.signal?.throwIfAborted();
    throw networkError(url, error);
  }
  if (size > maxBytes) throw new CadetError(`${url.host} sent more than ${formatBytes(maxBytes)}. Check the address.`);
  const body = await new Blob(chunks).json().catch(() => undefined);
  return { ok: response.ok, status: response.status, body };
}
