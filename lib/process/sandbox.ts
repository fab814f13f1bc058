/** What the kernel holds a program to, and all that it starts. Paths are real and absolute. */
export interface Sandbox {
  /** It may write only here. When absent, files are not restricted at all, and neither are signals. */
  writable?: string[];
  /** Exceptions to `writable`, for macOS. Landlock has no exceptions, so on Linux interception sees to them. */
  unwritable?: string[];
  /** It may not read the files at or under these paths. */
  unreadable: string[];
  /** Exceptions to `unreadable`. */
  readable: string[];
  network: "any" | "loopback" | "none";
}

export const noSandbox: Sandbox = { unreadable: [], readable: [], network: "any" };
