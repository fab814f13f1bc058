import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isAlive } from "../process/groups.ts";
import { CadetError, describeError, errorCode } from "../support/errors.ts";
import { makePrivateDir, namesInFolder } from "../support/files.ts";

/** The sessions that this process has open. One that serves an editor may have several. */
const held = new Set<string>();

/**
 * Takes the sole right to write a session, and returns a function that releases it.
 * A process creates its marker file before it looks for others, so two can never both succeed. A marker names its
 * process, so a killed process frees its session at once, with no timeout to wait for.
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
    // A marker with this pid is either our own, or was left by a dead process that had the same pid.
    if (held.has(id)) throw inUse(process.pid);
  }
  for (const marker of readdirSync(folder)) {
    const [session, pid] = marker.split(".");
    if (marker === own) continue;
    if (!isAlive(Number(pid))) rmSync(join(folder, marker), { force: true });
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

/** The ids of the sessions that a living process has open. */
export function openSessions(sessionsDir: string): Set<string> {
  const folder = join(sessionsDir, "open");
  const markers = namesInFolder(folder).map((marker) => marker.split("."));
  return new Set(markers.flatMap(([session = "", pid]) => (isAlive(Number(pid)) ? session : [])));
}
