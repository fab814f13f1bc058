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
  address(index: number): number;
}

// `struct seccomp_notif` and `struct seccomp_notif_resp`. Each array whose address is kept is made over a buffer,
// since the engine moves the content of one that has none.
const notification = new Int32Array(new ArrayBuffer(80));
const response = new Int32Array(new ArrayBuffer(24));
const [notificationAddress, responseAddress] = [ptr(notification), ptr(response)];
const lastErrno = errnoReader();

/** From Linux 6.6, the listener and a caller can each wake the other on its own core. */
export function shareCoreWithCallers(descriptor: number, shares: boolean): void {
  libc().ioctl(descriptor, setFlagsRequest, shares ? wakeOnSameCpu : 0);
}

const conventions = new Map(localConventions.map((convention) => [convention.audit | 0, convention]));
const lowHalf = 2 ** 32;

const integer = (index: number): number => notification[8 + 2 * index] as number;

function address(index: number): number {
  const is32Bit = conventions.get(notification[5] as number)?.is32Bit;
  // On arm64 the top byte may be a tag.
  const high = is32Bit ? 0 : (notification[9 + 2 * index] as number) & 0xffffff;
  return high * lowHalf + (integer(index) >>> 0);
}

/** The next paused call. There is none if its caller was killed meanwhile. */
export function receiveCall(descriptor: number): PausedCall | undefined {
  notification.fill(0);
  if (libc().ioctl(descriptor, receiveRequest, notificationAddress) !== 0) return undefined;
  const number = notification[4] as number;
  const name = conventions.get(notification[5] as number)?.names.get(number);
  return { thread: notification[2] as number, number, name, integer, address };
}

/** Lets the last call that was received go on, or fails it with `errno`. */
export function answerCall(descriptor: number, errno = 0): void {
  // The first two halves are the call's id.
  response[0] = notification[0] as number;
  response[1] = notification[1] as number;
  response[4] = -errno;
  response[5] = errno === 0 ? letItContinue : 0;
  // A signal to this thread can interrupt the answer, and the caller would then wait for ever.
  while (libc().ioctl(descriptor, sendRequest, responseAddress) !== 0 && lastErrno() === constants.errno.EINTR);
}

/** The caller has shut its memory to other processes, as key agents do. */
export class UnreadableCaller extends Error {}

const pageSize = 4096;
const pathLengths = [256, pageSize];
const memory = Buffer.from(new ArrayBuffer(pageSize));
/**
 * Three of `struct iovec`, in halves: `memory`, and then two ranges of the caller's. They share one array because an
 * address keeps nothing alive: an array that no function uses is freed.
 */
const ranges = new Uint32Array(new ArrayBuffer(48));
const [localAddress, remoteAddress] = [ptr(ranges), ptr(ranges, 16)];

function setRange(index: number, start: number, length: number): void {
  ranges[4 * index] = start;
  ranges[4 * index + 1] = start / lowHalf;
  ranges[4 * index + 2] = length;
}

setRange(0, ptr(memory), pageSize);

/** Copies up to `length` bytes of the caller's memory into `memory`, and gives their number: 0 at a bad address. */
function copyMemory(thread: number, address: number, length: number): number {
  // The kernel reads whole ranges only, and the page after the data may not be mapped.
  const inFirstPage = Math.min(length, pageSize - (address & (pageSize - 1)));
  setRange(1, address, inFirstPage);
  setRange(2, address + inFirstPage, length - inFirstPage);
  const count = libc().process_vm_readv(thread, localAddress, 1, remoteAddress, inFirstPage < length ? 2 : 1, 0);
  if (count >= 0) return count;
  const { EFAULT, EPERM, ESRCH } = constants.errno;
  const errno = lastErrno();
  if (errno === EFAULT || errno === ESRCH) return 0;
  // A call that is let through unread would be neither saved nor guarded.
  throw errno === EPERM ? new UnreadableCaller() : new Error(`A program's memory could not be read (error ${errno}).`);
}

/** Up to `length` bytes of the caller's memory, valid until the next read. */
export function readMemory({ thread }: PausedCall, address: number, length: number): Buffer {
  return memory.subarray(0, copyMemory(thread, address, length));
}

/** A path in the caller's memory. Most are short, so little is read at first. */
export function readPath({ thread }: PausedCall, address: number): string | undefined {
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
