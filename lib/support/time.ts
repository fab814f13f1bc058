import { CadetError } from "./errors.ts";

const unitMs = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };

/** Reads `30s`, `5m`, `1h30m`, `1d` or bare seconds, as milliseconds. */
export function parseDuration(text: string): number {
  const compact = text.toLowerCase().replaceAll(" ", "");
  if (/^\d+(\.\d+)?$/.test(compact)) return Number(compact) * 1000;
  if (!/^(\d+(\.\d+)?[dhms])+$/.test(compact)) {
    throw new CadetError(`"${text}" is not a duration. Write it as 30s, 5m, 1h30m, 1d or a number of seconds.`);
  }
  let total = 0;
  for (const [, amount, unit] of compact.matchAll(/([\d.]+)([dhms])/g)) {
    total += Number(amount) * unitMs[unit as keyof typeof unitMs];
  }
  return total;
}

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  if (ms < 10_000) return `${Number((ms / 1000).toFixed(1))}s`;
  let rest = Math.round(ms / 1000) * 1000;
  const parts: string[] = [];
  for (const [unit, size] of Object.entries(unitMs)) {
    if (rest >= size) parts.push(`${Math.floor(rest / size)}${unit}`);
    rest %= size;
  }
  return parts.slice(0, 2).join("");
}

export function formatAge(time: number): string {
  const age = Date.now() - time;
  const unit = Object.entries(unitMs).find(([, size]) => age >= size);
  return unit ? `${Math.floor(age / unit[1])}${unit[0]} ago` : "just now";
}

/** Settles as the promise does, or with `undefined` once the time is up. Rejects when the signal aborts. */
export function within<T>(ms: number, promise: Promise<T>, signal?: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => finish(() => reject(signal?.reason));
    const timer = Number.isFinite(ms) ? setTimeout(() => finish(() => resolve(undefined)), ms) : undefined;
    function finish(settle: () => void): void {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
      settle();
    }
    signal?.addEventListener("abort", abort);
    promise.then(
      (value) => finish(() => resolve(value)),
      (error) => finish(() => reject(error)),
    );
  });
}

export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  await within(ms, new Promise(() => {}), signal);
}

/** Settles as the promise does, but rejects as soon as the signal aborts. */
export function untilAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return within(Number.POSITIVE_INFINITY, promise, signal) as Promise<T>;
}
