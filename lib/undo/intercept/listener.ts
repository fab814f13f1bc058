// lib/undo/intercept records a program's writes as they happen. One thread listens for the whole process, and this
// file is the main thread's handle on it.

import { closeSync, writeSync } from "node:fs";
import { adoptDescendants } from "../../process/descendants.ts";
import type { CallSource } from "../../process/launcher.ts";
import { openPipe } from "../../process/pipe.ts";
import type { KernelGuard } from "../../security/kernel-guard.ts";
import { startThread } from "../../support/threads.ts";
import type { LogTarget } from "../write-log.ts";
import type { ListenerReply, ListenerRequest, WatchReport } from "./messages.ts";

export class Listener {
  /** Why the thread stopped. Its descriptors are closed then, so a paused call fails and does not wait for ever. */
  failure?: string;
  private readonly thread = startThread("lib/undo/intercept/listener.thread.ts");
  private readonly channel = new MessageChannel();
  private readonly wakeUp = openPipe();
  private readonly descriptors = new Set<number>();
  private readonly readers = new Map<number, (report: WatchReport) => void>();
  private readonly waiting = new Map<number, () => void>();
  /** Shared memory that holds the highest tag whose programs were kept from something. */
  private readonly lastBlockedTag = new Int32Array(new SharedArrayBuffer(4));
  private lastId = 0;

  constructor() {
    const { thread, channel, wakeUp, lastBlockedTag } = this;
    thread.onmessage = ({ data }: MessageEvent<ListenerReply>) => this.receive(data);
    thread.onerror = ({ message }) => this.fail(message);
    thread.addEventListener("close", () => this.fail("its thread ended"));
    thread.postMessage({ port: channel.port2, wakeUp: wakeUp.readEnd, lastBlockedTag }, [channel.port2]);
    thread.unref();
    channel.port1.unref();
    // Until a program has ended, any change to a file that it has open counts as its own.
    adoptDescendants(() => this.settle());
    process.on("exit", () => this.send({ type: "stop" }));
  }

  listen(source: CallSource, guard: KernelGuard): void {
    this.descriptors.add(source.descriptor);
    if (this.failure) this.fail(this.failure);
    this.send({ type: "listen", source, guard });
  }

  /** A tag to start one program with. `onReport` hears what it and its descendants do, while any of them lives. */
  newTag(onReport: (report: WatchReport) => void): number {
    this.readers.set(++this.lastId, onReport);
    return this.lastId;
  }

  record(tag: number, target: LogTarget): void {
    this.send({ type: "record", tag, target });
  }

  /** False if the programs with a tag were surely kept from nothing. It answers without a wait for the thread. */
  mayHaveBlocked(tag: number): boolean {
    return Atomics.load(this.lastBlockedTag, 0) >= tag;
  }

  /** Resolves when all that the programs with a tag, or all programs, have done so far has been reported. */
  settle(tag?: number): Promise<void> {
    if (this.failure) return Promise.resolve();
    const id = ++this.lastId;
    this.thread.ref();
    this.send({ type: "settle", id, tag });
    return new Promise((resolve) => this.waiting.set(id, resolve));
  }

  private send(request: ListenerRequest): void {
    if (this.failure) return;
    this.channel.port1.postMessage(request);
    writeSync(this.wakeUp.writeEnd, ".");
  }

  private receive(reply: ListenerReply): void {
    if (reply.type === "report") this.readers.get(reply.tag)?.(reply.report);
    else if (reply.type === "ended") this.readers.delete(reply.tag);
    else if (reply.type === "failed") this.fail(reply.reason);
    else if (reply.type === "unused") this.release(reply.descriptor);
    else {
      this.waiting.get(reply.id)?.();
      this.waiting.delete(reply.id);
      if (this.waiting.size === 0) this.thread.unref();
    }
  }

  private release(descriptor: number): void {
    if (this.descriptors.delete(descriptor)) closeSync(descriptor);
  }

  private fail(reason: string): void {
    this.failure ??= reason;
    for (const descriptor of this.descriptors) this.release(descriptor);
    for (const resolve of this.waiting.values()) resolve();
    this.waiting.clear();
  }
}

let listener: Listener | undefined;

/** The process's listener, which starts on first use. */
export function openListener(): Listener {
  listener ??= new Listener();
  return listener;
}

export const runningListener = (): Listener | undefined => listener;
