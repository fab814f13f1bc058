import { describeError } from "../support/errors.ts";
import { restrictWrites } from "./landlock.ts";
import { type Launch, spawnGroup } from "./spawn.ts";

// Landlock binds one thread and its children. This thread takes the restriction, so the main one stays free.

export type ThreadRequest = { id: number } & ({ writable: string[] } | { launch: Launch; output: number });

export type ThreadReply = { id: number; restricted?: boolean; pid?: number; exitCode?: number; error?: string };

declare const self: Worker;

const reply = (message: ThreadReply): void => self.postMessage(message);

self.onmessage = ({ data }: MessageEvent<ThreadRequest>) => {
  const { id } = data;
  try {
    if ("writable" in data) return reply({ id, restricted: restrictWrites(data.writable) });
    const { pid, exited } = spawnGroup(data.launch, data.output);
    reply({ id, pid });
    exited.then((exitCode) => reply({ id, exitCode }));
  } catch (error) {
    reply({ id, error: describeError(error) });
  }
};
