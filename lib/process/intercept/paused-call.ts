import { ptr } from "bun:ffi";
import { readFileSync } from "node:fs";
import { constants } from "node:os";
import { pathFromText } from "../../support/path-bytes.ts";
import { errnoReader, libc } from "../libc.ts";
import { type CallName, localConventions } from "./calls.ts";

// The requests of linux/seccomp.h.
const [receiveRequest, sendRequest, setFlagsRequest] = [0xc0502100, 0xc0182101, 0x40082104];
const [wakeOnSameCpu, letItContinue] = [1, 1];

/** A system call that waits for an answer. It is valid until the next is received. */
export interface PausedCall {
  /** The calling thread. */
  thread: number;
  number: number;
  name: CallName | undefined;
  /** An argument that is a C `int`. */
  integer(index: number): number;
  address(index: number): bigint;
}

// `struct seccomp_notif` and `struct seccomp_notif_resp`.
const notification = new BigUint64Array(10);
const fields = new Int32Array(notification.buffer);
const response = new BigUint64Array(3);
const responseFields = new Int32Array(response.buffer);
const [notificationAddress, responseAddress] = [ptr(notification), ptr(response)];
const lastErrno = errnoReader();

/** From Linux 6.6, the caller and the listener can hand one CPU back and forth, which halves the pause. */
export function shortenPauses(descriptor: number): void {
  libc().ioctl(descriptor, setFlagsRequest, wakeOnSameCpu);
}

/** The next paused call. There is none if its caller was killed meanwhile. */
export function receiveCall(descriptor: number): PausedCall | undefined {
  notification.fill(0n);
  if (libc().ioctl(descriptor, receiveRequest, notificationAddress) !== 0) return undefined;
  const number = fields[4] as number;
  const convention = localConventions.find(({ audit }) => audit === (fields[5] as number) >>> 0);
  return {
    thread: fields[2] as number,
    number,
    name: convention?.names.get(number),
    integer: (index) => fields[8 + 2 * index] as number,
    address: (index) => BigInt.asUintN(convention?.is32Bit ? 32 : 64, notification[4 + index] as bigint),
  };
}

/** Lets the last call that was received go on, or fails it with `errno`. */
export function answerCall(descriptor: number, errno = 0): void {
  response[0] = notification[0] as bigint;
  responseFields[4] = -errno;
  responseFields[5] = errno === 0 ? letItContinue : 0;
  // A signal to this thread can interrupt the answer, and the caller would then wait for ever.
  while (libc().ioctl(descriptor, sendRequest, responseAddress) !== 0 && lastErrno() === constants.errno.EINTR);
}

/** The caller has shut its memory to other processes, as key agents do. */
export class UnreadableCaller extends Error {}

const [pageSize, pageMask] = [4096, 4095n];
const pathLengths = [256, pageSize];
const memory = Buffer.alloc(pageSize);
const localRange = BigUint64Array.of(BigInt(ptr(memory)), BigInt(pageSize));
const remoteRanges = new BigUint64Array(4);

/** Copies up to `length` bytes of the caller's memory into `memory`, and gives their number: 0 at a bad address. */
function copyMemory(thread: number, address: bigint, length: number): number {
  // The kernel reads whole ranges only, and the page after the data may not be mapped.
  const inFirstPage = Math.min(length, pageSize - Number(address & pageMask));
  remoteRanges[0] = address;
  remoteRanges[1] = BigInt(inFirstPage);
  if (inFirstPage < length) remoteRanges.set([address + BigInt(inFirstPage), BigInt(length - inFirstPage)], 2);
  const count = libc().process_vm_readv(thread, localRange, 1, remoteRanges, inFirstPage < length ? 2 : 1, 0);
  if (count < 0 && lastErrno() === constants.errno.EPERM) throw new UnreadableCaller();
  return Math.max(0, count);
}

/** Up to `length` bytes of the caller's memory, valid until the next read. */
export function readMemory({ thread }: PausedCall, address: bigint, length: number): Buffer {
  return memory.subarray(0, copyMemory(thread, address, length));
}

/** A path in the caller's memory. Most are short, so little is read at first. */
export function readPath({ thread }: PausedCall, address: bigint): string | undefined {
  for (const length of pathLengths) {
    const count = copyMemory(thread, address, length);
    const end = memory.indexOf(0);
    if (end >= 0 && end < count) return pathFromText(memory.toString("utf8", 0, end), () => memory.subarray(0, end));
  }
  return undefined;
}

function readProcessFile(thread: number, name: string): string | undefined {
  try {
    return readFileSync(`/proc/${thread}/${name}`, "latin1").trim();
  } catch {
    return undefined;
  }
}

export const programOf = (thread: number): string => readProcessFile(thread, "comm") ?? "a program";

export const processOf = (thread: number): number =>
  Number(/^Tgid:\s*(\d+)/m.exec(readProcessFile(thread, "status") ?? "")?.[1] ?? thread);

/** Whether a thread may still be inside a call that it was allowed to go on with. */
export function mayBeInCall(thread: number, number: number): boolean {
  const [current] = readProcessFile(thread, "syscall")?.split(" ", 1) ?? [];
  return current === "running" || current === String(number);
}
