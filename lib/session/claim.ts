import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isAlive } from "../process/groups.ts";
import { CadetError, describeError, errorCode } from "../support/errors.ts";
import { makePrivateDir } from "../support/files.ts";

/** The sessions that this process has open, of which an editor's may have several. */
const held = new Set<string>();

/**
 * Takes the sole right to write a session, and gives the function that returns it.
 * Each claimant leaves its mark before it looks for others, so two can never both succeed,
 * and a killed process's mark is void at once, where a timed lock would keep its session shut.
 */
export function claimSession(sessionsDir: string, id: string): () => void {
  const folder = join(sessionsDir, "open");
  const own = `${id}.${process.pid}`;
  const release = () => rmSync(join(folder, own), { force: true });
  const inUse = (pid: number) =>
    new CadetError(
      `Session ${id} is open in another cadet (process ${pid}). Wait for it, or branch it with \`session fork ${id}\`.`,
    );
  try {
    writeFileSync(join(makePrivateDir(folder), own), "", { flag: "wx" });
  } catch (error) {
    if (errorCode(error) !== "EEXIST") {
      throw new CadetError(
        `The session cannot be saved: ${describeError(error)} Set CADET_HOME to a folder that you can write in.`,
      );
    }
    // A mark with this process's number is either its own, or left by a dead process that had the number.
    if (held.has(id)) throw inUse(process.pid);
  }
  for (const mark of readdirSync(folder)) {
    const [session, pid] = mark.split(".");
    if (mark === own) continue;
    if (!isAlive(Number(pid))) rmSync(join(folder, mark), { force: true });
    else if (session === id) {
      release();
      throw inUse(Number(pid));
    }
  }
  held.add(id);
  return () => {
    held.delete(id);
    release();
  };
}
