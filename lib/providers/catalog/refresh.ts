import { statSync } from "node:fs";
import { writeAtomic } from "../../support/files.ts";
import { startThread } from "../../support/threads.ts";
import { cachePath } from "./catalog.ts";

const hourMs = 3_600_000;
const keepMs = 24 * hourMs;
/** Long enough that the first request is on its way, and that a short run never starts a download. */
const delayMs = 3000;

function ageOf(path: string): number {
  return Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
}

/** Renews a stale cache in the background. Nothing waits for it, and it does not keep the process alive. */
export function refreshCatalogLater(address: string, home: string): void {
  if (address) setTimeout(() => refreshIfStale(address, cachePath(home)).catch(() => {}), delayMs).unref();
}

async function refreshIfStale(address: string, cache: string): Promise<void> {
  // The stamp keeps an offline machine, or many runs at once, to one attempt an hour.
  const stamp = `${cache}.tried`;
  if (ageOf(cache) < keepMs || ageOf(stamp) < hourMs) return;
  writeAtomic(stamp, "");
  const thread = startThread("lib/providers/catalog/download.thread.ts");
  const catalog = await new Promise<string>((resolve) => {
    thread.onmessage = ({ data }) => resolve(data);
    thread.onerror = () => resolve("");
    thread.postMessage(address);
    thread.unref();
  });
  thread.terminate();
  if (catalog) writeAtomic(cache, catalog);
}
