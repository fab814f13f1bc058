import { EventStreamCodec } from "@smithy/eventstream-codec";
import { parseObject } from "../../support/json.ts";
import { BrokenReply, ErrorReply } from "../failures.ts";
import type { Framing } from "./protocol.ts";

const largestFrame = 25 * 1024 ** 2;

/** Amazon's binary event stream: frames that start with their own length and end with a checksum. */
export function eventStream(onEvent: (json: string) => void): Framing {
  const textOf = (bytes: Uint8Array) => new TextDecoder().decode(bytes);
  const codec = new EventStreamCodec(textOf, (text) => Buffer.from(text));
  const decode = (frame: Uint8Array) => {
    try {
      return codec.decode(frame);
    } catch {
      throw new BrokenReply("sent a damaged frame");
    }
  };
  let held = Buffer.alloc(0);
  return {
    feed(bytes) {
      held = Buffer.concat([held, bytes]);
      while (held.length >= 4) {
        const length = held.readUInt32BE();
        // These bytes are not a frame, so they are dropped. The caller then reports the missing stop reason.
        if (length > largestFrame) held = Buffer.alloc(0);
        if (held.length < length) return;
        const { headers, body } = decode(held.subarray(0, length));
        held = held.subarray(length);
        const type = (headers[":exception-type"] ?? headers[":error-code"])?.value;
        if (type) throw new ErrorReply({ type, message: parseObject(textOf(body))?.message ?? type });
        onEvent(textOf(body));
      }
    },
    end() {},
  };
}
