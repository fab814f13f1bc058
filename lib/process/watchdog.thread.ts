declare const self: Worker;

// A timer on the main thread cannot fire while that thread is blocked, as it is by a pipe that nobody reads.
self.onmessage = ({ data: delayMs }: MessageEvent<number>) => {
  setTimeout(() => process.kill(process.pid, "SIGKILL"), delayMs);
};

export {};
