import { errorCode } from "../support/errors.ts";

const graceMs = 1500;

/** Process groups that may still have members, which must not outlive cadet. */
const live = new Set<number>();

/** Whether a process exists, or with a negative number, a process group. */
export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

const hasMembers = (group: number): boolean => isAlive(process.platform === "win32" ? group : -group);

function signalGroup(group: number, signal: NodeJS.Signals): void {
  try {
    if (process.platform === "win32") Bun.spawnSync(["taskkill", "/pid", String(group), "/t", "/f"]);
    else process.kill(-group, signal);
  } catch {
    // It ended by itself.
  }
}

/** The programs that have left their groups, as daemons do. */
interface DetachedPrograms {
  pids(): number[];
  stop(graceMs: number): Promise<void>;
}

let detached: DetachedPrograms | undefined;

/** To call where such programs can be found. */
export function trackDetached(programs: DetachedPrograms): void {
  detached = programs;
}

export const detachedPrograms = (): number[] => detached?.pids() ?? [];

export const isLiveGroup = (group: number): boolean => live.has(group);

export function trackGroup(group: number): void {
  live.add(group);
}

/** Forgets the groups that have emptied, before their numbers can be given to other processes. */
export function pruneGroups(): void {
  for (const group of live) if (!hasMembers(group)) live.delete(group);
}

/** Whether anything that cadet started may still be running. */
export const hasLiveGroups = (): boolean => [...live].some(hasMembers);

/** Stops a process and all that it started: politely, then by force. */
export async function stopGroup(group: number): Promise<void> {
  if (!live.has(group)) return;
  signalGroup(group, "SIGTERM");
  for (const deadline = Date.now() + graceMs; hasMembers(group) && Date.now() < deadline; ) await Bun.sleep(5);
  if (hasMembers(group)) signalGroup(group, "SIGKILL");
  live.delete(group);
}

/** For an exit that cannot wait. */
export function killAllGroups(): void {
  for (const group of live) signalGroup(group, "SIGKILL");
}

/** Stops all that cadet started, in order, before it exits. */
export async function stopAllGroups(): Promise<void> {
  await Promise.all([...live].map(stopGroup));
  await detached?.stop(graceMs);
}
