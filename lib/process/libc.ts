import { dlopen } from "bun:ffi";
import { once } from "../support/scoped.ts";

/** The few Linux calls that Bun does not expose. musl answers to glibc's file name too. */
export const libc = once(
  () =>
    dlopen("libc.so.6", {
      syscall: { args: ["i64", "i64", "i64", "i64", "i64"], returns: "i32" },
      prctl: { args: ["i32", "i64", "i64", "i64", "i64"], returns: "i32" },
      pipe2: { args: ["ptr", "i32"], returns: "i32" },
    }).symbols,
);
