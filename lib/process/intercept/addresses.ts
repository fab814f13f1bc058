import type { CallName } from "./calls.ts";
import { type PausedCall, readMemory } from "./paused-call.ts";

const [ipv4, ipv6] = [2, 10];
const addressBytes = 24;
/** The size of `struct mmsghdr`, and the most that one call takes. Like `struct msghdr`, it starts with its address. */
const [messageBytes, maxMessages] = [64, 1024];
const namePort = 53;

export const networkCalls = new Set<CallName | undefined>(["connect", "sendto", "sendmsg", "sendmmsg"]);

function pointerAt(call: PausedCall, address: number): number {
  const bytes = readMemory(call, address, 8);
  return bytes.length === 8 ? bytes.readUIntLE(0, 6) + bytes.readUInt8(6) * 2 ** 48 : 0;
}

function socketAddresses(call: PausedCall): number[] {
  switch (call.name) {
    case "connect":
      return [call.address(1)];
    case "sendto":
      return [call.address(4)];
    case "sendmsg":
      return [pointerAt(call, call.address(1))];
    case "sendmmsg":
      return Array.from({ length: Math.min(call.integer(2) >>> 0, maxMessages) }, (_, index) =>
        pointerAt(call, call.address(1) + index * messageBytes),
      );
    default:
      return [];
  }
}

/** The host in a `struct sockaddr`, in the form that a URL gives it. */
function hostOf(address: Buffer): string | undefined {
  const family = address.length >= 8 ? address.readUInt16LE() : undefined;
  if (family === ipv4) return address.subarray(4, 8).join(".");
  if (family !== ipv6 || address.length < addressBytes) return undefined;
  const digits = address.toString("hex", 8, 24);
  if (digits.startsWith("00000000000000000000ffff")) return address.subarray(20, 24).join(".");
  return new URL(`http://[${digits.replace(/(.{4})(?!$)/g, "$1:")}]`).hostname;
}

/** Where a call would send data, if that is beyond this machine. A name server on loopback passes questions on. */
export function remoteAddressOf(call: PausedCall): string | undefined {
  for (const pointer of socketAddresses(call)) {
    const address = pointer === 0 ? undefined : readMemory(call, pointer, addressBytes);
    const host = address && hostOf(address);
    if (!address || !host) continue;
    const port = address.readUInt16BE(2);
    if (port === namePort || !/^(127\..*|0\.0\.0\.0|\[::1?\])$/.test(host)) return `${host}:${port}`;
  }
  return undefined;
}
