import { downloadCatalog } from "./download.ts";

declare const self: Worker;

// Parsing megabytes of JSON would stall the main thread. A failure leaves the catalog as it was.
self.onmessage = async ({ data: address }: MessageEvent<string>) => {
  self.postMessage(await downloadCatalog(address).catch(() => ""));
};
