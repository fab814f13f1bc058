// Tells whose a paused call is. Every program starts a session of its own, which its descendants inherit. One that
// starts another session is seen doing it, and keeps its owner.

import { libc } from "../libc.ts";
import { processIds } from "../process-ids.ts";

/** Too short for the kernel to come round to a thread's number again. */
const sameThreadMs = 20;

function liveSessions(): Set<number> {
  return new Set(processIds().map((pid) => libc().getsid(pid)));
}

export class Sessions<Owner> {
  private readonly owners = new Map<number, Owner>();
  private emptyAtLastLook = new Set<number>();
  /** One thread often makes many calls in a row. */
  private latest?: { thread: number; session: number; until: number };

  ownerOf(thread: number): Owner | undefined {
    if (this.latest?.thread !== thread || performance.now() > this.latest.until) {
      this.latest = { thread, session: libc().getsid(thread), until: performance.now() + sameThreadMs };
    }
    return this.owners.get(this.latest.session);
  }

  /** To call when a process is about to start a session, which takes its number. */
  begin(session: number, owner: Owner): void {
    this.owners.set(session, owner);
    this.emptyAtLastLook.delete(session);
    this.latest = undefined;
  }

  processesOf(owner: Owner): number[] {
    return processIds().filter((pid) => this.owners.get(libc().getsid(pid)) === owner);
  }

  /**
   * Forgets the sessions that have ended, and gives the owners that have none left. One look can miss a process that
   * forks and exits meanwhile, so it takes two.
   */
  forgetEnded(): Set<Owner> {
    const [live, ownersBefore] = [liveSessions(), new Set(this.owners.values())];
    const empty = new Set(this.owners.keys()).difference(live);
    for (const session of empty.intersection(this.emptyAtLastLook)) this.owners.delete(session);
    this.emptyAtLastLook = empty;
    return ownersBefore.difference(new Set(this.owners.values()));
  }
}
