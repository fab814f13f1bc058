import type { Sandbox } from "./sandbox.ts";

/** The `sandbox-exec` command line that confines a program on macOS. Paths go in as parameters, never as profile text. */
export function seatbeltPrefix({ writable, unreadable, readable, unwritable = [], network }: Sandbox): string[] {
  const parameters: string[] = [];
  const under = (paths: string[]) => paths.map((path) => `(subpath (param "P${parameters.push(path) - 1}"))`).join(" ");
  // A command's own descriptors, and the terminals that it opens, as under /dev/pts on Linux.
  const devices = '(subpath "/dev/fd") (regex #"^/dev/ttys[0-9]+$")';
  // Of the rules that match, the last one counts.
  const rules = [
    "(version 1) (allow default)",
    writable && `(deny file-write*) (allow file-write* ${devices} ${under(writable)})`,
    writable && "(deny signal) (allow signal (target same-sandbox))",
    unwritable.length > 0 && `(deny file-write* ${under(unwritable)})`,
    unreadable.length > 0 && `(deny file-read-data ${under(unreadable)})`,
    readable.length > 0 && `(allow file-read-data ${under(readable)})`,
    network !== "any" && "(deny network-outbound)",
    network === "loopback" && '(allow network-outbound (remote ip "localhost:*") (remote unix-socket))',
  ];
  const profile = rules.filter(Boolean).join(" ");
  return ["/usr/bin/sandbox-exec", "-p", profile, ...parameters.map((path, index) => `-DP${index}=${path}`), "--"];
}
