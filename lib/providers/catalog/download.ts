import { CadetError } from "../../support/errors.ts";
import { parseAddress } from "../connectors/connection.ts";
import { requestJson } from "../json-request.ts";
import { compactCatalog } from "./compact.ts";

/** Fetches a models.dev `api.json`, and gives it as a catalog. */
export async function downloadCatalog(address: string, signal?: AbortSignal): Promise<string> {
  const url = parseAddress(address);
  const { ok, status, body } = await requestJson(url, { signal, timeoutMs: 60_000 });
  if (!ok) throw new CadetError(`${url.host} answered HTTP ${status} for the catalog. Check ai.catalogUrl.`);
  return compactCatalog(body, { generated: new Date().toISOString(), source: url.host });
}
