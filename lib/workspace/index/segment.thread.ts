import { buildSegment, type SegmentBatch } from "./engine.ts";

declare const self: Worker;

self.onmessage = async ({ data }: MessageEvent<SegmentBatch>) => {
  self.postMessage(await buildSegment(data));
  // Left to itself the collector lets the heap grow to several times what one segment needs.
  Bun.gc(true);
};
