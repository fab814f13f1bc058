import { ptr } from "bun:ffi";
import { constants } from "node:fs";
import { constants as system } from "node:os";
import { once } from "../../support/scoped.ts";
import { forgoNewPrivileges, libc } from "../libc.ts";
import type { Sandbox } from "../sandbox.ts";
import { type CallName, type Convention, localConventions } from "./calls.ts";
import type { AddressRange } from "./own-memory.ts";
import { ownMemory } from "./own-memory.ts";

/** What is paused, besides every call that can change a file. */
export interface Traps extends Pick<Sandbox, "network"> {
  /** Opening a file to read it. Programs do that far more often than they write. */
  reads: boolean;
  /** Changes to a file's times or owner fail. Landlock does not cover those. */
  freezesAttributes: boolean;
}

/** An instruction of classic BPF. A jump counts the instructions that it skips. */
type Instruction = [code: number, skipIfTrue: number, skipIfFalse: number, value: number];

// Offsets in the kernel's `struct seccomp_data`. An argument has two halves, the low one first.
const [numberOffset, conventionOffset, callerOffset] = [0, 4, 8];
const argumentOffset = (index: number): number => 16 + 8 * index;

const load = (offset: number): Instruction => [0x20, 0, 0, offset];
const skipUnlessEqual = (value: number, count: number): Instruction => [0x15, 0, count, value];
const skipUnlessAnyBit = (bits: number, count: number): Instruction => [0x45, 0, count, bits];
const skipIfBelow = (value: number, count: number): Instruction => [0x35, 0, count, value];
const skipIfAbove = (value: number, count: number): Instruction => [0x25, count, 0, value];
const finish = (verdict: number): Instruction => [0x06, 0, 0, verdict];

const allow = finish(0x7fff0000);
const pause = finish(0x7fc00000);
const fail = (errno: number): Instruction => finish(0x00050000 | errno);

const { EACCES, ENOSYS } = system.errno;
export const writeFlags = constants.O_WRONLY | constants.O_RDWR | constants.O_CREAT | constants.O_TRUNC;
const x32Bit = 0x40000000;
const [localFamily, packetFamily] = [1, 17];

/** Runs `then` if the address at an offset is in one of the ranges. */
function ifWithin(offset: number, ranges: AddressRange[], then: Instruction[]): Instruction[] {
  const low = (address: bigint) => Number(BigInt.asUintN(32, address));
  return ranges.flatMap(([start, end]) => [
    load(offset + 4),
    skipUnlessEqual(Number(start >> 32n), then.length + 3),
    load(offset),
    skipIfBelow(low(start), then.length + 1),
    skipIfAbove(low(end - 1n), then.length),
    ...then,
  ]);
}

const ownAddresses = once(ownMemory);

function openRule(flagsArgument: number, { reads }: Traps): Instruction[] {
  const flags = load(argumentOffset(flagsArgument));
  if (!reads) return [flags, skipUnlessAnyBit(writeFlags, 1), pause, allow];
  const { library, constants: paths } = ownAddresses();
  return [
    ...[flags, skipUnlessAnyBit(constants.O_DIRECTORY, 1), allow],
    ...[skipUnlessAnyBit(writeFlags, 1), pause],
    ...ifWithin(callerOffset, library, ifWithin(argumentOffset(flagsArgument - 1), paths, [allow])),
    pause,
  ];
}

function socketRule({ is32Bit }: Convention, { network }: Traps): Instruction[] {
  const family = load(argumentOffset(0));
  if (network === "none") return [fail(EACCES)];
  // A 32-bit program's addresses are laid out differently and are not read, so it gets no network at all.
  if (is32Bit) return [family, skipUnlessEqual(localFamily, 1), allow, fail(EACCES)];
  return [family, skipUnlessEqual(packetFamily, 1), fail(EACCES), allow];
}

/** The instructions that decide one call. With none, it is allowed. */
function ruleFor(name: CallName, convention: Convention, traps: Traps): Instruction[] {
  const limitsNetwork = traps.network !== "any";
  switch (name) {
    case "open":
      return openRule(1, traps);
    case "openat":
      return openRule(2, traps);
    case "io_uring_setup":
      // Its operations pass no filter. Programs take this answer for an old kernel, and use the plain calls.
      return [fail(ENOSYS)];
    case "utimensat":
    case "chown":
    case "lchown":
    case "fchown":
    case "fchownat":
      return traps.freezesAttributes ? [fail(EACCES)] : [];
    case "socket":
      return limitsNetwork ? socketRule(convention, traps) : [];
    case "socketcall":
      return limitsNetwork ? [fail(EACCES)] : [];
    case "connect":
    case "sendmsg":
    case "sendmmsg":
      return limitsNetwork ? [pause] : [];
    case "sendto":
      // With no address, it goes where `connect` was allowed to.
      return limitsNetwork ? [load(argumentOffset(5)), skipUnlessEqual(0, 1), allow, pause] : [];
    default:
      return [pause];
  }
}

function rulesOf(convention: Convention, traps: Traps): Instruction[] {
  const rules = [...convention.names].flatMap(([number, name]) => {
    const rule = ruleFor(name, convention, traps);
    return rule.length > 0 ? [skipUnlessEqual(number, rule.length), ...rule] : [];
  });
  // x32 programs use the 64-bit convention with other numbers. They are refused, as most kernels refuse them.
  return [load(numberOffset), skipUnlessAnyBit(x32Bit, 1), fail(ENOSYS), ...rules, allow];
}

function assemble(traps: Traps): Buffer {
  const program = localConventions.flatMap((convention) => {
    const rules = rulesOf(convention, traps);
    return [load(conventionOffset), skipUnlessEqual(convention.audit, rules.length), ...rules];
  });
  program.push(fail(ENOSYS));
  const bytes = Buffer.alloc(program.length * 8);
  for (const [index, [code, skipIfTrue, skipIfFalse, value]] of program.entries()) {
    bytes.writeUInt16LE(code, index * 8);
    bytes.writeUInt8(skipIfTrue, index * 8 + 2);
    bytes.writeUInt8(skipIfFalse, index * 8 + 3);
    bytes.writeUInt32LE(value, index * 8 + 4);
  }
  return bytes;
}

const seccompCall = process.arch === "x64" ? 317 : 277;
const setFilter = 1;
const [keepSpeculation, newListener, waitKillably] = [4, 8, 32];

/**
 * Puts the filter on the calling thread and all that it starts, for good. Gives the descriptor on which paused calls
 * arrive, or nothing if the kernel refuses, as it does when an outer process is already listening.
 */
export function installFilter(traps: Traps): number | undefined {
  const program = assemble(traps);
  const header = BigUint64Array.of(BigInt(program.length / 8), BigInt(ptr(program)));
  function install(): number | undefined {
    // Before Linux 5.19 a signal can interrupt a call that is already being looked at.
    for (const flags of [keepSpeculation | newListener | waitKillably, keepSpeculation | newListener]) {
      const descriptor = libc().syscall(seccompCall, setFilter, flags, ptr(header), 0);
      if (descriptor >= 0) return descriptor;
    }
    return undefined;
  }
  // The first try succeeds for an administrator, whose programs then keep their right to change user.
  const descriptor = install() ?? (forgoNewPrivileges() ? install() : undefined);
  // The kernel was given only the program's address, so the program must stay alive until here.
  program.fill(0);
  return descriptor;
}
