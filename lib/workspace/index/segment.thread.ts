import { buildSegment, type SegmentBatch } from "./segment.ts";

declare const self: Worker;

self.onmessage = ({ data }: MessageEvent<SegmentBatch>) => {
  self.postMessage(buildSegment(data));
  // Left to itself the collector lets the heap grow to several times what one segment needs.
  Bun.gc(true);
};
