// lib/process/intercept pauses a program's system calls with seccomp, and says what each is about to do.
// This file lists the calls, and their numbers in each calling convention.

const conventions = [
  { cpu: "x64", audit: 0xc000003e, is32Bit: false },
  { cpu: "x64", audit: 0x40000003, is32Bit: true },
  { cpu: "arm64", audit: 0xc00000b7, is32Bit: false },
  { cpu: "arm64", audit: 0x40000028, is32Bit: true },
];

const none = -1;

/** The columns follow `conventions`: x86-64, i386, arm64 and 32-bit ARM. */
const numbers = {
  open: [2, 5, none, 5],
  openat: [257, 295, 56, 322],
  openat2: [437, 437, 437, 437],
  creat: [85, 8, none, 8],
  truncate: [76, 92, 45, 92],
  truncate64: [none, 193, none, 193],
  ftruncate: [77, 93, 46, 93],
  ftruncate64: [none, 194, none, 194],
  rename: [82, 38, none, 38],
  renameat: [264, 302, 38, 329],
  renameat2: [316, 353, 276, 382],
  unlink: [87, 10, none, 10],
  unlinkat: [263, 301, 35, 328],
  rmdir: [84, 40, none, 40],
  mkdir: [83, 39, none, 39],
  mkdirat: [258, 296, 34, 323],
  mknod: [133, 14, none, 14],
  mknodat: [259, 297, 33, 324],
  symlink: [88, 83, none, 83],
  symlinkat: [266, 304, 36, 331],
  link: [86, 9, none, 9],
  linkat: [265, 303, 37, 330],
  chmod: [90, 15, none, 15],
  fchmod: [91, 94, 52, 94],
  fchmodat: [268, 306, 53, 333],
  fchmodat2: [452, 452, 452, 452],
  setsid: [112, 66, 157, 66],
  io_uring_setup: [425, 425, 425, 425],
  socket: [41, 359, 198, 281],
  socketcall: [none, 102, none, none],
  connect: [42, none, 203, none],
  sendto: [44, none, 206, none],
  sendmsg: [46, none, 211, none],
  sendmmsg: [307, none, 269, none],
  utimensat: [280, 320, 88, 348],
  chown: [92, 212, none, 212],
  lchown: [94, 198, none, 198],
  fchown: [93, 207, 55, 207],
  fchownat: [260, 298, 54, 325],
};

export type CallName = keyof typeof numbers;

export interface Convention {
  /** The kernel's `AUDIT_ARCH` value for it. */
  audit: number;
  is32Bit: boolean;
  names: Map<number, CallName>;
}

/** The conventions that a program on this machine can use. */
export const localConventions: Convention[] = conventions.flatMap(({ cpu, audit, is32Bit }, column) => {
  const names = new Map(Object.entries(numbers).map(([name, row]) => [row[column] as number, name as CallName]));
  names.delete(none);
  return cpu === process.arch ? { audit, is32Bit, names } : [];
});
