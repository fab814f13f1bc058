import { dlopen, read } from "bun:ffi";
import { once } from "../support/scoped.ts";

/** The Linux calls that Bun does not expose. musl answers to glibc's file name too. */
export const libc = once(
  () =>
    dlopen("libc.so.6", {
      syscall: { args: ["i64", "i64", "i64", "i64", "i64"], returns: "i32" },
      prctl: { args: ["i32", "i64", "i64", "i64", "i64"], returns: "i32" },
      fcntl: { args: ["i32", "i32", "i64"], returns: "i32" },
      ioctl: { args: ["i32", "u32", "i64"], returns: "i32" },
      pipe2: { args: ["ptr", "i32"], returns: "i32" },
      poll: { args: ["ptr", "i64", "i32"], returns: "i32" },
      readlinkat: { args: ["i32", "ptr", "ptr", "i64"], returns: "i32" },
      getsid: { args: ["i32"], returns: "i32" },
      waitid: { args: ["i32", "i32", "ptr", "i32"], returns: "i32" },
      process_vm_readv: { args: ["i32", "ptr", "i64", "ptr", "i64", "i64"], returns: "i32" },
      __errno_location: { args: [], returns: "ptr" },
    }).symbols,
);

/** `O_PATH`, which `node:fs` has no name for. */
export const openPathOnly = 0o10000000;

const errnoAddress = once(() => libc().__errno_location());

/** Gives a function that reads why this thread's last call failed. Ask for it first: looking it up may change that. */
export function errnoReader(): () => number {
  const address = errnoAddress();
  return () => read.i32(address as NonNullable<typeof address>);
}

/** Lets a thread without privileges restrict itself. Programs that it starts can then gain none, as `sudo` would. */
export function forgoNewPrivileges(): boolean {
  const setNoNewPrivileges = 38;
  return libc().prctl(setNoNewPrivileges, 1, 0, 0, 0) === 0;
}
